using System;
using System.Collections;
using System.IO;
using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;

namespace StandIn;

/// <summary>What mods keep in .twld and .tplr files. Unlike the game, it drops the data of mods that are not loaded.</summary>
internal static class ModData
{
    public static TagCompound OfWorld()
    {
        var all = new TagCompound { ["entities"] = TileEntity.ByID.Values.OfType<ModTileEntity>().Select(entity => Of(entity, withData: true)).ToList() };
        Loaded.Systems.ForEach(system => all[system.FullName] = Filled(system.SaveWorldData));
        return all;
    }

    /// <summary>As in the game, an entity that disowns its tile is dropped, and a hook that saved nothing is not called.</summary>
    public static void LoadWorld(TagCompound all)
    {
        foreach (ModTileEntity entity in all.GetList<TagCompound>("entities").Select(Revive))
            if (entity != null && entity.IsTileValidForEntity(entity.Position.X, entity.Position.Y))
                entity.Register(TileEntity.AssignNewID());
        Loaded.Systems.ForEach(system => Give(all[system.FullName], system.LoadWorldData));
    }

    public static TagCompound Of(Player player)
    {
        var all = new TagCompound();
        Array.ForEach(player.ModPlayers, each => all[each.FullName] = Filled(each.SaveData));
        return all;
    }

    public static void Load(Player player, TagCompound all) => Array.ForEach(player.ModPlayers, each => Give(all[each.FullName], each.LoadData));

    public static TagCompound Of(ModTileEntity entity, bool withData) => new()
    {
        ["name"] = entity.FullName,
        ["x"] = (int)entity.Position.X,
        ["y"] = (int)entity.Position.Y,
        ["data"] = withData ? Filled(entity.SaveData) : new TagCompound(),
    };

    public static ModTileEntity Revive(TagCompound tag)
    {
        ModTileEntity entity = ModContent.GetContent<ModTileEntity>().FirstOrDefault(each => each.FullName.Equals(tag["name"]))?.NewAt(tag.GetInt("x"), tag.GetInt("y"));
        Give(tag["data"], data => entity?.LoadData(data));
        return entity;
    }

    public static void WriteTag(BinaryWriter writer, TagCompound tag)
    {
        writer.Write(tag.Count);
        foreach ((string key, object value) in tag)
        {
            writer.Write(key);
            Write(writer, value);
        }
    }

    public static TagCompound ReadTag(BinaryReader reader)
    {
        var tag = new TagCompound();
        for (int left = reader.ReadInt32(); left > 0; left--)
            tag[reader.ReadString()] = Read(reader);
        return tag;
    }

    private static void Write(BinaryWriter writer, object value)
    {
        (char mark, Action body) = value switch
        {
            byte number => ('b', () => writer.Write(number)),
            int number => ('i', () => writer.Write(number)),
            string text => ('s', () => writer.Write(text)),
            TagCompound tag => ('t', () => WriteTag(writer, tag)),
            IList list => ('l', new Action(() => list.Cast<object>().Prepend(list.Count).ToList().ForEach(each => Write(writer, each)))),
            _ => throw new NotSupportedException($"The stand-in can't save a {value?.GetType()}."),
        };
        writer.Write(mark);
        body();
    }

    private static object Read(BinaryReader reader) => reader.ReadChar() switch
    {
        'b' => reader.ReadByte(),
        'i' => reader.ReadInt32(),
        's' => reader.ReadString(),
        't' => ReadTag(reader),
        _ => Enumerable.Range(0, (int)Read(reader)).Select(_ => Read(reader)).ToList(),
    };

    private static TagCompound Filled(Action<TagCompound> save)
    {
        var tag = new TagCompound();
        save(tag);
        return tag;
    }

    private static void Give(object saved, Action<TagCompound> load)
    {
        if (saved is TagCompound { Count: > 0 } tag)
            load(tag);
    }
}
