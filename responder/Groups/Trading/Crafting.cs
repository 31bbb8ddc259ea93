using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This group has the verbs that craft, talk and buy. The game does those in its interface, so they make the same calls.</summary>
public sealed partial class Trading : VerbGroup
{
    private const int MaxRecipesInRefusal = 3;

    /// <summary>Crafts an item up to so many times, by the first of its recipes that the game offers where the player stands, or for free.</summary>
    private Reply HandleCraft(Arguments arguments, int item, int count, int? recipe, bool free)
    {
        Player player = PlayerWithEmptyCursor();
        Recipe[] recipes = Main.recipe.Take(Recipe.numRecipes).Where(each => !each.Disabled && each.createItem.type == item).ToArray();
        if (recipes.Length == 0)
            throw new Refusal($"no recipe makes {ContentKind.Items.NameOf(item)}");
        if (recipe != null)
            recipes = recipe < recipes.Length ? [recipes[recipe.Value]] : throw arguments.Wrong("recipe", $"from 0 to {recipes.Length - 1}");
        Session.Stage.Reseed();
        var crafted = new List<Row>();
        while (crafted.Count < count && (free ? Supplied(player, recipes[0]) : OfferedRecipe(player, recipes)) is Recipe chosen)
        {
            Main.CraftItem(chosen);
            crafted.Add(ItemTools.Describe(Main.mouseItem));
            PutCursorItemAway(player);
        }
        return crafted.Count > 0 ? Reply.Ok(new Row { ["crafted"] = crafted }) : throw new Refusal(WhyNotOffered(player, recipes));
    }

    /// <summary>Returns the first of some recipes that the crafting menu would show now, or null.</summary>
    private static Recipe OfferedRecipe(Player player, Recipe[] recipes)
    {
        player.AdjTiles();
        Recipe.FindRecipes();
        return Main.availableRecipe.Take(Main.numAvailableRecipes).Select(index => Main.recipe[index]).FirstOrDefault(recipes.Contains);
    }

    /// <summary>Gives the player a recipe's ingredients. Its conditions are asked, as the menu would, and not heeded.</summary>
    private static Recipe Supplied(Player player, Recipe recipe)
    {
        foreach (Item wanted in recipe.requiredItem.Where(each => !each.IsAir))
            if (!player.GetItem(player.whoAmI, new Item(wanted.type, wanted.stack), GetItemSettings.InventoryUIToInventorySettings).IsAir)
                throw new Refusal($"{player.name} has no room for the ingredients");
        OfferedRecipe(player, [recipe]);
        recipe.Conditions.ForEach(condition => condition.IsMet());
        return recipe;
    }

    /// <summary>Says what the player lacks for each of an item's first recipes.</summary>
    private static string WhyNotOffered(Player player, Recipe[] recipes) =>
        $"{player.name} can't craft {ContentKind.Items.NameOf(recipes[0].createItem.type)}: it needs {string.Join("; or ", recipes.Take(MaxRecipesInRefusal).Select(recipe => Lacking(player, recipe)))}";

    /// <summary>Lists the ingredients, stations and conditions of a recipe that the player lacks.</summary>
    private static string Lacking(Player player, Recipe recipe)
    {
        int Carried(Item wanted) => player.inventory
            .Where(each => !each.IsAir && (each.type == wanted.type || recipe.AcceptedByItemGroups(each.type, wanted.type))).Sum(each => each.stack);
        string[] lacking =
        [
            .. recipe.requiredItem.Where(each => Carried(each) < each.stack).Select(each => $"{each.stack} {ContentKind.Items.NameOf(each.type)} (it carries {Carried(each)})"),
            .. recipe.requiredTile.Where(tile => tile >= 0 && !player.adjTile[tile]).Select(tile => $"{ContentKind.Tiles.NameOf(tile)} nearby"),
            .. recipe.Conditions.Where(condition => !condition.IsMet()).Select(condition => Words.Quote(condition.Description.Value)),
        ];
        return lacking.Length > 0 ? Words.List(lacking) : "something that its recipe doesn't list";
    }

    /// <summary>Returns the living player, or refuses if its cursor holds an item, since what is crafted or bought goes there.</summary>
    private static Player PlayerWithEmptyCursor() =>
        Main.mouseItem.IsAir ? ItemTools.LivingPlayer() : throw new Refusal("the cursor holds an item; put that away first");

    /// <summary>Moves the cursor's item into the inventory, and drops what doesn't fit.</summary>
    private static void PutCursorItemAway(Player player)
    {
        (Item item, Main.mouseItem) = (Main.mouseItem, new Item());
        Item rest = player.GetItem(player.whoAmI, item, GetItemSettings.InventoryUIToInventorySettings);
        if (!rest.IsAir)
            player.QuickSpawnItem(player.GetSource_Misc(Hooks.Staged), rest, rest.stack);
    }
}
