// Objects of several tiles, and what they hold: chests, tile entities and their saved data.
using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader.IO;
using Terraria.ObjectData;

namespace Terraria
{
    public struct TileObject
    {
        public int xCoord, yCoord, type, alternate;

        /// <summary>Every object here needs free tiles, and solid ground under all of it, which may have to be of some kind. It may need a wall.</summary>
        public static bool CanPlace(int x, int y, int type, int style, int dir, out TileObject objectData, bool onlyCheck = false, int? forcedRandom = null, bool checkStay = false)
        {
            TileObjectData shape = TileObjectData.GetTileData(type, style);
            (int left, int top) = (x - shape.Origin.X, y - shape.Origin.Y);
            objectData = new TileObject { xCoord = left, yCoord = top, type = type };
            return WorldGen.InWorld(left, top, fluff: 5) && Enumerable.Range(left, shape.Width).All(i =>
                Enumerable.Range(top, shape.Height).All(j => !Main.tile[i, j].HasTile && (!shape.AnchorWall || Main.tile[i, j].WallType != 0))
                && Main.tile[i, top + shape.Height] is { HasTile: true } ground && Main.tileSolid[ground.TileType] && shape.AnchorValidTiles?.Contains(ground.TileType) != false);
        }

        public static bool Place(TileObject toBePlaced)
        {
            TileObjectData shape = TileObjectData.GetTileData(toBePlaced.type, 0);
            for (int part = 0; part < shape.Width * shape.Height; part++)
            {
                Tile tile = Main.tile[toBePlaced.xCoord + part % shape.Width, toBePlaced.yCoord + part / shape.Width];
                (tile.TileType, tile.Part) = ((ushort)toBePlaced.type, (byte)(part + 1));
            }
            return true;
        }
    }

    public partial class Chest
    {
        public int x, y;
        public Item[] item = Enumerable.Range(0, 40).Select(_ => new Item()).ToArray();

        public static int CreateChest(int X, int Y, int id = -1)
        {
            Main.chest[id = Array.IndexOf(Main.chest, null)] = new Chest { x = X, y = Y };
            return id;
        }

        public static bool DestroyChest(int X, int Y)
        {
            int id = Array.FindIndex(Main.chest, chest => (chest?.x, chest?.y) == (X, Y));
            if (id >= 0 && Main.chest[id].item.All(each => each.IsAir))
                Main.chest[id] = null;
            return id < 0 || Main.chest[id] == null;
        }
    }
}

namespace Terraria.ObjectData
{
    public class TileObjectData
    {
        public static TileObjectData newTile = new(), Style2x2 = new() { Width = 2, Height = 2, Origin = new Point16(0, 1) };

        private static readonly Dictionary<int, TileObjectData> shapes = new()
        {
            [TileID.WorkBenches] = new() { Width = 2 },
            [TileID.Containers] = new() { Width = 2, Height = 2, Origin = new Point16(0, 1), HookPostPlaceMyPlayer = new((x, y, _, _, _, _) => Chest.CreateChest(x, y), -1, 0, true) },
        };

        public int Width { get; set; } = 1;
        public int Height { get; set; } = 1;
        public Point16 Origin { get; set; }
        public PlacementHook HookPostPlaceMyPlayer { get; set; }
        public AnchorData AnchorBottom => new(Enums.AnchorType.SolidTile, Width, 0);
        public AnchorData AnchorTop => default;
        public AnchorData AnchorLeft => default;
        public AnchorData AnchorRight => default;
        public bool AnchorWall { get; set; }
        public int[] AnchorValidTiles { get; set; }
        public int[] AnchorAlternateTiles => null;
        public int[] AnchorValidWalls => null;
        public Enums.LiquidPlacement WaterPlacement => default;
        public Enums.LiquidPlacement LavaPlacement => default;

        public void CopyFrom(TileObjectData copy) => (Width, Height, Origin) = (copy.Width, copy.Height, copy.Origin);

        public static void addTile(int tileType) => (shapes[tileType], newTile) = (newTile, new());

        public static TileObjectData GetTileData(int type, int style, int alternate = 0) => shapes.GetValueOrDefault(type);

        public static TileObjectData GetTileData(Tile getTile) => GetTileData(getTile.TileType, 0);

