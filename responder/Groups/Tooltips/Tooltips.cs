using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using Newtonsoft.Json;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group has the game compose an item's tooltip, as it does before it draws one.</summary>
public sealed partial class Tooltips : VerbGroup
{
    /// <summary>The game has room for this many lines before the mods' hooks run, and throws for more.</summary>
    private const int MostLines = 30;

    private const int ArmorSlots = 3, InventoryContext = 0, ArmorContext = 8, AccessoryContext = 10;

    /// <summary>Lists the lines of an item that the player wears or carries, or else of a new one.</summary>
    private static Reply HandleTooltip(Arguments arguments, int item)
    {
        Item hovered = Hovered(item);
        (Item before, bool isServer, int mode) = (Main.HoverItem, Main.dedServ, Main.netMode);
        try
        {
            // Only a client ever runs these hooks, so a mod may well skip its lines on a server.
            (Main.HoverItem, Main.dedServ, Main.netMode) = (hovered, false, isServer ? NetmodeID.SinglePlayer : mode);
            if (isServer && WhyBotLacksLines() is string why)
                return Reply.Ok(new Row { ["needs_client"] = why });
            return Reply.Ok(new Row { ["lines"] = Compose(hovered), ["drawn_by"] = ClassesThatDraw(hovered) });
        }
        finally
        {
            (Main.HoverItem, Main.dedServ, Main.netMode) = (before, isServer, mode);
        }
    }

    /// <summary>Returns the copy of an item that the game makes when the cursor is over its slot.</summary>
    private static Item Hovered(int id)
    {
        Player player = Main.LocalPlayer;
        bool IsIt(Item item) => item.type == id && !item.IsAir;
        int worn = Array.FindIndex(player.armor, 0, ItemTools.EquipmentSlots.Length, IsIt);
        Item copy = (worn >= 0 ? player.armor[worn] : ItemTools.ModSlots.Select(slot => slot.FunctionalItem).Concat(player.inventory).FirstOrDefault(IsIt) ?? new Item(id)).Clone();
        copy.wornArmor = worn is >= 0 and < ArmorSlots;
        copy.tooltipContext = worn < 0 ? InventoryContext : copy.wornArmor ? ArmorContext : AccessoryContext;
        return copy;
    }

    private static string[] Compose(Item item)
    {
        Player player = Main.LocalPlayer;
        float ownKnockback = item.knockBack;
        // The line about knockback includes what the player adds.
        item.knockBack *= 1 + (player.kbGlove && item.CountsAsClass(DamageClass.Melee) ? 1 : 0) + (player.kbBuff ? 0.5f : 0);
        if (player.shroomiteStealth && item.CountsAsClass(DamageClass.Ranged))
            item.knockBack *= 1.5f - player.stealth / 2;
        (int logoLine, int researchLine, int count) = (-1, -1, 1);
        (string[] texts, string[] names, bool[] isModifier, bool[] isBad) = (new string[MostLines], new string[MostLines], new bool[MostLines], new bool[MostLines]);
        Main.MouseText_DrawItemTooltip_GetLinesInfo(item, ref logoLine, ref researchLine, ownKnockback, ref count, texts, isModifier, isBad, names, out int prefixLine);
        ItemLoader.ModifyTooltips(item, ref count, names, ref texts, ref isModifier, ref isBad, ref logoLine, out _, prefixLine);
        return texts;
    }

    /// <summary>Names the classes whose hooks may hide or add lines as the tooltip is drawn, which can't be tried here.</summary>
    private static string[] ClassesThatDraw(Item item) => ModContent.GetContent<GlobalItem>().Append<ModType>(item.ModItem)
        .Where(each => each != null && (Overrides(each.GetType(), "PreDrawTooltip") || Overrides(each.GetType(), "PreDrawTooltipLine")))
        .Select(each => each.FullName).ToArray();

    /// <summary>Names code that could add lines on a client and that a server hasn't loaded, or returns null.</summary>
    private static string WhyBotLacksLines()
    {
        string enabled = Path.Combine(Main.SavePath, "Mods", "enabled.json");
        string[] mods = File.Exists(enabled) ? JsonConvert.DeserializeObject<string[]>(File.ReadAllText(enabled)) : [];
        if (mods.FirstOrDefault(name => !ModLoader.TryGetMod(name, out _)) is string absent)
            return $"a server doesn't load the mod {absent}";
        HashSet<Type> loaded = ModContent.GetContent<GlobalItem>().Select(global => global.GetType()).ToHashSet();
        Type skipped = ModLoader.Mods.SelectMany(ModTypes.Of).FirstOrDefault(type =>
            type.IsSubclassOf(typeof(GlobalItem)) && !type.IsAbstract && !type.ContainsGenericParameters && !loaded.Contains(type) && Overrides(type, nameof(GlobalItem.ModifyTooltips)) && LoadsOnClient(type));
        return skipped == null ? null : $"{skipped.FullName} changes tooltips, and this server hasn't loaded it";
    }

    /// <summary>Tells whether a client would load a class. Call it while the game passes for a client, since the class may ask.</summary>
    private static bool LoadsOnClient(Type type)
    {
        bool loads = type.GetCustomAttribute<AutoloadAttribute>() is null or { Value: true, Side: not ModSide.Server };
        Quiet.Catch(() => loads = loads && ((GlobalItem)Activator.CreateInstance(type, nonPublic: true)).IsLoadingEnabled(ModTypes.Owner(type)), _ => true);
        return loads;
    }

    private static bool Overrides(Type type, string method) =>
        type.GetMethods().Any(each => each.Name == method && each.DeclaringType.Assembly != typeof(Main).Assembly);
}
