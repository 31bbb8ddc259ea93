using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class makes items for verbs, collects those that drop, and describes them in rows.</summary>
internal static class ItemTools
{
    /// <summary>These are the names of the equipment slots, in the order of Player.armor.</summary>
    public static readonly string[] EquipmentSlots = ["head", "body", "legs", .. Enumerable.Range(1, 7).Select(number => $"accessory{number}")];

    private const int LongestSwingTicks = 120;

    [ThreadStatic]
    private static List<Row> drops;

    public static IEnumerable<ModAccessorySlot> ModSlots => ModContent.GetContent<ModAccessorySlot>();

    /// <summary>Returns this side's own player, or refuses if it is dead.</summary>
    public static Player LivingPlayer() => Main.LocalPlayer.dead
        ? throw new Refusal($"{Main.LocalPlayer.name} is dead; wait for the respawn, or reset")
        : Main.LocalPlayer;

    /// <summary>Runs an action once the player has stopped using an item, or refuses if that takes too long.</summary>
    /// <remarks>The game lets nothing be picked or opened in the middle of a swing.</remarks>
    public static Reply WhenIdle(Func<Reply> act)
    {
        Session session = Responder.Running;
        long giveUp = session.Tick + LongestSwingTicks;
        return Reply.Later(() => LivingPlayer().itemAnimation <= 0 ? act()
            : session.Tick < giveUp && !Main.gamePaused ? null
            : throw new Refusal($"{Main.LocalPlayer.name} is still using an item"));
    }

    /// <summary>Makes a new item, with a prefix if one is given, or refuses one that the game won't make.</summary>
    public static Item Make(int id, int? wantedPrefix)
    {
        Responder.Running.Stage.Reseed();
        var item = new Item(id);
        if (item.type != id)
            throw new Refusal($"{ContentKind.Items.NameOf(id)} is unused, and the game turns it into nothing");
        if (wantedPrefix is int prefix && !(item.Prefix(prefix) && item.prefix == prefix))
            throw new Refusal($"{ContentKind.Items.NameOf(id)} can't have the prefix {ContentKind.Prefixes.NameOf(prefix)}");
        return item;
    }

    /// <summary>Runs an action, and returns a row for each item that came into the world during it.</summary>
    public static List<Row> DropsOf(Action act)
    {
        OptionalGroups.Require("Recording", "seeing what drops");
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

    /// <summary>Notes an item that has come into the world, if <see cref="DropsOf"/> is running.</summary>
    public static void NoteDrop(Item item) => drops?.Add(Describe(item));

    /// <summary>Returns an item's id, name and display name.</summary>
    public static Row Names(Item item) => new() { ["id"] = item.type, ["name"] = ContentKind.Items.NameOf(item.type), ["display_name"] = item.Name };

    /// <summary>Returns an item's names, stack and prefix.</summary>
    public static Row Describe(Item item) => Names(item).With(new Row { ["stack"] = item.stack, ["prefix"] = PrefixOf(item) });

    /// <summary>Returns the name of an item's prefix, or empty text if it has none.</summary>
    public static string PrefixOf(Item item) => item.prefix == 0 ? "" : ContentKind.Prefixes.NameOf(item.prefix);

    /// <summary>Returns a row for each slot that holds an item.</summary>
    public static Row[] DescribeSlots(IEnumerable<Item> items, Func<int, object> slotName) => items
        .Select((item, slot) => item is { IsAir: false } ? Describe(item).With(new Row { ["slot"] = slotName(slot), ["handle"] = EntityHandles.Of(item) }) : null)
        .Where(row => row != null).ToArray();
}