        public static bool CallPostPlacementPlayerHook(int tileX, int tileY, int type, int style, int dir, int alternate, TileObject data)
        {
            PlacementHook after = shapes[type].HookPostPlaceMyPlayer;
            (int x, int y) = after.processedCoordinates ? (data.xCoord, data.yCoord) : (tileX, tileY);
            return after.hook != null && after.hook(x, y, type, style, dir, alternate) != after.badReturn;
        }

        internal static void ForgetMods() => shapes.Keys.Where(type => type >= TileID.Count).ToList().ForEach(type => shapes.Remove(type));
    }
}

namespace Terraria.DataStructures
{
    public struct Point16(int X, int Y)
    {
        public readonly short X = (short)X, Y = (short)Y;
    }

    public struct GameModeData
    {
        public bool IsJourneyMode { get; set; }
    }

    public struct PlacementHook(Func<int, int, int, int, int, int, int> hook, int badReturn, int badResponse, bool processedCoordinates)
    {
        public Func<int, int, int, int, int, int, int> hook = hook;
        public int badReturn = badReturn;
        public bool processedCoordinates = processedCoordinates;
    }

    public abstract class TileEntity
    {
        public static Dictionary<int, TileEntity> ByID = new();
        public static Dictionary<Point16, TileEntity> ByPosition = new();
        public static int TileEntitiesNextID;
        public int ID;
        public Point16 Position;
        public byte type;

        public static int AssignNewID() => TileEntitiesNextID++;

        public virtual bool IsTileValidForEntity(int x, int y) => true;
        public virtual void SaveData(TagCompound tag) { }
        public virtual void LoadData(TagCompound tag) { }
        public virtual void NetSend(BinaryWriter writer) { }
        public virtual void NetReceive(BinaryReader reader) { }

        internal int Register(int id) => (ByPosition[Position] = ByID[ID = id] = this).ID;
    }
}

namespace Terraria.ModLoader
{
    public static partial class TileLoader
    {
        public static void PlaceInWorld(int i, int j, Item item) => Find(item.createTile)?.PlaceInWorld(i, j, item);
    }

    public abstract class ModTileEntity : TileEntity, ILoadable
    {
        public Mod Mod { get; internal set; }
        public string FullName => $"{Mod.Name}/{GetType().Name}";

        void ILoadable.Load(Mod mod) => (Mod, type) = (mod, (byte)ModContent.GetContent<ModTileEntity>().Count());

        void ILoadable.Unload() { }

        public virtual int Hook_AfterPlacement(int i, int j, int type, int style, int direction, int alternate) => -1;

        public static ModTileEntity ConstructFromBase(ModTileEntity tileEntity) => tileEntity.NewAt(0, 0);

        public int Place(int i, int j) => NewAt(i, j).Register(AssignNewID());

        public void Kill(int i, int j)
        {
            if (ByPosition.Remove(new Point16(i, j), out TileEntity gone))
                ByID.Remove(gone.ID);
        }

        internal ModTileEntity NewAt(int x, int y)
        {
            var made = (ModTileEntity)Activator.CreateInstance(GetType());
            (made.Mod, made.type, made.Position) = (Mod, type, new Point16(x, y));
            return made;
        }
    }
}

namespace Terraria.ModLoader.IO
{
    /// <summary>It takes ints, bools, text, tags and lists of those. As in the game, a bool is kept as a byte.</summary>
    public class TagCompound : IEnumerable<KeyValuePair<string, object>>
    {
        private readonly Dictionary<string, object> entries = new();

        public int Count => entries.Count;

        public object this[string key]
        {
            get => entries.GetValueOrDefault(key);
            set => entries[key] = value is bool flag ? (byte)(flag ? 1 : 0) : value;
        }

        public int GetInt(string key) => (this[key] ?? 0) is int value ? value
            : throw new System.IO.IOException($"The entry {key} is no int.", new System.InvalidCastException());

        public IList<T> GetList<T>(string key) => (this[key] as IList)?.Cast<T>().ToList() ?? [];

        public IEnumerator<KeyValuePair<string, object>> GetEnumerator() => entries.GetEnumerator();

        IEnumerator IEnumerable.GetEnumerator() => GetEnumerator();
    }
}
