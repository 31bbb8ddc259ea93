using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;

namespace TmlRun;

/// <summary>An area is a rectangle of tiles.</summary>
internal readonly record struct Area(int X, int Y, int Width, int Height)
{
    /// <summary>A packet gives each side of its square one byte, and has a size limit.</summary>
    private const int LongestSide = 50;

    private const int SectionWidth = 200, SectionHeight = 150, LongestSectionWaitMs = 5_000;

    public long Size => (long)Width * Height;

    /// <summary>Returns the part that is inside the world. Only the base form lets an area reach outside it.</summary>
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

    /// <summary>Reads an area from a request, and refuses one that is empty, too large or outside the world.</summary>
    public static Area Read(Arguments arguments, string field, long maxTiles = long.MaxValue)
    {
        int[] parts = arguments.Wholes(field, "x", "y", "w", "h");
        var area = new Area(parts[0], parts[1], parts[2], parts[3]);
        if (area.Width < 1 || area.Height < 1)
            throw arguments.Wrong(field, "at least 1 tile wide and high");
        if (area.Size > maxTiles)
            throw arguments.Wrong(field, $"{maxTiles} tiles at most, and this has {area.Size}");
        if (arguments.IsJson ? area.Clipped != area : area.Clipped.Size == 0)
            throw arguments.Wrong(field, $"inside the world, which is {Main.maxTilesX} by {Main.maxTilesY} tiles");
        return area;
    }

    /// <summary>Reads a tile's x and y from a request, and refuses one outside the world. A refusal also offers <paramref name="orWord"/>.</summary>
    public static (int X, int Y) ReadPoint(Arguments arguments, string field, string orWord = null)
    {
        if (orWord != null && arguments.Raw(field) is not object[])
            throw arguments.Wrong(field, $"\"{orWord}\" or [x, y]");
        int[] tile = arguments.Wholes(field, "x", "y");
        return WorldGen.InWorld(tile[0], tile[1])
            ? (tile[0], tile[1])
            : throw arguments.Wrong(field, $"inside the world, which is {Main.maxTilesX} by {Main.maxTilesY} tiles");
    }

    /// <summary>Runs a read once this side has been sent the area's tiles, or refuses if they don't come.</summary>
    /// <remarks>
    /// To a client, tiles that it was never sent look like air. Those around its player are on their
    /// way for some ticks after it has joined or teleported, so a read waits for them.
    /// </remarks>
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

    /// <summary>Tells whether the area is near enough to this client's player for the server to send it.</summary>
    /// <remarks>A server sends the sections next to a player's own, and a few more when the player joins.</remarks>
    private bool IsNearPlayer()
    {
        if (Main.dedServ)
            return false;
        int[] player = TileOf(Main.LocalPlayer);
        static bool Within(int first, int length, int at, int size, int reach) => first / size >= at / size - reach && (first + length - 1) / size <= at / size + reach;
        return Within(X, Width, player[0], SectionWidth, reach: 2) && Within(Y, Height, player[1], SectionHeight, reach: 1);
    }

    /// <summary>Refuses to fill the area with a tile that falls, unless there is ground under all of it.</summary>
    /// <remarks>Sand and its like turn into projectiles the moment that they are placed over a gap.</remarks>
    public void RequireSupportFor(int type)
    {
        if (!TileID.Sets.Falling[type])
            return;
        int bottom = Y + Height - 1;
        foreach (int x in Enumerable.Range(X, Width).Where(x => WorldGen.BlockBelowMakesSandFall(x, bottom)))
            throw new Refusal($"{ContentKind.Tiles.NameOf(type)} falls, and there is nothing under {x},{bottom}; put a solid tile there first");
    }

    /// <summary>Sends the area's tiles to the clients, if this is a server.</summary>
    public void Sync()
    {
        if (!Main.dedServ)
            return;
        for (int x = 0; x < Width; x += LongestSide)
            for (int y = 0; y < Height; y += LongestSide)
                NetMessage.SendTileSquare(-1, X + x, Y + y, Math.Min(LongestSide, Width - x), Math.Min(LongestSide, Height - y));
    }

    /// <summary>Returns the tile at the centre of an entity.</summary>
    public static int[] TileOf(Entity entity) => [(int)(entity.Center.X / 16), (int)(entity.Center.Y / 16)];

    /// <summary>Returns the centre of a tile, in the world's pixels.</summary>
    public static Vector2 CentreOf((int X, int Y) tile) => new(tile.X * 16 + 8, tile.Y * 16 + 8);

    /// <summary>Tells whether a point, given as [x, y], is inside the area.</summary>
    public bool Contains(int[] tile) => tile[0] >= X && tile[0] - (long)X < Width && tile[1] >= Y && tile[1] - (long)Y < Height;

    /// <summary>Lists every tile of the area, bottom row first, so that what is placed has something to stand on.</summary>
    public IEnumerable<(int X, int Y)> Tiles()
    {
        for (int y = Y + Height - 1; y >= Y; y--)
            for (int x = X; x < X + Width; x++)
                yield return (x, y);
    }
}
