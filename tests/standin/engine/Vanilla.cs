using System.Linq;
using System.Text.RegularExpressions;
using ReLogic.Reflection;
using Terraria;
using Terraria.ID;

namespace StandIn;

/// <summary>The few facts of vanilla content that the stand-in knows. The rest get plain defaults.</summary>
internal static class Vanilla
{
    public const int Herb = 83;

    private static readonly int[] Town = [17, 18, 19, 20, 22, 37, 38, 54];
    private static readonly int[] Bosses = [4, 35, 50, 113, 222, 262, 398];
    private static readonly int[] Unstackable = [1, 4, 39, 50, 98, 3506, 3507, 3509, 4956];
    private static readonly Regex WordStart = new("(?<=[a-z])(?=[A-Z])");

    /// <summary>Made from the internal name, so not always the game's own text.</summary>
    public static string DisplayName(IdDictionary names, int id) =>
        names.TryGetName(id, out string name) ? WordStart.Replace(name[(name.IndexOf('/') + 1)..], " ") : "";

    public static int MaxStack(int item) => item >= ItemID.Count || Unstackable.Contains(item) ? 1 : 9999;

    public static bool[] Debuffs() => Enumerable.Range(0, BuffID.Count).Select(id => id is >= 20 and <= 25 or >= 30 and <= 33).ToArray();

    /// <summary>With room for mods' tiles, which are not solid unless they say so.</summary>
    public static bool[] SolidTiles() => Enumerable.Range(0, 1_000).Select(id => id is 0 or 1 or 2 or 30 or 53 or 54).ToArray();

    public static int DropOf(int tile) => tile switch { 0 or 2 => 2, 1 => 3, 18 => 36, 21 => 48, 30 => 9, Herb => 313, _ => 0 };

    /// <summary>The copper shortsword, the iron helmet, the shackle and the Shield of Cthulhu.</summary>
    public static void SetDefaults(Item item)
    {
        if (item.type == ItemID.CopperShortsword)
            (item.damage, item.useStyle, item.useTime, item.useAnimation) = (5, 13, 13, 13);
        if (item.type == 90)
            (item.headSlot, item.defense, item.maxStack) = (2, 2, 1);
        if (item.type is 216 or 3097)
            (item.accessory, item.defense, item.maxStack) = (true, item.type == 216 ? 1 : 2, 1);
    }

    public static void SetDefaults(NPC npc)
    {
        // Slimes are the only variants whose base type is known here.
        npc.type = npc.netID switch { >= 0 => npc.netID, -1 => 81, -2 => 81, >= -10 => NPCID.BlueSlime, _ => NPCID.Zombie };
        (npc.townNPC, npc.boss) = (Town.Contains(npc.type), Bosses.Contains(npc.type));
        npc.friendly = npc.townNPC;
        npc.lifeMax = npc.townNPC ? 250 : npc.netID switch { -3 => 14, 1 => 25, 2 => 60, 3 => 45, 4 => 2800, 46 => 5, 50 => 2000, _ => 100 };
    }
}
