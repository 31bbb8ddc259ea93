using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using StandIn;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ObjectData;

namespace Terraria;

public interface ITileData;

public struct TileTypeData : ITileData
{
    public ushort Type;
}

public struct TileWallWireStateData : ITileData
{
    /// <summary>0 for no tile, else 1 + the tile's place in its object, counted row by row.</summary>
    internal byte part;

    /// <summary>Stands for the tile's frame, which is not saved, and is worked out when its section is first drawn.</summary>
    internal bool framed;

    internal byte wires;
}

public struct LiquidData : ITileData
{
    public byte Amount;
    internal byte kind;
}

public struct WallTypeData : ITileData
{
    public ushort Type;
}

public struct TileWallBrightnessInvisibilityData : ITileData;

/// <summary>As in the game, each part of the tiles is one array, column after column.</summary>
public readonly struct Tilemap
{
    internal readonly TileTypeData[] types;
    internal readonly TileWallWireStateData[] states;
    internal readonly LiquidData[] liquids;
    internal readonly WallTypeData[] walls;
    private readonly Array[] layers;
    public readonly ushort Width, Height;

    internal Tilemap(int width, int height)
    {
        int size = width * height;
        (Width, Height, types, states, liquids) = ((ushort)width, (ushort)height, new TileTypeData[size], new TileWallWireStateData[size], new LiquidData[size]);
        layers = [types, states, liquids, walls = new WallTypeData[size], new TileWallBrightnessInvisibilityData[size]];
    }

    public Tile this[int x, int y] => (uint)x < Width && (uint)y < Height ? new Tile(x * Height + y) : throw new IndexOutOfRangeException();

    public T[] GetData<T>() where T : unmanaged, ITileData => (T[])Array.Find(layers, layer => layer.GetType() == typeof(T[]));
}

public readonly partial struct Tile
{
    private readonly int index;

    internal Tile(int index) => this.index = index;

    public bool HasTile
    {
        get => Part > 0;
        set => Part = value ? (byte)1 : (byte)0;
    }

    public int LiquidType
    {
        get => Main.tile.liquids[index].kind;
        set => Main.tile.liquids[index].kind = (byte)value;
    }

    public ref ushort TileType => ref Main.tile.types[index].Type;
    public ref ushort WallType => ref Main.tile.walls[index].Type;
    public ref byte LiquidAmount => ref Main.tile.liquids[index].Amount;
    internal ref bool Framed => ref Main.tile.states[index].framed;
    internal ref byte Part => ref Main.tile.states[index].part;

    /// <summary>All of the tile, for packets and saves.</summary>
    internal long Packed
    {
        get => TileType | (long)Part << 16 | (long)LiquidAmount << 24 | (long)LiquidType << 32 | (long)WallType << 40 | (long)Wires << 56;
        set => (TileType, Part, LiquidAmount, LiquidType, WallType, Wires) = ((ushort)value, (byte)(value >> 16), (byte)(value >> 24), (byte)(value >> 32), (ushort)(value >> 40), (byte)(value >> 56));
    }

    public void ClearEverything() => Packed = 0;
}

public partial class WorldGen
{
    public static bool IsGeneratingHardMode;
    public static bool crimson;
    public static int WorldGenParam_Evil = -1;

    public static bool InWorld(int x, int y, int fluff = 0) =>
        x >= fluff && x < Main.maxTilesX - fluff && y >= fluff && y < Main.maxTilesY - fluff;

    public static bool PlaceTile(int i, int j, int Type, bool mute = false, bool forced = false, int plr = -1, int style = 0)
    {
        if (!InWorld(i, j) || (!forced && (Main.tile[i, j].HasTile || (Main.tileSolid[Type] && HasBody(i, j)))))
            return false;
        Tile tile = Main.tile[i, j];
        // In the game, sand over a gap becomes a projectile at once.
        if (!TileID.Sets.Falling[Type] || !BlockBelowMakesSandFall(i, j))
            (tile.HasTile, tile.TileType) = (true, (ushort)Type);
        return true;
    }

    public static bool BlockBelowMakesSandFall(int i, int j) => j < Main.maxTilesY - 1 && !Main.tile[i, j + 1].HasTile;

