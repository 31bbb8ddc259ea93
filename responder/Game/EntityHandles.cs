using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using Terraria;
using Terraria.DataStructures;

namespace TmlRun;

/// <summary>
/// A handle names one NPC, projectile, item or tile entity in this process, and never the next one in its slot.
/// It is <c>side/start/serial</c>, where the start is new each time that mods load.
/// </summary>
internal static class EntityHandles
{
    private const string Foreign = "this row comes from another side, or from before the game or its mods were loaded again; read the row again";

    private static readonly string Start = Guid.NewGuid().ToString("N")[..8];
    private static readonly ConditionalWeakTable<object, string> handles = new();
    private static readonly Dictionary<Type, FieldInfo> GlobalsFields = new[] { typeof(NPC), typeof(Projectile), typeof(Item) }
        .ToDictionary(type => type, type => type.GetField("_globals", BindingFlags.Instance | BindingFlags.NonPublic));

    private static long serial;

    /// <summary>Returns the handle of an NPC, projectile, item or tile entity.</summary>
    public static string Of(object entity) =>
        handles.GetValue(IdentityOf(entity), static _ => $"{(Main.dedServ ? "server" : Main.LocalPlayer.name)}/{Start}/{++serial}");

    /// <summary>Returns the entity with a handle, or refuses if it is not in this side's world now.</summary>
    public static object Find(string handle) => IsForeign(handle) ? throw new Refusal(Foreign)
        : FindOrNull(handle) ?? throw new Refusal("what this row describes is gone, and its slot may hold another by now; read the row again");

    public static object FindOrNull(string handle) =>
        LiveEntities().FirstOrDefault(entity => handles.TryGetValue(IdentityOf(entity), out string its) && its == handle);

    /// <summary>Returns an error if this side did not give out all of the handles, and otherwise null.</summary>
    public static Reply FailureIfForeign(string[] all) => all.Any(IsForeign) ? Reply.Error(Foreign) : null;

    private static bool IsForeign(string handle) => !handle.Contains($"/{Start}/", StringComparison.Ordinal);

    /// <summary>Returns an object that lasts as long as the entity is the same one.</summary>
    /// <remarks>
    /// The game makes a new projectile or item in the old one's object, as a client does with NPCs, but each gets a new
    /// array of globals. Where NPCs are spawned each has its own object, which it keeps when it transforms.
    /// </remarks>
    private static object IdentityOf(object entity) =>
        entity is NPC && Session.OwnsWorld ? entity : GlobalsFields.GetValueOrDefault(entity.GetType())?.GetValue(entity) ?? entity;

    /// <summary>Lists all that a row can describe, the most numerous last.</summary>
    private static IEnumerable<object> LiveEntities()
    {
        IEnumerable<Entity> inWorld = [.. Main.npc.Take(Main.maxNPCs), .. Main.projectile.Take(Main.maxProjectiles), .. Main.item.Take(Main.maxItems)];
        var carried = Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).SelectMany(player => player.inventory.Concat(player.armor));
        var stored = Main.chest.Where(chest => chest != null).SelectMany(chest => chest.item);
        return inWorld.Where(entity => entity is { active: true }).Concat<object>(TileEntity.ByID.Values)
            .Concat(carried.Concat(ItemsInModSlots()).Concat(stored).Where(item => item is { IsAir: false }));
    }

    private static Item[] ItemsInModSlots()
    {
        // A mod's slot gives the items of the local player only.
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        return OwnPlayer.Exists ? ItemTools.ModSlots.Select(slot => slot.FunctionalItem).ToArray() : [];
    }
}
