using System;
using System.IO;
using System.Linq;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;
using Terraria.IO;
using Terraria.ModLoader.IO;

namespace StandIn;

/// <summary>Worlds and characters. Each starts as the game's does, as far as its name; the rest is the stand-in's own.</summary>
internal static class Saves
{
    private const int Release = 279;
    private const string Mark = "tmlrun stand-in 2";
    private const int LoadFailedMenu = 200, LoadFailedWithNoBackupMenu = 201;
    private const int Surface = 250, StoneFrom = 300;

    private static readonly byte[] PlayerKey = Encoding.Unicode.GetBytes("h3y_gUyZ");

    public static void CreateWorld(string path, string name, int size)
    {
        (Main.maxTilesX, Main.maxTilesY) = size switch { 1 => (4200, 1200), 2 => (6400, 1800), _ => (8400, 2400) };
        Main.ActiveWorldFileData = new WorldFileData(path, false) { Name = name };
        Main.ActiveWorldFileData.SetSeed(Launch.Value("-seed") ?? "");
        CreateWorld(Main.ActiveWorldFileData);
    }

    public static void CreateWorld(WorldFileData file)
    {
        (Main.worldName, Main.spawnTileX, Main.spawnTileY) = (file.Name, Main.maxTilesX / 2, Surface);
        Messages.ClearProgress();
        ClearWorld();
        Loaded.Systems.ForEach(system => system.PreWorldGen());
        // The game's first pass draws the evil from the seed, unless this says otherwise.
        WorldGen.crimson = WorldGen.WorldGenParam_Evil == 1;
        // The dungeon is only a slanting shaft of its walls.
        for (int i = 0; i < 20 * 100; i++)
            Main.tile[Main.dungeonX - 10 + i % 20 + i / 100, Main.dungeonY + i / 20].WallType = WallID.BlueDungeonUnsafe;
        Main.npc[0] = NPC.Create(0, NPCID.OldMan);
        Main.npc[0].position = new Vector2(770 * 16, Surface * 16 - 40);
        Main.npc[1] = NPC.Create(1, NPCID.Guide);
        Main.npc[1].position = new Vector2((Main.spawnTileX + 5) * 16, Surface * 16 - 40);
        Loaded.Systems.ForEach(system => system.PostWorldGen());
        WriteWorld();
    }

    public static void WriteWorld() => WritePair(Main.worldPathName, ".twld", ModData.OfWorld(), Bytes.Of(writer =>
    {
        WriteHeader(writer, FileType.World);
        writer.Write((short)1);
        writer.Write((int)writer.BaseStream.Position + sizeof(int) + sizeof(short));
        writer.Write((short)0);
        writer.Write(Main.worldName);
        writer.Write(Mark);
        Messages.WriteWorld(writer);
        NPC[] town = Main.npc.Where(npc => npc.active && npc.townNPC && npc.ModNPC == null).ToArray();
        writer.Write(town.Length);
        Array.ForEach(town, npc => Messages.Write(writer, MessageID.SyncNPC, npc.whoAmI));
        Tilemap untouched = Untouched();
        for (int x = 0; x < Main.maxTilesX; x++)
        {
            Range column = (x * Main.maxTilesY)..((x + 1) * Main.maxTilesY);
            bool Differs<T>() where T : unmanaged, ITileData =>
                !MemoryMarshal.AsBytes(Main.tile.GetData<T>().AsSpan(column)).SequenceEqual(MemoryMarshal.AsBytes(untouched.GetData<T>().AsSpan(column)));
            if (Differs<TileTypeData>() || Differs<TileWallWireStateData>() || Differs<LiquidData>() || Differs<WallTypeData>())
                Messages.WriteTiles(writer, x, 0, 1, Main.maxTilesY);
        }
    }));

    /// <summary>As in the game, a server replaces a world that it can't load by its backup, unasked, and a client shows a page.</summary>
    public static bool TryLoadWorld(string path)
    {
        if (TryReadWorld(path))
            return true;
        if (!Main.dedServ)
        {
            Main.menuMode = File.Exists(path + ".bak") ? LoadFailedMenu : LoadFailedWithNoBackupMenu;
            return false;
        }
        if (!File.Exists(path + ".bak"))
        {
            Console.WriteLine("Load failed!  No backup found.");
            return false;
        }
        File.Copy(path, path + ".bad", overwrite: true);
        File.Move(path + ".bak", path, overwrite: true);
        if (TryReadWorld(path))
            return true;
        Console.WriteLine("Load failed!");
        return false;
    }

