using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Terraria;
using Terraria.GameInput;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace TmlRun;

/// <summary>This group lists a mod's content and classes, with the few facts that tell what each is.</summary>
public sealed partial class Catalog : VerbGroup
{
    private const string Vanilla = "Terraria";

    /// <summary>These kinds are listed by the classes that this side has loaded, each with the game's classes that they derive from.</summary>
    private static readonly Dictionary<string, string[]> BaseClasses = new()
    {
        ["system"] = ["ModSystem"],
        ["player"] = ["ModPlayer"],
        ["tile_entity"] = ["ModTileEntity"],
        ["global"] = ["GlobalNPC", "GlobalItem", "GlobalProjectile", "GlobalTile", "GlobalWall", "GlobalBuff"],
    };

    /// <summary>Lists the content of a kind that some mods have, by default the mod that carries this responder.</summary>
    private Reply HandleListContent(Arguments arguments, string kind, string[] mods)
    {
        if (mods is null or [] && !ClassNames.ClassesOf(Session.Mod).Any())
            throw new Refusal("no mod is under test; name one, as in content('npc', 'MyMod')");
        return Reply.Ok(new Row { ["rows"] = (mods is null or [] ? [Session.Mod.Name] : mods).SelectMany(mod => RowsOf(kind, mod)).ToArray() });
    }

    private static IEnumerable<Row> RowsOf(string kind, string modName)
    {
        Mod mod = modName == Vanilla ? null : ClassNames.ModNamed(modName);
        Pairings pairings = kind is "item" or "prefix" or "global" ? new() : null;
        return kind switch
        {
            "npc" => Numbered(ContentKind.Npcs, mod, id => FactsOf(ContentSamples.NpcsByNetId[id])),
            "item" => Numbered(ContentKind.Items, mod, id => FactsOf(ContentSamples.ItemsByType[id], id, pairings)),
            "projectile" => Numbered(ContentKind.Projectiles, mod, id => FactsOf(ContentSamples.ProjectilesByType[id])),
            "buff" => Numbered(ContentKind.Buffs, mod, id => new Row { ["display_name"] = Lang.GetBuffName(id), ["debuff"] = Main.debuff[id] }),
            "tile" => Numbered(ContentKind.Tiles, mod, id => new Row { ["solid"] = Main.tileSolid[id], ["furniture"] = Main.tileFrameImportant[id] }),
            "wall" => Numbered(ContentKind.Walls, mod, _ => []),
            "prefix" => Numbered(ContentKind.Prefixes, mod, id => new Row { ["item"] = pairings.ItemFor(id) }),
            _ when mod == null => throw new Refusal($"the kind {kind} can be listed only for a mod"),
            "mount" => Named(mod, "ModMount"),
            "biome" => Named(mod, "ModBiome"),
            "command" => mod.GetContent<ModCommand>().Select(FactsOf),
            "keybind" when !OwnPlayer.Exists => throw new Refusal("a server knows keybinds only if it has a bot"),
            "keybind" => PlayerInput.Triggers.Current.KeyStatus.Keys.Where(key => key.StartsWith($"{mod.Name}/", StringComparison.Ordinal)).Select(key => new Row { ["name"] = key }),
            "class" => Classes(mod, _ => true),
            "config" => Classes(mod, type => !type.IsAbstract && ClassNames.IsA(type, "ModConfig"), FactsOfConfig),
            "global" => Classes(mod, IsLoaded(mod, kind), type => pairings.TargetsOf(mod.GetContent<ILoadable>().First(each => each.GetType() == type))),
            _ => Classes(mod, IsLoaded(mod, kind)),
        };
    }

    private static Func<Type, bool> IsLoaded(Mod mod, string kind) =>
        mod.GetContent<ILoadable>().Select(each => each.GetType()).Where(type => ClassNames.IsA(type, BaseClasses[kind])).ToHashSet().Contains;

    private static IEnumerable<Row> Classes(Mod mod, Func<Type, bool> isWanted, Func<Type, Row> factsOf = null) =>
        ClassNames.Of(mod).Where(each => isWanted(each.Key)).OrderBy(each => each.Value, StringComparer.Ordinal)
            .Select(each => new Row { ["name"] = each.Value }.With(factsOf?.Invoke(each.Key) ?? []));

