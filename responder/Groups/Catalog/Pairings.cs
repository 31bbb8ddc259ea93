using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class finds what goes with an item, a prefix or a global, preferring mods' items. It lasts for one request.</summary>
internal sealed class Pairings
{
    private readonly Item[] items = [.. ContentKind.Items.Ids.Select(id => ContentSamples.ItemsByType[id]).Where(item => item.type > 0).OrderBy(item => item.ModItem == null)];
    private readonly ILookup<int, Item> byAmmo, byUsedAmmo;
    private readonly Item[] heads, bodies, legs;

    public Pairings()
    {
        (byAmmo, byUsedAmmo) = (items.ToLookup(item => item.ammo), items.ToLookup(item => item.useAmmo));
        Item[] NoneOr(Func<Item, int> slotOf) => [new Item(), .. items.Where(item => slotOf(item) >= 0)];
        (heads, bodies, legs) = (NoneOr(item => item.headSlot), NoneOr(item => item.bodySlot), NoneOr(item => item.legSlot));
    }

    /// <summary>Names an item that a weapon fires, if possible the one that the game names that kind after.</summary>
    public string AmmoFor(Item weapon) => weapon.useAmmo > 0 ? NameOf(byAmmo[weapon.useAmmo].OrderBy(item => item.type != weapon.useAmmo).FirstOrDefault()) : "";

    /// <summary>Names a weapon that fires some ammunition, if possible the game's own, which takes all of that kind.</summary>
    public string WeaponFor(Item ammo) => ammo.ammo > 0 ? NameOf(byUsedAmmo[ammo.ammo].OrderBy(item => item.ModItem != null).FirstOrDefault()) : "";

    /// <summary>Names the other pieces with which a mod's piece of armour says that it makes a set.</summary>
    public string[] SetOf(Item piece)
    {
        if (piece.ModItem is not ModItem hooks || new Func<Item, Item, Item, bool>(hooks.IsArmorSet).Method.DeclaringType == typeof(ModItem))
            return [];
        IEnumerable<Item[]> sets =
            from head in piece.headSlot >= 0 ? [piece] : heads
            from body in piece.bodySlot >= 0 ? [piece] : bodies
            from leg in piece.legSlot >= 0 ? [piece] : legs
            select new[] { head, body, leg };
        return piece is { headSlot: < 0, bodySlot: < 0, legSlot: < 0 } ? []
            : First(sets, set => hooks.IsArmorSet(set[0], set[1], set[2]))?.Where(item => item.type > 0 && item != piece).Select(NameOf).ToArray() ?? [];
    }

    /// <summary>Names an item that can have a prefix.</summary>
    public string ItemFor(int prefix) =>
        NameOf(First(items.Where(item => item.damage > 0 || item.accessory), item => item.Clone() is var copy && copy.Prefix(prefix) && copy.prefix == prefix));

    /// <summary>Names some of the game's own content that a global applies to: the first, and the first of each sort that has hooks of its own.</summary>
    public Row TargetsOf(ILoadable global)
    {
        static string[] Firsts<T>(IEnumerable<T> candidates, Func<T, string> nameOf, params Func<T, bool>[] sorts) =>
            [.. sorts.SelectMany(sort => candidates.Where(sort).Take(1)).Select(nameOf).Distinct()];
        static IEnumerable<int> Ids(ContentKind kind, int count, Func<int, bool> applies) => kind.Ids.Where(id => id > 0 && id < count && applies(id));
        return new()
        {
            ["item"] = global is GlobalItem ofItems ? Firsts(items.Where(item => item.ModItem == null && item.TryGetGlobalItem(ofItems, out _)), NameOf,
                    _ => true, item => item.maxStack > 1, item => item.useAmmo > 0, item => item.accessory)
                : ClassNames.IsA(global.GetType(), "GlobalWall") ? Firsts(items, NameOf, item => item is { ModItem: null, createWall: > 0 }) : [],
            ["npc"] = global is not GlobalNPC ofNpcs ? [] : Firsts(Ids(ContentKind.Npcs, NPCID.Count, id => ContentSamples.NpcsByNetId[id].TryGetGlobalNPC(ofNpcs, out _)),
                ContentKind.Npcs.NameOf, _ => true, id => ContentSamples.NpcsByNetId[id].townNPC),
            ["projectile"] = global is not GlobalProjectile ofProjectiles ? [] : Firsts(
                Ids(ContentKind.Projectiles, ProjectileID.Count, id => ContentSamples.ProjectilesByType[id].TryGetGlobalProjectile(ofProjectiles, out _)), ContentKind.Projectiles.NameOf, _ => true),
            ["tile"] = (global is GlobalTile) ? ["Stone"] : Array.Empty<string>(),
            ["buff"] = ClassNames.IsA(global.GetType(), "GlobalBuff") ? ["OnFire"] : Array.Empty<string>(),
        };
    }

    private static string NameOf(Item item) => item == null ? "" : ContentKind.Items.NameOf(item.type);

    /// <summary>Returns the first that fits, or that makes a mod throw. Listing is no fault, and using that one will show it.</summary>
    private static T First<T>(IEnumerable<T> candidates, Func<T, bool> fits) where T : class
    {
        T tried = null;
        Quiet.Catch(() => tried = candidates.FirstOrDefault(each => fits(tried = each)), _ => true);
        return tried;
    }
}