    public static bool HasReadableHeader(string path) =>
        File.ReadAllBytes(path) is { Length: > 12 } bytes && BitConverter.ToInt32(bytes) <= Release && bytes.AsSpan(4, 7).SequenceEqual("relogic"u8);

    public static WorldFileData[] Worlds() => List(Main.WorldPath, "*.wld", path => new WorldFileData(path, false) { Name = OpenWorld(path).Name });

    public static PlayerFileData[] Players() => List(Main.PlayerPath, "*.plr", ReadPlayer);

    public static void WritePlayer(PlayerFileData file)
    {
        byte[] plain = Bytes.Of(writer =>
        {
            WriteHeader(writer, file.Metadata.Type);
            writer.Write(file.Player.name);
            writer.Write(file.Player.difficulty);
            writer.Write(Mark);
            foreach (Item item in file.Player.inventory.Concat(file.Player.armor))
            {
                writer.Write(!item.IsAir && ItemID.Search.TryGetName(item.type, out string name) ? name : "");
                Array.ForEach([item.stack, item.prefix], writer.Write);
            }
        });
        WritePair(file.Path, ".tplr", ModData.Of(file.Player), Cipher().EncryptCbc(plain, PlayerKey));
    }

    /// <summary>An unreadable character is replaced by its backup, or else comes back blank.</summary>
    public static PlayerFileData ReadPlayer(string path)
    {
        try
        {
            return ReadWholePlayer(path);
        }
        catch (Exception error) when (error is IOException or InvalidDataException or CryptographicException)
        {
            if (!File.Exists(path + ".bak"))
            {
                var blank = new Player { name = Path.GetFileNameWithoutExtension(path), loadStatus = 2 };
                return new PlayerFileData(path, false) { Name = blank.name, Player = blank, Metadata = FileMetadata.FromCurrentSettings(FileType.Player) };
            }
            foreach (string save in new[] { path, Path.ChangeExtension(path, ".tplr") }.Where(save => File.Exists(save + ".bak")))
                File.Move(save + ".bak", save, overwrite: true);
            return ReadPlayer(path);
        }
    }

    private static PlayerFileData ReadWholePlayer(string path)
    {
        BinaryReader reader = AfterHeader(Cipher().DecryptCbc(File.ReadAllBytes(path), PlayerKey));
        var player = new Player { name = reader.ReadString(), difficulty = reader.ReadByte() };
        ExpectMark(reader.ReadString());
        foreach (Item[] slots in new[] { player.inventory, player.armor })
            for (int slot = 0; slot < slots.Length; slot++)
                slots[slot] = new Item(ItemID.Search.TryGetId(reader.ReadString(), out int type) ? type : 0, reader.ReadInt32()) { prefix = reader.ReadInt32() };
        ModData.Load(player, ReadModData(path, ".tplr"));
        return new PlayerFileData(path, false) { Name = player.name, Player = player, Metadata = FileMetadata.FromCurrentSettings(FileType.Player) };
    }

    /// <summary>This is where the game has WorldFile.LoadWorld, which can be detoured.</summary>
    private static bool TryReadWorld(string path)
    {
        bool hasRead = false;
        Detours.Run(nameof(WorldFile.LoadWorld), new Action<bool>(_ => hasRead = TryReadWorldFile(path)), false);
        return hasRead;
    }

    private static bool TryReadWorldFile(string path)
    {
        try
        {
            (string name, bool blank, BinaryReader reader) = OpenWorld(path);
            Main.ActiveWorldFileData = new WorldFileData(path, false) { Name = Main.worldName = name };
            if (blank)
                BlankWorld.ReadHeader(reader);
            else
                Messages.ReadWorld(reader);
            Log.Game.Info($"Loading World: {name}, IsCloud=False, Width: {Main.maxTilesX}, Height: {Main.maxTilesY}, Evil: 0, GameMode: {Main.GameMode}");
            ClearWorld();
            if (blank)
                BlankWorld.ReadTiles(reader);
            else
                ReadNpcsAndTiles(reader);
            Loaded.Systems.ForEach(system => system.OnWorldLoad());
            ModData.LoadWorld(ReadModData(path, ".twld"));
            NPC.setFireFlyChance();
            return true;
        }
        catch (Exception)
        {
            return false;
        }
    }