    /// <summary>An object goes as a whole, and as in the game it drops its item even with noItem.</summary>
    public static void KillTile(int i, int j, bool fail = false, bool effectOnly = false, bool noItem = false)
    {
        if (!InWorld(i, j) || fail || effectOnly || Main.tile[i, j] is not { HasTile: true, TileType: var type, Part: var part })
            return;
        foreach (GlobalTile hooks in Loaded.All<GlobalTile>())
            hooks.KillTile(i, j, type, ref fail, ref effectOnly, ref noItem);
        TileObjectData shape = TileObjectData.GetTileData(type, 0);
        (int width, int height) = (shape?.Width ?? 1, shape?.Height ?? 1);
        (int left, int top) = (i - (part - 1) % width, j - (part - 1) / width);
        if (type == TileID.Containers && !Chest.DestroyChest(left, top))
            return;
        for (int each = 0; each < width * height; each++)
            if (Main.tile[left + each % width, top + each / width] is { HasTile: true } tile && tile.TileType == type && tile.Part == each + 1)
                (tile.HasTile, tile.TileType) = (false, 0);
        ModTile modded = TileLoader.Find(type);
        if (shape != null)
            modded?.KillMultiTile(left, top, 0, 0);
        if ((!noItem || shape != null) && Main.netMode != NetmodeID.MultiplayerClient && (modded?.drop ?? Vanilla.DropOf(type)) is int drop and > 0)
            Item.NewItem(new EntitySource_Misc("tile"), left * 16, top * 16, 16, 16, drop);
    }

    public static void SaveAndQuit(Action callback = null) => ThreadPool.QueueUserWorkItem(_ =>
    {
        Main.gameMenu = true;
        Player.SavePlayer(Main.ActivePlayerFileData);
        if (Main.netMode == NetmodeID.SinglePlayer)
            IO.WorldFile.SaveWorld();
        SystemLoader.OnWorldUnload();
        callback?.Invoke();
    });

    public static void playWorld() => Task.Run(() =>
    {
        if (Saves.TryLoadWorld(Main.worldPathName))
            Frames.OnMainThread.Enqueue(Client.EnterWorld);
    });

    private static bool HasBody(int i, int j) => Main.npc.Concat<Entity>(Main.player.Where(player => !player.dead)).Any(body => body.active
        && body.position.X < i * 16 + 16 && body.position.X + body.width > i * 16 && body.position.Y < j * 16 + 16 && body.position.Y + body.height > j * 16);
}

/// <summary>The parts of the world that a client has been sent, and those that it has framed.</summary>
public class WorldSections
{
    internal const int Width = 200, Height = 150;
    internal readonly HashSet<(int X, int Y)> loaded = new(), framed = new();

    internal WorldSections()
    {
    }

    public bool TilesLoaded(int startX, int startY, int endXInclusive, int endYInclusive) =>
        Covering(startX, startY, endXInclusive, endYInclusive).All(loaded.Contains);

    public void SetTilesLoaded(int startX, int startY, int endXInclusive, int endYInclusive)
    {
        loaded.UnionWith(Covering(startX, startY, endXInclusive, endYInclusive));
        framed.ExceptWith(Covering(startX, startY, endXInclusive, endYInclusive));
    }

    internal void FrameAround(Entity viewer)
    {
        (int tileX, int tileY) = ((int)viewer.Center.X / 16, (int)viewer.Center.Y / 16);
        foreach ((int column, int row) in Covering(tileX - Width, tileY - Height, tileX + Width, tileY + Height).Where(framed.Add))
            for (int x = column * Width; x < Math.Min((column + 1) * Width, Main.maxTilesX); x++)
                for (int y = row * Height; y < Math.Min((row + 1) * Height, Main.maxTilesY); y++)
                    Main.tile[x, y].Framed = true;
    }

    internal static IEnumerable<(int X, int Y)> Covering(int left, int top, int right, int bottom)
    {
        for (int x = Math.Max(left, 0) / Width; x <= Math.Min(right, Main.maxTilesX - 1) / Width; x++)
            for (int y = Math.Max(top, 0) / Height; y <= Math.Min(bottom, Main.maxTilesY - 1) / Height; y++)
                yield return (x, y);
    }
}
