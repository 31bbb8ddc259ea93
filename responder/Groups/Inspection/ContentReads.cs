using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

// These verbs read the game's content, as it is after every mod has changed it.
partial class Inspection
{
    /// <summary>Lists the recipes that make an item, or all recipes.</summary>
    private static Reply HandleCrafting(Arguments arguments, int? item)
    {
        var recipes = Main.recipe.Take(Recipe.numRecipes).Where(recipe => !recipe.Disabled && (item == null || recipe.createItem.type == item));
        return ReplyWithRows(recipes.Select(recipe => ItemTools.Describe(recipe.createItem).With(new Row
        {
            ["ingredients"] = recipe.requiredItem.Where(each => !each.IsAir).Select(ItemTools.Describe),
            ["stations"] = recipe.requiredTile.Where(tile => tile >= 0).Select(ContentKind.Tiles.NameOf),
            ["conditions"] = recipe.Conditions.Select(condition => condition.Description.Value),
            ["mod"] = recipe.Mod?.Name ?? "Terraria",
        })));
    }

    /// <summary>Lists the drop rules of an NPC or of a bag (<c>item</c>), or those that give one item (<c>drops</c>).</summary>
    private static Reply HandleLoot(Arguments arguments, int? npc, int? item, int? drops)
    {
        if ((npc ?? item ?? drops) == null)
            throw new Refusal("loot needs one of the fields npc, item and drops");
        bool everywhere = (npc ?? item) == null;
        var ofNpcs = ContentKind.Npcs.Ids.Where(id => everywhere || id == npc)
            .SelectMany(id => DropRateRows(Main.ItemDropsDB.GetRulesForNPCID(id), drops, ContentKind.Npcs.NameOf(id), ""));
        var ofBags = ContentKind.Items.Ids.Where(id => everywhere || id == item)
            .SelectMany(id => DropRateRows(Main.ItemDropsDB.GetRulesForItemID(id), drops, "", ContentKind.Items.NameOf(id)));
        return ReplyWithRows(ofNpcs.Concat(ofBags));
    }

    /// <summary>Lists what shops sell, optionally only one NPC's or one item.</summary>
    private static Reply HandleShop(Arguments arguments, int? npc, int? item)
    {
        return ReplyWithRows(
            from shop in NPCShopDatabase.AllShops
            where npc == null || shop.NpcType == npc
            from entry in shop.ActiveEntries
            where !entry.Item.IsAir && (item == null || entry.Item.type == item)
            select ItemTools.Names(entry.Item).With(new Row
            {
                ["price"] = entry.Item.shopCustomPrice ?? entry.Item.value,
                ["npc"] = ContentKind.Npcs.NameOf(shop.NpcType),
                ["shop"] = shop.Name,
                ["conditions"] = entry.Conditions.Select(condition => condition.Description.Value),
            }));
    }

    /// <summary>Reports the names and default stats of some content.</summary>
    private static Reply HandleInfo(Arguments arguments, string kind, int content, string[] fields)
    {
        Row WithFields<T>(T sample, Func<T, Row> defaults) => defaults(sample).With(GameFields.Of(sample, fields));
        Row facts = kind switch
        {
            "item" => WithFields(ContentSamples.ItemsByType[content], DefaultsOf),
            "npc" => WithFields(ContentSamples.NpcsByNetId[content], DefaultsOf),
            "projectile" => WithFields(ContentSamples.ProjectilesByType[content], DefaultsOf),
            _ when fields != null => throw new Refusal("fields can be named for an item, an NPC or a projectile"),
            "buff" => BuffNames(content).With(new Row { ["debuff"] = Main.debuff[content] }),
            _ => new Row { ["solid"] = Main.tileSolid[content] },
        };
        return Reply.Ok(new Row { ["id"] = content, ["name"] = ContentKind.Named(kind).NameOf(content) }.With(facts));
    }

    /// <summary>Returns a buff's id, name and display name.</summary>
    private static Row BuffNames(int id) => new() { ["id"] = id, ["name"] = ContentKind.Buffs.NameOf(id), ["display_name"] = Lang.GetBuffName(id) };

    private static Row DefaultsOf(Item item) => new()
    {
        ["display_name"] = item.Name,
        ["damage"] = item.damage,
        ["defense"] = item.defense,
        ["use_time"] = item.useTime,
        ["value"] = item.value,
        ["rarity"] = item.rare,
        ["max_stack"] = item.maxStack,
        ["accessory"] = item.accessory,
        ["consumable"] = item.consumable,
    };

    private static Row DefaultsOf(NPC npc) => new()
    {
        ["display_name"] = npc.TypeName,
        ["life_max"] = npc.lifeMax,
        ["damage"] = npc.damage,
        ["defense"] = npc.defense,
        ["boss"] = npc.boss,
        ["town"] = npc.townNPC,
    };

    private static Row DefaultsOf(Projectile projectile) =>
        new() { ["display_name"] = projectile.Name, ["friendly"] = projectile.friendly, ["hostile"] = projectile.hostile };

    /// <summary>Returns a row for each item that some drop rules can give, or only for one item.</summary>
    private static IEnumerable<Row> DropRateRows(List<IItemDropRule> rules, int? only, string npc, string bag)
    {
        var rates = new List<DropRateInfo>();
        rules.ForEach(rule => rule.ReportDroprates(rates, new DropRateInfoChainFeed(1f)));
        return rates.Where(rate => only == null || rate.itemId == only).Select(rate => ItemTools.Names(ContentSamples.ItemsByType[rate.itemId]).With(new Row
        {
            ["chance"] = RowNumbers.Number(rate.dropRate),
            ["min"] = rate.stackMin,
            ["max"] = rate.stackMax,
            ["conditions"] = (rate.conditions ?? []).Select(condition => condition.GetConditionDescription() ?? condition.GetType().Name),
            ["npc"] = npc,
            ["bag"] = bag,
        }));
    }

    private static Reply ReplyWithRows(IEnumerable<Row> rows) => Reply.Ok(new Row { ["rows"] = rows });
}
