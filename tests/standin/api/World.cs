using System;
using System.Collections.Generic;
using System.Linq;

namespace Terraria;

public readonly struct Tilemap
{
    internal readonly ushort[] types;
    internal readonly bool[] solid;
    public readonly ushort Width, Height;

    internal Tilemap(int width, int height) =>
        (Width, Height, types, solid) = ((ushort)width, (ushort)height, new ushort[width * height], new bool[width * height]);

    public Tile this[int x, int y] => (uint)x < Width && (uint)y < Height ? new Tile(y * Width + x) : throw new IndexOutOfRangeException();
}

public readonly struct Tile
{
    private readonly int index;

    internal Tile(int index) => this.index = index;

    public bool HasTile
    {
        get => Main.tile.solid[index];
        set => Main.tile.solid[index] = value;
    }

    public ref ushort TileType => ref Main.tile.types[index];
}

public class WorldGen
{
    public static bool InWorld(int x, int y, int fluff = 0) =>
        x >= fluff && x < Main.maxTilesX - fluff && y >= fluff && y < Main.maxTilesY - fluff;

    public static bool PlaceTile(int i, int j, int Type, bool mute = false, bool forced = false, int plr = -1, int style = 0)
    {
        if (!InWorld(i, j) || (Main.tile[i, j].HasTile && !forced))
            return false;
        Tile tile = Main.tile[i, j];
        (tile.HasTile, tile.TileType) = (true, (ushort)Type);
        return true;
    }

    public static void KillTile(int i, int j, bool fail = false, bool effectOnly = false, bool noItem = false)
    {
        if (!InWorld(i, j) || fail || effectOnly)
            return;
        Tile tile = Main.tile[i, j];
        (tile.HasTile, tile.TileType) = (false, 0);
    }
}

/// <summary>The parts of the world that a client has been sent.</summary>
public class WorldSections
{
    internal const int Width = 200, Height = 150;
    internal readonly HashSet<(int X, int Y)> loaded = new();

    internal WorldSections()
    {
    }

    public bool TilesLoaded(int startX, int startY, int endXInclusive, int endYInclusive) =>
        Covering(startX, startY, endXInclusive, endYInclusive).All(loaded.Contains);

    internal static IEnumerable<(int X, int Y)> Covering(int left, int top, int right, int bottom)
    {
        for (int x = Math.Max(left, 0) / Width; x <= Math.Min(right, Main.maxTilesX - 1) / Width; x++)
            for (int y = Math.Max(top, 0) / Height; y <= Math.Min(bottom, Main.maxTilesY - 1) / Height; y++)
                yield return (x, y);
    }
}
