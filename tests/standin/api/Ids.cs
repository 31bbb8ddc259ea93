using System.Collections.Generic;
using System.Linq;
using ReLogic.Reflection;
using Terraria.ModLoader;

namespace Terraria.ID;

public class NPCID
{
    public const short NegativeIDCount = -66;
    public const short BlueSlime = 1;
    public const short Zombie = 3;
    public const short Merchant = 17;
    public const short Guide = 22;
    public const short OldMan = 37;
    public const short Bunny = 46;
    public static readonly short Count = 688;
    public static readonly IdDictionary Search = new("npc");

    public static class Sets
    {
        /// <summary>The head of the Eater of Worlds, which lacks the flag.</summary>
        public static bool[] ShouldBeCountedAsBoss = Enumerable.Range(0, 1_000).Select(id => id == 13).ToArray();
    }
}

public static class NPCAIStyleID
{
    public const short Passive = 7;
}

public class ItemID
{
    public const short Wood = 9;
    public const short Gel = 23;
    public const short CopperCoin = 71;
    public const short CopperAxe = 3506;
    public const short CopperShortsword = 3507;
    public const short CopperPickaxe = 3509;
    public static readonly short Count = 5456;
    public static readonly IdDictionary Search = new("item");

    public static class Sets
    {
        public static int[] ExtractinatorMode = Enumerable.Repeat(-1, 20_000).ToArray();
    }
}

public class ProjectileID
{
    public const short WoodenArrowFriendly = 1;
    public static readonly short Count = 1022;
    public static readonly IdDictionary Search = new("projectile");
}

public class TileID
{
    public const ushort Dirt = 0;
    public const ushort Stone = 1;
    public const ushort Grass = 2;
    public const ushort WorkBenches = 18;
    public const ushort Platforms = 19;
    public const ushort Containers = 21;
    public static readonly ushort Count = 693;
    public static readonly IdDictionary Search = new("tile");

    public static class Sets
    {
        /// <summary>Only sand.</summary>
        public static bool[] Falling = Enumerable.Range(0, 1_000).Select(id => id == 53).ToArray();

        public static bool[] HasOutlines = new bool[1_000];
    }
}

public class BuffID
{
    public const int Ironskin = 5;
    public const int Poisoned = 20;
    public static readonly int Count = 355;
    public static readonly IdDictionary Search = new("buff");
}

public class PrefixID
{
    public static readonly int Count = 85;
    public static readonly IdDictionary Search = new("prefix");
}

public class ItemUseStyleID
{
    public const int Swing = 1;
}

/// <summary>Made on first use, which is after the mods have loaded.</summary>
public class ContentSamples
{
    public static Dictionary<int, Item> ItemsByType = Enumerable.Range(0, ItemLoader.ItemCount).ToDictionary(id => id, id => new Item(id));
    public static Dictionary<int, NPC> NpcsByNetId = Enumerable.Range(-65, NPCLoader.NPCCount + 65).ToDictionary(id => id, id => NPC.Create(0, id));
    public static Dictionary<int, Projectile> ProjectilesByType = Enumerable.Range(0, ProjectileLoader.ProjectileCount).ToDictionary(id => id, Projectile.Create);
}

public static class NetmodeID
{
    public const int SinglePlayer = 0;
    public const int MultiplayerClient = 1;
    public const int Server = 2;
}

public class MessageID
{
    public const byte Hello = 1;
    public const byte Kick = 2;
    public const byte PlayerInfo = 3;
    public const byte WorldData = 7;
    public const byte TileSection = 10;
    public const byte PlayerControls = 13;
    public const byte PlayerLifeMana = 16;
    public const byte TileManipulation = 17;
    public const byte TileSquare = 20;
    public const byte SyncItem = 21;
    public const byte SyncNPC = 23;
    public const byte SyncProjectile = 27;
    public const byte DamageNPC = 28;
    public const byte PlayerMana = 42;
    public const byte NPCBuffs = 54;
    public const byte TeleportEntity = 65;
    public const byte NetModules = 82;
    public const byte TileEntitySharing = 86;
    public const byte FinishedConnectingToServer = 129;
    public const byte ModPacket = 250;
}

public enum TileChangeType : byte
{
    None,
}
