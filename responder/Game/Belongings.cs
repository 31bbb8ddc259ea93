using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>Items as verbs make them, find them on the player, see them drop and show them in rows.</summary>
internal static class Belongings
{
    /// <summary>In the order of Player.armor.</summary>
    public static readonly string[] EquipmentSlots = ["head", "body", "legs", .. Enumerable.Range(1, 7).Select(number => $"accessory{number}")];

    [ThreadStatic]
    private static List<Row> drops;

    public static IEnumerable<ModAccessorySlot> ModSlots => ModContent.GetContent<ModAccessorySlot>();

    public static Player LivingPlayer() => Main.LocalPlayer.dead
        ? throw new Refusal($"{Main.LocalPlayer.name} is dead; wait for the respawn, or reset")
        : Main.LocalPlayer;

    /// <summary>A new one of the field "item", with the field "prefix" if there is one.</summary>
    public static Item Make(Arguments arguments)
    {
        int id = Catalogue.Items.Read(arguments, "item");
        Responder.Running.Stage.Reseed();
        var item = new Item(id);
        if (item.type != id)
            throw new Refusal($"{Catalogue.Items.NameOf(id)} is unused, and the game turns it into nothing");
        if (arguments.Has("prefix") && Catalogue.Prefixes.Read(arguments, "prefix") is int prefix && !(item.Prefix(prefix) && item.prefix == prefix))
            throw new Refusal($"{Catalogue.Items.NameOf(id)} can't have the prefix {Catalogue.Prefixes.NameOf(prefix)}");
        return item;
    }

    /// <summary>The rows of the items that come into the world during an act.</summary>
    public static List<Row> DropsOf(Action act)
    {
        Optional.Require("Recording", "seeing what drops");
        Responder.Running.Stage.Reseed();
        List<Row> seen = drops = new();
        try
        {
            act();
            return seen;
        }
        finally
        {
            drops = null;
        }
    }

    public static void Dropped(Item item) => drops?.Add(Describe(item));

    public static Row Names(Item item) => new() { ["id"] = item.type, ["name"] = Catalogue.Items.NameOf(item.type), ["display_name"] = item.Name };

    public static Row Describe(Item item) => Names(item).With(new Row { ["stack"] = item.stack, ["prefix"] = PrefixOf(item) });

    public static string PrefixOf(Item item) => item.prefix == 0 ? "" : Catalogue.Prefixes.NameOf(item.prefix);

    public static Row[] Filled(IEnumerable<Item> items, Func<int, object> slotName) => items
        .Select((item, slot) => item is { IsAir: false } ? Describe(item).With(new Row { ["slot"] = slotName(slot) }) : null)
        .Where(row => row != null).ToArray();
}
