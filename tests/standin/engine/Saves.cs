using System;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;
using Terraria.IO;

namespace StandIn;

/// <summary>Worlds and characters. Each starts as the game's does, as far as its name; the rest is the stand-in's own.</summary>
internal static class Saves
{
    private const int Release = 279;
    private const string Mark = "tmlrun stand-in 1";
    private const int Surface = 250, StoneFrom = 300;

    private static readonly byte[] PlayerKey = Encoding.Unicode.GetBytes("h3y_gUyZ");

    public static void CreateWorld(string path, string name, int size)
    {
        (Main.maxTilesX, Main.maxTilesY) = size switch { 1 => (4200, 1200), 2 => (6400, 1800), _ => (8400, 2400) };
        (Main.worldName, Main.spawnTileX, Main.spawnTileY) = (name, Main.maxTilesX / 2, Surface);
        Main.ActiveWorldFileData = new WorldFileData(path, false) { Name = name };
        Main.tile = Untouched();
        Main.npc[0] = NPC.Create(0, NPCID.OldMan);
        Main.npc[0].position = new Vector2(770 * 16, Surface * 16 - 40);
        Main.npc[1] = NPC.Create(1, NPCID.Guide);
        Main.npc[1].position = new Vector2((Main.spawnTileX + 5) * 16, Surface * 16 - 40);
        WriteWorld();
    }

    public static void WriteWorld() => WritePair(Main.worldPathName, ".twld", Bytes.Of(writer =>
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
        for (int y = 0; y < Main.maxTilesY; y++)
        {
            Range row = (y * Main.maxTilesX)..((y + 1) * Main.maxTilesX);
            if (!Main.tile.types.AsSpan(row).SequenceEqual(untouched.types.AsSpan(row)) || !Main.tile.solid.AsSpan(row).SequenceEqual(untouched.solid.AsSpan(row)))
                Messages.WriteTiles(writer, 0, y, Main.maxTilesX, 1);
        }
    }));

    /// <summary>As in the game, a world that can't be read is replaced by its backup, unasked.</summary>
    public static bool TryLoadWorld(string path)
    {
        if (TryReadWorld(path))
            return true;
        if (!File.Exists(path + ".bak"))
        {
            Log.Say("Load failed!  No backup found.");
            return false;
        }
        File.Copy(path, path + ".bad", overwrite: true);
        File.Move(path + ".bak", path, overwrite: true);
        if (TryReadWorld(path))
            return true;
        Log.Say("Load failed!");
        return false;
    }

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
            foreach (Item item in file.Player.inventory)
            {
                writer.Write(!item.IsAir && ItemID.Search.TryGetName(item.type, out string name) ? name : "");
                writer.Write(item.stack);
            }
        });
        WritePair(file.Path, ".tplr", Cipher().EncryptCbc(plain, PlayerKey));
    }

    public static PlayerFileData ReadPlayer(string path)
    {
        BinaryReader reader = AfterHeader(Cipher().DecryptCbc(File.ReadAllBytes(path), PlayerKey));
        var player = new Player { name = reader.ReadString(), difficulty = reader.ReadByte() };
        ExpectMark(reader);
        for (int slot = 0; slot < player.inventory.Length; slot++)
            player.inventory[slot] = new Item(ItemID.Search.TryGetId(reader.ReadString(), out int type) ? type : 0, reader.ReadInt32());
        return new PlayerFileData(path, false) { Name = player.name, Player = player, Metadata = FileMetadata.FromCurrentSettings(FileType.Player) };
    }

    private static bool TryReadWorld(string path)
    {
        try
        {
            (string name, BinaryReader reader) = OpenWorld(path);
            Main.ActiveWorldFileData = new WorldFileData(path, false) { Name = name };
            Messages.ReadWorld(reader);
            Log.Game.Info($"Loading World: {name}, IsCloud=False, Width: {Main.maxTilesX}, Height: {Main.maxTilesY}, Evil: 0, GameMode: {Main.GameMode}");
            Main.tile = Untouched();
            for (int town = reader.ReadInt32(); town > 0; town--)
                Messages.ReadNpc(reader);
            while (reader.BaseStream.Position < reader.BaseStream.Length)
                Messages.ReadTiles(reader);
        }
        catch (Exception error) when (error is IOException or InvalidDataException or IndexOutOfRangeException)
        {
            return false;
        }
        Loaded.Systems.ForEach(system => system.OnWorldLoad());
        return true;
    }

    private static (string Name, BinaryReader Reader) OpenWorld(string path)
    {
        BinaryReader reader = AfterHeader(File.ReadAllBytes(path));
        reader.ReadInt16();
        reader.BaseStream.Position = reader.ReadUInt32() & int.MaxValue;
        string name = reader.ReadString();
        ExpectMark(reader);
        return (name, reader);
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
        map.solid.AsSpan(Surface * map.Width).Fill(true);
        map.types.AsSpan(Surface * map.Width, map.Width).Fill(TileID.Grass);
        map.types.AsSpan(StoneFrom * map.Width).Fill(TileID.Stone);
        return map;
    }

    private static void WritePair(string path, string modExtension, byte[] bytes)
    {
        Directory.CreateDirectory(Path.GetDirectoryName(Path.GetFullPath(path)));
        foreach ((string file, byte[] content) in new[] { (path, bytes), (Path.ChangeExtension(path, modExtension), Encoding.UTF8.GetBytes(Mark)) })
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

    private static void ExpectMark(BinaryReader reader)
    {
        if (reader.ReadString() != Mark)
            throw new InvalidDataException("The stand-in opens only its own saves.");
    }

    private static Aes Cipher()
    {
        var cipher = Aes.Create();
        cipher.Key = PlayerKey;
        return cipher;
    }
}
