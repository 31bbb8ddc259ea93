using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The content as it is after every mod has had its say.</summary>
internal static class ContentReads
{
    public static Reply Crafting(Arguments arguments)
    {
        int? item = Optional(Catalogue.Items, arguments, "item");
        var recipes = Main.recipe.Take(Recipe.numRecipes).Where(recipe => !recipe.Disabled && (item == null || recipe.createItem.type == item));
        return Rows(recipes.Select(recipe => Belongings.Describe(recipe.createItem).With(new Row
        {
            ["ingredients"] = recipe.requiredItem.Where(each => !each.IsAir).Select(Belongings.Describe),
            ["stations"] = recipe.requiredTile.Where(tile => tile >= 0).Select(Catalogue.Tiles.NameOf),
            ["conditions"] = recipe.Conditions.Select(condition => condition.Description.Value),
            ["mod"] = recipe.Mod?.Name ?? "Terraria",
        })));
    }

    public static Reply Loot(Arguments arguments)
    {
        (int? npc, int? bag, int? drops) = (Optional(Catalogue.Npcs, arguments, "npc"), Optional(Catalogue.Items, arguments, "item"), Optional(Catalogue.Items, arguments, "drops"));
        if ((npc ?? bag ?? drops) == null)
            throw new Refusal("loot needs one of the fields npc, item and drops");
        bool everywhere = (npc ?? bag) == null;
        var ofNpcs = Catalogue.Npcs.Ids.Where(id => everywhere || id == npc)
            .SelectMany(id => Rates(Main.ItemDropsDB.GetRulesForNPCID(id), drops, Catalogue.Npcs.NameOf(id), ""));
        var ofBags = Catalogue.Items.Ids.Where(id => everywhere || id == bag)
            .SelectMany(id => Rates(Main.ItemDropsDB.GetRulesForItemID(id), drops, "", Catalogue.Items.NameOf(id)));
        return Rows(ofNpcs.Concat(ofBags));
    }

    public static Reply Shop(Arguments arguments)
    {
        (int? npc, int? item) = (Optional(Catalogue.Npcs, arguments, "npc"), Optional(Catalogue.Items, arguments, "item"));
        return Rows(
            from shop in NPCShopDatabase.AllShops
            where npc == null || shop.NpcType == npc
            from entry in shop.ActiveEntries
            where !entry.Item.IsAir && (item == null || entry.Item.type == item)
            select Belongings.Names(entry.Item).With(new Row
            {
                ["price"] = entry.Item.shopCustomPrice ?? entry.Item.value,
                ["npc"] = Catalogue.Npcs.NameOf(shop.NpcType),
                ["shop"] = shop.Name,
                ["conditions"] = entry.Conditions.Select(condition => condition.Description.Value),
            }));
    }

    public static Reply Info(Arguments arguments)
    {
        Catalogue kind = Catalogue.Choose(arguments, Catalogue.Items, Catalogue.Npcs, Catalogue.Projectiles, Catalogue.Buffs, Catalogue.Tiles);
        int id = kind.Read(arguments, "content");
        Row facts = kind.Kind switch
        {
            "item" => Of(ContentSamples.ItemsByType[id]),
            "npc" => Of(ContentSamples.NpcsByNetId[id]),
            "projectile" => Of(ContentSamples.ProjectilesByType[id]),
            "buff" => BuffNames(id).With(new Row { ["debuff"] = Main.debuff[id] }),
            _ => new Row { ["solid"] = Main.tileSolid[id] },
        };
        return Reply.Ok(new Row { ["id"] = id, ["name"] = kind.NameOf(id) }.With(facts));
    }

    public static Row BuffNames(int id) => new() { ["id"] = id, ["name"] = Catalogue.Buffs.NameOf(id), ["display_name"] = Lang.GetBuffName(id) };

    private static Row Of(Item item) => new()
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

    private static Row Of(NPC npc) => new()
    {
        ["display_name"] = npc.TypeName,
        ["life_max"] = npc.lifeMax,
        ["damage"] = npc.damage,
        ["defense"] = npc.defense,
        ["boss"] = npc.boss,
        ["town"] = npc.townNPC,
    };

    private static Row Of(Projectile projectile) =>
        new() { ["display_name"] = projectile.Name, ["friendly"] = projectile.friendly, ["hostile"] = projectile.hostile };

    private static IEnumerable<Row> Rates(List<IItemDropRule> rules, int? only, string npc, string bag)
    {
        var rates = new List<DropRateInfo>();
        rules.ForEach(rule => rule.ReportDroprates(rates, new DropRateInfoChainFeed(1f)));
        return rates.Where(rate => only == null || rate.itemId == only).Select(rate => Belongings.Names(ContentSamples.ItemsByType[rate.itemId]).With(new Row
        {
            ["chance"] = Measures.Number(rate.dropRate),
            ["min"] = rate.stackMin,
            ["max"] = rate.stackMax,
            ["conditions"] = (rate.conditions ?? []).Select(condition => condition.GetConditionDescription() ?? condition.GetType().Name),
            ["npc"] = npc,
            ["bag"] = bag,
        }));
    }

    private static int? Optional(Catalogue kind, Arguments arguments, string field) => arguments.Has(field) ? kind.Read(arguments, field) : null;

    private static Reply Rows(IEnumerable<Row> rows) => Reply.Ok(new Row { ["rows"] = rows });
}
