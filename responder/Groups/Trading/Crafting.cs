using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This group has the verbs that craft, talk and buy. The game does those in its interface, so they make the same calls.</summary>
public sealed partial class Trading : VerbGroup
{
    private const int MaxRecipesInRefusal = 3;

    /// <summary>Crafts an item up to so many times, by the first recipe that the game offers where the player stands.</summary>
    private Reply HandleCraft(Arguments arguments, int item, int count)
    {
        Player player = PlayerWithEmptyCursor();
        Session.Stage.Reseed();
        var crafted = new List<Row>();
        while (crafted.Count < count && OfferedRecipe(player, item) is Recipe recipe)
        {
            Main.CraftItem(recipe);
            crafted.Add(ItemTools.Describe(Main.mouseItem));
            PutCursorItemAway(player);
        }
        return crafted.Count > 0 ? Reply.Ok(new Row { ["crafted"] = crafted }) : throw new Refusal(WhyNotOffered(player, item));
    }

    /// <summary>Returns the first recipe for an item that the crafting menu would show now, or null.</summary>
    private static Recipe OfferedRecipe(Player player, int item)
    {
        player.AdjTiles();
        Recipe.FindRecipes();
        return Main.availableRecipe.Take(Main.numAvailableRecipes).Select(index => Main.recipe[index]).FirstOrDefault(recipe => recipe.createItem.type == item);
    }

    /// <summary>Says what the player lacks for each of an item's first recipes.</summary>
    private static string WhyNotOffered(Player player, int item)
    {
        string name = ContentKind.Items.NameOf(item);
        Recipe[] recipes = Main.recipe.Take(Recipe.numRecipes).Where(recipe => !recipe.Disabled && recipe.createItem.type == item).ToArray();
        if (recipes.Length == 0)
            return $"no recipe makes {name}";
        return $"{player.name} can't craft {name}: it needs {string.Join("; or ", recipes.Take(MaxRecipesInRefusal).Select(recipe => Lacking(player, recipe)))}";
    }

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
