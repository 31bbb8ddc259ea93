using System.Collections;
using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;

namespace TmlRun;

internal static class StateReads
{
    /// <summary>In the order of LiquidID.</summary>
    private static readonly string[] Liquids = ["water", "lava", "honey", "shimmer"];

    private static Player[] Online => Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).ToArray();

    public static Reply World(Session session) => Reply.Ok(new Row
    {
        ["name"] = Main.worldName,
        ["spawn"] = new[] { Main.spawnTileX, Main.spawnTileY },
        ["tick"] = session.Tick,
        ["day"] = Main.dayTime,
        ["time"] = (int)Main.time,
        ["clock"] = session.Stage.ClockRuns,
        ["raining"] = Main.raining,
        ["hardmode"] = Main.hardMode,
        ["blood_moon"] = Main.bloodMoon,
        ["natural_spawns"] = session.SpawnsNaturally,
        ["random_events"] = session.Stage.RandomEvents || !IsQuiet(session),
        ["active_town_npcs"] = session.Stage.ActiveTownNpcs || !IsQuiet(session),
        ["holiday"] = Main.xMas ? "christmas" : Main.halloween ? "halloween" : "none",
    }.With(Optional.BossFlags is IBossFlags bosses ? new Row { ["downed"] = bosses.Downed } : []));

    public static Reply Character(Arguments arguments)
    {
        Player player = arguments.Has("name") ? Named(arguments.Text("name")) : OwnPlayer() ?? throw new Refusal(
            $"a server has no player of its own, and {Online.Length} are online; name one, or ask a client");
        double Damage(DamageClass kind) => Measures.Number(player.GetTotalDamage(kind).Additive * player.GetTotalDamage(kind).Multiplicative);
        // A mod's slot gives the items of this side's own player only.
        ModAccessorySlot[] modSlots = !Main.dedServ && player == Main.LocalPlayer ? Belongings.ModSlots.ToArray() : [];
        string[] slotNames = [.. Belongings.EquipmentSlots, .. modSlots.Select(slot => slot.FullName)];
        var worn = player.armor.Take(Belongings.EquipmentSlots.Length).Concat(modSlots.Select(slot => slot.FunctionalItem));
        return Reply.Ok(Measures.Of(player).With(new Row
        {
            ["name"] = player.name,
            ["tile"] = Area.TileOf(player),
            ["life"] = player.statLife,
            ["life_max"] = player.statLifeMax2,
            ["mana"] = player.statMana,
            ["mana_max"] = player.statManaMax2,
            ["defense"] = (int)player.statDefense,
            ["damage"] = Damage(DamageClass.Generic),
            ["class_damage"] = new Row
            {
                ["melee"] = Damage(DamageClass.Melee),
                ["ranged"] = Damage(DamageClass.Ranged),
                ["magic"] = Damage(DamageClass.Magic),
                ["summon"] = Damage(DamageClass.Summon),
            },
            ["speed"] = Measures.Number(player.moveSpeed),
            ["minions"] = player.numMinions,
            ["minions_max"] = player.maxMinions,
            ["inventory"] = Belongings.Filled(player.inventory, slot => slot),
            ["equipment"] = Belongings.Filled(worn, slot => slotNames[slot]),
            ["buffs"] = player.buffType.Zip(player.buffTime).Where(buff => buff is ( > 0, > 0))
                .Select(buff => ContentReads.BuffNames(buff.First).With(new Row { ["ticks"] = buff.Second })),
        }));
    }

    public static Reply OneTile(Arguments arguments)
    {
        (int x, int y) = Area.ReadTile(arguments, "at");
        return new Area(x, y, 1, 1).WhenLoaded(() => OneTile(x, y));
    }

    private static Reply OneTile(int x, int y)
    {
        Tile tile = Main.tile[x, y];
        return Reply.Ok(new Row
        {
            ["empty"] = !tile.HasTile,
            ["id"] = tile.HasTile ? (int)tile.TileType : -1,
            ["name"] = tile.HasTile ? Catalogue.Tiles.NameOf(tile.TileType) : "",
            ["liquid"] = tile.LiquidAmount == 0 ? "none" : Liquids[tile.LiquidType],
            ["liquid_amount"] = (int)tile.LiquidAmount,
            ["entity"] = TileEntities.At(x, y) is TileEntity entity ? Describe(entity) : null,
        });
    }

    public static Reply Saved(Arguments arguments)
    {
        string name = arguments.Text("name");
        ModType[] all = [.. ModContent.GetContent<ModSystem>(), .. ModContent.GetContent<ModPlayer>()];
        var tag = new TagCompound();
        switch (all.FirstOrDefault(each => each.FullName == name))
        {
            case ModSystem system:
                system.SaveWorldData(tag);
                return Reply.Ok(new Row { ["owner"] = "server", ["data"] = Plain(tag) });
            case ModPlayer template:
                OwnPlayer()?.GetModPlayer(template).SaveData(tag);
                return Reply.Ok(new Row { ["owner"] = "client", ["data"] = OwnPlayer() == null ? null : Plain(tag) });
            default:
                throw new Refusal($"unknown ModPlayer or ModSystem {Words.Quote(name)}; the nearest are {Words.Nearest(name, all.Select(each => each.FullName))}");
        }
    }

    public static Reply Chests(Arguments arguments)
    {
        int? id = arguments.Has("item") ? Catalogue.Items.Read(arguments, "item") : null;
        var chests = Main.chest.Where(chest => chest != null && (id == null || chest.item.Any(item => item is { IsAir: false } && item.type == id)));
        var rows = chests.Select(chest => new Row { ["tile"] = new[] { chest.x, chest.y }, ["items"] = Belongings.Filled(chest.item, slot => slot) });
        return Reply.Ok(new Row { ["rows"] = rows });
    }

    private static bool IsQuiet(Session session) => session.Manager != null && session.Serves("QuietStage");

    private static Player OwnPlayer() => !Main.dedServ ? Main.LocalPlayer : Online is [Player only] ? only : null;

    private static Player Named(string name) => Online.FirstOrDefault(player => player.name == name) ?? throw new Refusal(
        $"there is no player {Words.Quote(name)}; " + (Online.Length == 0 ? "nobody is online" : $"online are {Words.List(Online.Select(player => player.name))}"));

    private static Row Describe(TileEntity entity)
    {
        var tag = new TagCompound();
        entity.SaveData(tag);
        return new Row
        {
            ["name"] = (entity as ModTileEntity)?.FullName ?? entity.GetType().Name,
            ["tile"] = new int[] { entity.Position.X, entity.Position.Y },
            ["data"] = Plain(tag),
        };
    }

    private static object Plain(object value) => value switch
    {
        TagCompound tag => tag.Aggregate(new Row(), (row, entry) => row.With(new Row { [entry.Key] = Plain(entry.Value) })),
        IList items => items.Cast<object>().Select(Plain).ToArray(),
        float number => Measures.Number(number),
        _ => Row.Freeze(value),
    };
}
