using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ID;

namespace TmlRun;

/// <summary>A rectangle of tiles.</summary>
internal readonly record struct Area(int X, int Y, int Width, int Height)
{
    public const int MaxTiles = 16_384;

    /// <summary>A packet gives each side of its square one byte, and has a size limit.</summary>
    private const int LongestSide = 50;

    private const int SectionWidth = 200, SectionHeight = 150, LongestSectionWaitMs = 5_000;

    public long Size => (long)Width * Height;

    /// <summary>The part inside the world. Only the base form lets an area reach outside it.</summary>
    public Area Clipped
    {
        get
        {
            (int left, int top) = (Math.Clamp(X, 0, Main.maxTilesX), Math.Clamp(Y, 0, Main.maxTilesY));
            long right = Math.Clamp((long)X + Width, 0, Main.maxTilesX);
            long bottom = Math.Clamp((long)Y + Height, 0, Main.maxTilesY);
            return new Area(left, top, (int)right - left, (int)bottom - top);
        }
    }

    public static Area Read(Arguments arguments, long maxTiles = long.MaxValue)
    {
        int[] parts = arguments.Wholes("area", "x", "y", "w", "h");
        var area = new Area(parts[0], parts[1], parts[2], parts[3]);
        if (area.Width < 1 || area.Height < 1)
            throw arguments.Wrong("area", "at least 1 tile wide and high");
        if (area.Size > maxTiles)
            throw arguments.Wrong("area", $"{maxTiles} tiles at most, and this has {area.Size}");
        if (arguments.IsJson ? area.Clipped != area : area.Clipped.Size == 0)
            throw arguments.Wrong("area", $"inside the world, which is {Main.maxTilesX} by {Main.maxTilesY} tiles");
        return area;
    }

    /// <summary>The tile that a field names, which must be inside the world.</summary>
    public static (int X, int Y) ReadTile(Arguments arguments, string field)
    {
        int[] tile = arguments.Wholes(field, "x", "y");
        return WorldGen.InWorld(tile[0], tile[1])
            ? (tile[0], tile[1])
            : throw arguments.Wrong(field, $"inside the world, which is {Main.maxTilesX} by {Main.maxTilesY} tiles");
    }

    /// <summary>
    /// To a client, tiles that it was never sent look like air. Those around its player are on their
    /// way for some ticks after it has joined or teleported, so a read waits for them.
    /// </summary>
    public Reply WhenLoaded(Func<Reply> read)
    {
        (int left, int top, int right, int bottom) = (X, Y, X + Width - 1, Y + Height - 1);
        long deadline = Environment.TickCount64 + (IsNearPlayer() ? LongestSectionWaitMs : 0);
        return Reply.Later(() =>
        {
            if (Session.OwnsWorld || Main.sectionManager.TilesLoaded(left, top, right, bottom))
                return read();
            if (Environment.TickCount64 < deadline)
                return null;
            throw new Refusal("this client has not been sent that part of the world; ask the server, or move the player there first");
        });
    }

    /// <summary>A server sends the sections next to a player's own, and a few more when the player joins.</summary>
    private bool IsNearPlayer()
    {
        if (Main.dedServ)
            return false;
        int[] player = TileOf(Main.LocalPlayer);
        static bool Within(int first, int length, int at, int size, int reach) => first / size >= at / size - reach && (first + length - 1) / size <= at / size + reach;
        return Within(X, Width, player[0], SectionWidth, reach: 2) && Within(Y, Height, player[1], SectionHeight, reach: 1);
    }

    /// <summary>Sand and its like turn into projectiles the moment that they are placed over a gap.</summary>
    public void RequireSupportFor(int type)
    {
        if (!TileID.Sets.Falling[type])
            return;
        int bottom = Y + Height - 1;
        foreach (int x in Enumerable.Range(X, Width).Where(x => WorldGen.BlockBelowMakesSandFall(x, bottom)))
            throw new Refusal($"{Catalogue.Tiles.NameOf(type)} falls, and there is nothing under {x},{bottom}; put a solid tile there first");
    }

    public void Sync()
    {
        if (!Main.dedServ)
            return;
        for (int x = 0; x < Width; x += LongestSide)
            for (int y = 0; y < Height; y += LongestSide)
                NetMessage.SendTileSquare(-1, X + x, Y + y, Math.Min(LongestSide, Width - x), Math.Min(LongestSide, Height - y));
    }

    /// <summary>The tile at the centre of a body.</summary>
    public static int[] TileOf(Entity entity) => [(int)(entity.Center.X / 16), (int)(entity.Center.Y / 16)];

    public bool Holds(int[] tile) => tile[0] >= X && tile[0] - (long)X < Width && tile[1] >= Y && tile[1] - (long)Y < Height;

    /// <summary>Bottom row first, so that what is placed has something to stand on.</summary>
    public IEnumerable<(int X, int Y)> Tiles()
    {
        for (int y = Y + Height - 1; y >= Y; y--)
            for (int x = X; x < X + Width; x++)
                yield return (x, y);
    }
}