    private static void ReadNpcsAndTiles(BinaryReader reader)
    {
        for (int town = reader.ReadInt32(); town > 0; town--)
            Messages.ReadNpc(reader);
        while (reader.BaseStream.Position < reader.BaseStream.Length)
            Messages.ReadTiles(reader);
    }

    public static void ClearWorld()
    {
        Main.tile = Untouched();
        foreach (Entity entity in Main.npc.Concat<Entity>(Main.item).Concat(Main.projectile))
            entity.active = false;
        (Main.npc, Main.item) = (Main.Slots<NPC>(Main.maxNPCs), Main.Slots<Item>(Main.maxItems));
        Array.Clear(Main.chest);
        Terraria.DataStructures.TileEntity.ByID.Clear();
        Terraria.DataStructures.TileEntity.ByPosition.Clear();
        Loaded.Systems.ForEach(system => system.ClearWorld());
    }

    private static TagCompound ReadModData(string path, string extension) => Path.ChangeExtension(path, extension) is var file && File.Exists(file)
        ? ModData.ReadTag(new BinaryReader(new MemoryStream(File.ReadAllBytes(file))))
        : new TagCompound();

    private static (string Name, bool Blank, BinaryReader Reader) OpenWorld(string path)
    {
        BinaryReader reader = AfterHeader(File.ReadAllBytes(path));
        reader.ReadInt16();
        reader.BaseStream.Position = reader.ReadUInt32() & int.MaxValue;
        (string name, string seed) = (reader.ReadString(), reader.ReadString());
        if (seed != BlankWorld.Seed)
            ExpectMark(seed);
        return (name, seed == BlankWorld.Seed, reader);
    }

    private static T[] List<T>(string folder, string pattern, Func<string, T> read) where T : FileData
    {
        T TryRead(string path)
        {
            try
            {
                return read(path);
            }
            catch (Exception error) when (error is IOException or InvalidDataException or CryptographicException)
            {
                return null;
            }
        }
        return Directory.CreateDirectory(folder).GetFiles(pattern).Select(file => TryRead(file.FullName)).Where(file => file != null)
            .OrderBy(file => file.Name, StringComparer.InvariantCulture).ToArray();
    }

    /// <summary>Flat ground: grass, dirt, then stone.</summary>
    private static Tilemap Untouched()
    {
        var map = new Tilemap(Main.maxTilesX, Main.maxTilesY);
        for (int top = 0; top < map.types.Length; top += map.Height)
        {
            map.states.AsSpan(top + Surface, map.Height - Surface).Fill(new() { part = 1 });
            map.types[top + Surface].Type = TileID.Grass;
            map.types.AsSpan(top + StoneFrom, map.Height - StoneFrom).Fill(new() { Type = TileID.Stone });
        }
        return map;
    }

    private static void WritePair(string path, string modExtension, TagCompound modData, byte[] bytes)
    {
        Directory.CreateDirectory(Path.GetDirectoryName(Path.GetFullPath(path)));
        foreach ((string file, byte[] content) in new[] { (path, bytes), (Path.ChangeExtension(path, modExtension), Bytes.Of(writer => ModData.WriteTag(writer, modData))) })
        {
            if (File.Exists(file))
                File.Copy(file, file + ".bak", overwrite: true);
            File.WriteAllBytes(file, content);
        }
    }

    private static void WriteHeader(BinaryWriter writer, FileType type)
    {
        writer.Write(Release);
        writer.Write("relogic"u8);
        writer.Write((byte)type);
        writer.Write(new byte[12]);
    }

    private static BinaryReader AfterHeader(byte[] bytes) => new(new MemoryStream(bytes) { Position = 24 });

    private static void ExpectMark(string found)
    {
        if (found != Mark)
            throw new InvalidDataException("The stand-in opens only its own saves.");
    }

    private static Aes Cipher()
    {
        var cipher = Aes.Create();
        cipher.Key = PlayerKey;
        return cipher;
    }
}