    /// <summary>Returns a row for each id that a mod has, or that the game has if there is no mod. Facts that are null leave one out.</summary>
    private static IEnumerable<Row> Numbered(ContentKind kind, Mod mod, Func<int, Row> factsOf) =>
        from id in kind.Ids
        let name = kind.NameOf(id)
        where mod == null ? !name.Contains('/') : name.StartsWith($"{mod.Name}/", StringComparison.Ordinal)
        let facts = factsOf(id)
        where facts != null
        select new Row { ["id"] = id, ["name"] = name }.With(facts);

    private static IEnumerable<Row> Named(Mod mod, string baseClass) =>
        mod.GetContent<ModType>().Where(each => ClassNames.IsA(each.GetType(), baseClass)).Select(each => new Row { ["name"] = each.FullName });

    private static Row FactsOf(NPC npc) => new()
    {
        ["display_name"] = npc.TypeName,
        ["life_max"] = npc.lifeMax,
        ["damage"] = npc.damage,
        ["boss"] = npc.boss,
        ["town"] = npc.townNPC,
        ["friendly"] = npc.friendly,
    };

    /// <summary>Returns what an item is for, or null for an unused id, which the game turns into nothing.</summary>
    private static Row FactsOf(Item item, int id, Pairings pairings) => item.type != id ? null : new()
    {
        ["display_name"] = item.Name,
        ["usable"] = item.useStyle != 0,
        ["damage"] = item.damage,
        ["consumable"] = item.consumable,
        ["ammo"] = item.ammo != 0,
        ["bag"] = Main.ItemDropsDB.GetRulesForItemID(id).Count > 0,
        ["equip"] = item.headSlot >= 0 ? "head" : item.bodySlot >= 0 ? "body" : item.legSlot >= 0 ? "legs" : item.accessory ? "accessory" : "none",
        ["tile"] = item.createTile >= 0 ? ContentKind.Tiles.NameOf(item.createTile) : "",
        ["wall"] = item.createWall > 0 ? ContentKind.Walls.NameOf(item.createWall) : "",
        ["shoots"] = item.shoot > 0 ? ContentKind.Projectiles.NameOf(item.shoot) : "",
        ["uses_ammo"] = item.useAmmo > 0 ? ContentKind.Items.NameOf(item.useAmmo) : "",
        ["style"] = item.placeStyle,
        ["mana"] = item.mana,
        ["set"] = pairings.SetOf(item),
        ["ammo_item"] = pairings.AmmoFor(item),
        ["weapon"] = pairings.WeaponFor(item),
        ["mount"] = item.mountType >= 0,
        ["extractable"] = ItemID.Sets.ExtractinatorMode[id] >= 0,
        ["buff"] = item.buffType > 0 ? ContentKind.Buffs.NameOf(item.buffType) : "",
    };

    private static Row FactsOf(Projectile projectile) => new()
    {
        ["display_name"] = projectile.Name,
        ["friendly"] = projectile.friendly,
        ["hostile"] = projectile.hostile,
        ["minion"] = projectile.minion || projectile.sentry,
        ["hook"] = Main.projHook[projectile.type],
    };

    /// <summary>Names a config's switches that are off, and take a reload, as those do that decide which content loads.</summary>
    private static Row FactsOfConfig(Type type)
    {
        object config = type.ContainsGenericParameters ? null : typeof(ModContent).GetMethod(nameof(ModContent.GetInstance)).MakeGenericMethod(type).Invoke(null, null);
        bool IsOff(MemberInfo member)
        {
            object value = null;
            Quiet.Catch(() => value = member is PropertyInfo { CanWrite: true } property ? property.GetValue(config) : (member as FieldInfo)?.GetValue(config), _ => true);
            return value is false;
        }
        IEnumerable<MemberInfo> members = config == null ? [] : type.GetMembers(BindingFlags.Public | BindingFlags.Instance);
        return new() { ["off"] = members.Where(each => each.IsDefined(typeof(ReloadRequiredAttribute)) && IsOff(each)).Select(each => each.Name).ToArray() };
    }

    private static Row FactsOf(ModCommand command) => new()
    {
        ["name"] = command.FullName,
        ["command"] = command.Command,
        ["console"] = command.Type.HasFlag(CommandType.Console),
    };
}
