using System;
using System.Linq;
using System.Runtime.CompilerServices;
using Terraria;

namespace TmlRun;

/// <summary>A filter picks places in the world by their tile, their wall and their liquid together.</summary>
/// <remarks>Each array says which ids match, and null matches anything. For tiles and liquids, index 0 is none, and an id is one further on.</remarks>
internal sealed class TileFilter(bool[] tiles, bool[] walls, bool[] liquids)
{
    /// <summary>These are the liquids' names, in the order of LiquidID.</summary>
    public static readonly string[] LiquidNames = ["water", "lava", "honey", "shimmer"];

    private const int Ids = ushort.MaxValue + 2;

    /// <summary>Makes a filter from lists of ids, names and words, or refuses an unknown one. A list that is null asks for nothing.</summary>
    public static TileFilter Of(string[] tile = null, string[] wall = null, string[] liquid = null) =>
        new(Mark(tile, TileIndex), Mark(wall, WallIndex), Mark(liquid, name => Array.IndexOf(LiquidNames, name) + 1));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public bool Matches(Tile tile) =>
        (tiles == null || tiles[tile.HasTile ? tile.TileType + 1 : 0])
        && (walls == null || walls[tile.WallType])
        && (liquids == null || liquids[tile.LiquidAmount > 0 ? tile.LiquidType + 1 : 0]);

    /// <summary>Calls an action for each place in an area that matches.</summary>
    /// <remarks>It takes the columns nearest to <paramref name="fromX"/> first, so that a search for the nearest soon has few candidates.</remarks>
    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    public void Scan(Area area, Action<int, int, Tile> found, int fromX = 0)
    {
        (int top, int end) = (area.Y, area.Y + area.Height);
        foreach (int x in Enumerable.Range(area.X, area.Width).OrderBy(column => Math.Abs(column - fromX)))
            for (int y = top; y < end; y++)
            {
                Tile tile = Main.tile[x, y];
                if (Matches(tile))
                    found(x, y, tile);
            }
    }

    private static bool[] Mark(string[] names, Func<string, int> indexOf)
    {
        if (names == null)
            return null;
        if (names.Length == 0)
            throw new Refusal("an empty list matches nothing; name something, or leave the field out");
        bool[] marks = new bool[Ids];
        foreach (string name in names)
        {
            if (name == "all")
                marks.AsSpan(1).Fill(true);
            else if (name == "dungeon" && indexOf == WallIndex)
                for (int id = 0; id < Main.wallDungeon.Length; id++)
                    marks[id] |= Main.wallDungeon[id];
            else
                marks[name == "none" ? 0 : indexOf(name)] = true;
        }
        return marks;
    }

    private static int TileIndex(string name) => IdOf(ContentKind.Tiles, name) + 1;

    private static int WallIndex(string name) => IdOf(ContentKind.Walls, name);

    private static int IdOf(ContentKind kind, string name) =>
        kind.ReadId(new Arguments(new Row { [kind.Kind] = long.TryParse(name, out long id) ? id : name }, json: true), kind.Kind);
}

/// <summary>This class keeps the count, the bounds and the centre of the places that it is given.</summary>
internal sealed class Extent
{
    private int left = int.MaxValue, top = int.MaxValue, right = -1, bottom = -1;
    private long sumX, sumY;

    public int Count { get; private set; }

    public Area Bounds => new(left, top, right - left + 1, bottom - top + 1);

    public (int X, int Y) Centre => ((int)(sumX / Count), (int)(sumY / Count));

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    public void Add(int x, int y)
    {
        (left, top, right, bottom) = (Math.Min(left, x), Math.Min(top, y), Math.Max(right, x), Math.Max(bottom, y));
        (sumX, sumY, Count) = (sumX + x, sumY + y, Count + 1);
    }

    public void Add(Extent other)
    {
        (left, top, right, bottom) = (Math.Min(left, other.left), Math.Min(top, other.top), Math.Max(right, other.right), Math.Max(bottom, other.bottom));
        (sumX, sumY, Count) = (sumX + other.sumX, sumY + other.sumY, Count + other.Count);
    }
}
