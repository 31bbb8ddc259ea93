// What `round_trip` and `check_content` ask of the game.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using StandIn;

namespace Terraria
{
    public struct NPCSpawnParams;

    public partial class NPC
    {
        public int catchItem;

        public void SetDefaults(int Type, NPCSpawnParams spawnparams = default) => SetKind(Type);
    }

    public partial class Item
    {
        public int makeNPC;
    }
}

namespace Terraria.ModLoader
{
    public enum EquipType
    {
        Head,
        Body,
        Legs,
    }

    [AttributeUsage(AttributeTargets.Class)]
    public class AutoloadEquip(params EquipType[] equipTypes) : Attribute
    {
        public readonly EquipType[] equipTypes = equipTypes;
    }

    [AttributeUsage(AttributeTargets.Class)]
    public class AutoloadHead : Attribute;

    [AttributeUsage(AttributeTargets.Class)]
    public class AutoloadBossHead : Attribute;

    public static partial class NPCLoader
    {
        public static bool SavesAndLoads(NPC npc) => npc.townNPC || npc.ModNPC?.NeedSaving() == true;
    }
}

namespace Terraria.ModLoader.IO
{
    public static class TagIO
    {
        public static void Write(TagCompound root, BinaryWriter writer) => ModData.WriteTag(writer, root);

        public static TagCompound Read(BinaryReader reader) => ModData.ReadTag(reader);
    }

    /// <summary>Unlike the game's, it spends a byte on each bit.</summary>
    public class BitWriter
    {
        private readonly List<bool> bits = new();

        public void WriteBit(bool b) => bits.Add(b);

        public void Flush(BinaryWriter w)
        {
            w.Write7BitEncodedInt(bits.Count);
            bits.ForEach(w.Write);
        }
    }

    public class BitReader(BinaryReader reader)
    {
        private readonly byte[] bits = reader.ReadBytes(reader.Read7BitEncodedInt());

        public int MaxBits => bits.Length;
        public int BitsRead { get; private set; }

        public bool ReadBit() => BitsRead < MaxBits ? bits[BitsRead++] != 0 : throw new IOException("There are no more bits.");
    }
}
