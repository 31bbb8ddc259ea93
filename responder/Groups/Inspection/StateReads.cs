using System;
using System.Collections;
using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;

namespace TmlRun;

// These verbs read the state of the world and its players.
partial class Inspection
{
    private const int BiomeScanTicks = 16;
    private const string Zone = "Zone";

    /// <summary>These are the liquids' names, in the order of LiquidID.</summary>
    private static readonly string[] Liquids = ["water", "lava", "honey", "shimmer"];

    private static Player[] Online => Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).ToArray();

    /// <summary>Reports the world's clock, weather and progress.</summary>
    private Reply HandleWorld(Arguments arguments) => Reply.Ok(new Row
    {
        ["name"] = Main.worldName,
        ["spawn"] = new[] { Main.spawnTileX, Main.spawnTileY },
        ["width"] = Main.maxTilesX,
        ["height"] = Main.maxTilesY,
        ["evil"] = WorldGen.crimson ? "crimson" : "corruption",
        ["tick"] = Session.Tick,
        ["day"] = Main.dayTime,
        ["time"] = (int)Main.time,
        ["clock"] = Session.Stage.ClockRuns,
        ["raining"] = Main.raining,
        ["hardmode"] = Main.hardMode,
        ["blood_moon"] = Main.bloodMoon,
        ["natural_spawns"] = Session.SpawnsNaturally,
        ["random_events"] = Session.Stage.RandomEvents || !IsQuiet,
        ["active_town_npcs"] = Session.Stage.ActiveTownNpcs || !IsQuiet,
        ["holiday"] = Main.xMas ? "christmas" : Main.halloween ? "halloween" : "none",
    }.With(OptionalGroups.BossFlags is IBossFlags bosses ? new Row { ["downed"] = bosses.Downed } : []));

    /// <summary>Reports the stats and belongings of a player by name, or else of this side's own or a server's only one.</summary>
    private static Reply HandlePlayer(Arguments arguments, string name, string damageClass, string[] fields)
    {
        DamageClass asked = damageClass == null ? DamageClass.Generic : DamageClasses.Named(damageClass);
        Player player = name != null ? PlayerNamed(name) : DefaultPlayer() ?? throw new Refusal(
            $"a server has no player of its own, and {Online.Length} are online; name one, or ask a client");
        double Damage(DamageClass kind) => RowNumbers.Number(player.GetTotalDamage(kind).Additive * player.GetTotalDamage(kind).Multiplicative);
        // A mod's slot gives the items of the local player only.
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        ModAccessorySlot[] modSlots = player == OwnPlayer.Current ? ItemTools.ModSlots.ToArray() : [];
        string[] slotNames = [.. ItemTools.EquipmentSlots, .. modSlots.Select(slot => slot.FullName)];
        var worn = player.armor.Take(ItemTools.EquipmentSlots.Length).Concat(modSlots.Select(slot => slot.FunctionalItem));
        return Reply.Ok(RowNumbers.Of(player).With(new Row
        {
            ["name"] = player.name,
            ["tile"] = Area.TileOf(player),
            ["life"] = player.statLife,
            ["life_max"] = player.statLifeMax2,
            ["mana"] = player.statMana,
            ["mana_max"] = player.statManaMax2,
            ["defense"] = (int)player.statDefense,
            ["damage"] = Damage(asked),
            ["crit"] = RowNumbers.Number(player.GetTotalCritChance(asked)),
            ["attack_speed"] = RowNumbers.Number(player.GetTotalAttackSpeed(asked)),
            ["armor_penetration"] = RowNumbers.Number(player.GetTotalArmorPenetration(asked)),
            ["endurance"] = RowNumbers.Number(player.endurance),
            ["life_regen"] = player.lifeRegen,
            ["mana_regen"] = player.manaRegen,
            ["class_damage"] = new Row
            {
                ["melee"] = Damage(DamageClass.Melee),
                ["ranged"] = Damage(DamageClass.Ranged),
                ["magic"] = Damage(DamageClass.Magic),
                ["summon"] = Damage(DamageClass.Summon),
            },
            ["speed"] = RowNumbers.Number(player.moveSpeed),
            ["minions"] = player.numMinions,
            ["minions_max"] = player.maxMinions,
            ["inventory"] = ItemTools.DescribeSlots(player.inventory, slot => slot),
            ["equipment"] = ItemTools.DescribeSlots(worn, slot => slotNames[slot]),
            ["buffs"] = player.buffType.Zip(player.buffTime).Where(buff => buff is ( > 0, > 0))
                .Select(buff => BuffNames(buff.First).With(new Row { ["ticks"] = buff.Second })),
        }).With(GameFields.Of(player, fields)));
    }

    /// <summary>Lists the biomes that this side's own player is in, once the game has looked at the tiles around it again.</summary>
    private Reply HandleBiomes(Arguments arguments)
    {
        // In lock-step a read takes no time, and the sender waits for the scan.
        long scanned = Session.Tick + (Session.IsLockStep ? 0 : BiomeScanTicks);
        return Reply.Later(() => Session.Tick < scanned && !Main.gamePaused ? null : DescribeBiomes(Main.LocalPlayer));
    }

    /// <summary>Answers with the biomes that a player is in, and all that exist. Each vanilla one is a property of Player, such as ZoneSnow.</summary>
    private static Reply DescribeBiomes(Player player)
    {
        (string Name, bool IsIn)[] biomes =
        [
            .. typeof(Player).GetProperties().Where(each => each.Name.StartsWith(Zone, StringComparison.Ordinal) && each.PropertyType == typeof(bool))
                .Select(each => (each.Name[Zone.Length..], (bool)each.GetValue(player))),
            .. ModContent.GetContent<ModBiome>().Select(biome => (biome.FullName, player.InModBiome(biome))),
        ];
        return Reply.Ok(new Row { ["names"] = biomes.Where(each => each.IsIn).Select(each => each.Name), ["known"] = biomes.Select(each => each.Name) });
    }

    /// <summary>Reports one tile, once this side has been sent it.</summary>
    private static Reply HandleTile(Arguments arguments, (int X, int Y) at, string[] fields) => new Area(at.X, at.Y, 1, 1).WhenLoaded(() => DescribeTile(at.X, at.Y, fields));

    private static Reply DescribeTile(int x, int y, string[] fields)
    {
        Tile tile = Main.tile[x, y];
        return Reply.Ok(new Row
        {
            ["empty"] = !tile.HasTile,
            ["id"] = tile.HasTile ? (int)tile.TileType : -1,
            ["name"] = tile.HasTile ? ContentKind.Tiles.NameOf(tile.TileType) : "",
            ["wall"] = tile.WallType == 0 ? "" : ContentKind.Walls.NameOf(tile.WallType),
            ["liquid"] = tile.LiquidAmount == 0 ? "none" : Liquids[tile.LiquidType],
            ["liquid_amount"] = (int)tile.LiquidAmount,
            ["entity"] = TileEntities.At(x, y) is TileEntity entity ? Describe(entity) : null,
        }.With(GameFields.Of(tile, fields)));
    }

    /// <summary>Reports the data that a ModSystem or ModPlayer would save now.</summary>
    private static Reply HandleSaved(Arguments arguments, string name)
    {
        ModType[] all = [.. ModContent.GetContent<ModSystem>(), .. ModContent.GetContent<ModPlayer>()];
        var tag = new TagCompound();
        switch (all.FirstOrDefault(each => each.FullName == name))
        {
            case ModSystem system:
                system.SaveWorldData(tag);
                return Reply.Ok(new Row { ["owner"] = "server", ["data"] = ToPlainData(tag) });
            case ModPlayer template:
                using (OwnPlayer.AsLocal())
                    DefaultPlayer()?.GetModPlayer(template).SaveData(tag);
                return Reply.Ok(new Row { ["owner"] = "client", ["data"] = DefaultPlayer() == null ? null : ToPlainData(tag) });
            default:
                throw new Refusal($"unknown ModPlayer or ModSystem {Words.Quote(name)}; the nearest are {Words.Nearest(name, all.Select(each => each.FullName))}");
        }
    }

    /// <summary>Lists the chests and their contents, optionally only those that hold an item.</summary>
    private static Reply HandleChests(Arguments arguments, int? item)
    {
        var chests = Main.chest.Where(chest => chest != null && (item == null || chest.item.Any(each => each is { IsAir: false } && each.type == item)));
        var rows = chests.Select(chest => new Row { ["tile"] = new[] { chest.x, chest.y }, ["items"] = ItemTools.DescribeSlots(chest.item, slot => slot) });
        return Reply.Ok(new Row { ["rows"] = rows });
    }

    /// <summary>Tells whether the responder is holding back random events and town NPCs.</summary>
    private bool IsQuiet => Session.Manager != null && Session.Serves("QuietStage");

    /// <summary>Returns this side's own player or a server's only one, or else null.</summary>
    private static Player DefaultPlayer() => OwnPlayer.Current ?? (Online is [Player only] ? only : null);

    /// <summary>Returns the online player with that name, or refuses.</summary>
    private static Player PlayerNamed(string name) => Online.FirstOrDefault(player => player.name == name) ?? throw new Refusal(
        $"there is no player {Words.Quote(name)}; " + (Online.Length == 0 ? "nobody is online" : $"online are {Words.List(Online.Select(player => player.name))}"));

    /// <summary>Returns a tile entity's name, place and the data that it would save.</summary>
    private static Row Describe(TileEntity entity)
    {
        var tag = new TagCompound();
        entity.SaveData(tag);
        return new Row
        {
            ["name"] = (entity as ModTileEntity)?.FullName ?? entity.GetType().Name,
            ["tile"] = new int[] { entity.Position.X, entity.Position.Y },
            ["data"] = ToPlainData(tag),
            ["handle"] = EntityHandles.Of(entity),
        };
    }

    /// <summary>Converts saved data to the values that a row can hold.</summary>
    private static object ToPlainData(object value) => value switch
    {
        TagCompound tag => tag.Aggregate(new Row(), (row, entry) => row.With(new Row { [entry.Key] = ToPlainData(entry.Value) })),
        IList items => items.Cast<object>().Select(ToPlainData).ToArray(),
        float number => RowNumbers.Number(number),
        _ => Row.Freeze(value),
    };
}
