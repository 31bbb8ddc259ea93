// Recipes, loot and shops. The only vanilla one is the blue slime's gel.
using System;
using System.Collections.Generic;
using System.Linq;
using StandIn;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.Localization;
using Terraria.ModLoader;

namespace Terraria
{
    public sealed class Condition
    {
        public static readonly Condition Hardmode = new() { Description = new LocalizedText("In Hardmode") };

        public LocalizedText Description { get; private init; }

        public bool IsMet() => Main.hardMode;
    }

    public class Lang
    {
        public static LocalizedText[] inter = [];

        public static string GetBuffName(int id) => Vanilla.DisplayName(BuffID.Search, id);
    }

    public partial class Recipe
    {
        public static int numRecipes;
        public readonly Mod Mod;
        public readonly List<Condition> Conditions = new();
        public Item createItem;
        public List<Item> requiredItem = new();
        public List<int> requiredTile = new();

        internal Recipe(Mod mod) => Mod = mod;

        public bool Disabled => false;

        public Recipe AddIngredient(int itemID, int stack = 1) => After(() => requiredItem.Add(new Item(itemID, stack)));

        public Recipe AddTile(int tileID) => After(() => requiredTile.Add(tileID));

        public Recipe AddCondition(Condition condition) => After(() => Conditions.Add(condition));

        public Recipe Register() => Main.recipe[numRecipes++] = this;

        private Recipe After(Action change)
        {
            change();
            return this;
        }
    }
}

namespace Terraria.GameContent.ItemDropRules
{
    public interface IProvideItemConditionDescription
    {
        string GetConditionDescription();
    }

    public interface IItemDropRuleCondition : IProvideItemConditionDescription;

    public interface IItemDropRule
    {
        void ReportDroprates(List<DropRateInfo> drops, DropRateInfoChainFeed ratesInfo);
    }

    public struct DropRateInfo
    {
        public int itemId, stackMin, stackMax;
        public float dropRate;
        public List<IItemDropRuleCondition> conditions;
    }

    public struct DropRateInfoChainFeed(float droprate)
    {
        public float parentDroprateChance = droprate;
    }

    public class ItemDropRule
    {
        public static IItemDropRule Common(int itemId, int chanceDenominator = 1, int minimumDropped = 1, int maximumDropped = 1) =>
            new CommonRule(itemId, chanceDenominator, minimumDropped, maximumDropped);
    }

    public class ItemDropDatabase
    {
        internal readonly List<(int Npc, int Item, IItemDropRule Rule)> rules = [(NPCID.BlueSlime, 0, ItemDropRule.Common(ItemID.Gel))];

        public List<IItemDropRule> GetRulesForNPCID(int npcNetId, bool includeGlobalDrops = true) =>
            rules.Where(each => each.Item == 0 && (each.Npc == npcNetId || (includeGlobalDrops && each.Npc == 0))).Select(each => each.Rule).ToList();

        public List<IItemDropRule> GetRulesForItemID(int itemID) => rules.Where(each => each.Item == itemID).Select(each => each.Rule).ToList();

        internal IItemDropRule Add(int npc, int item, IItemDropRule rule)
        {
            rules.Add((npc, item, rule));
            return rule;
        }
    }
}

namespace Terraria.ModLoader
{
    public struct NPCLoot(int npcNetId, ItemDropDatabase itemDropDatabase)
    {
        public IItemDropRule Add(IItemDropRule entry) => itemDropDatabase.Add(npcNetId, 0, entry);
    }

    public struct GlobalLoot(ItemDropDatabase itemDropDatabase)
    {
        public IItemDropRule Add(IItemDropRule entry) => itemDropDatabase.Add(0, 0, entry);
    }

    public struct ItemLoot(int itemType, ItemDropDatabase itemDropDatabase)
    {
        public IItemDropRule Add(IItemDropRule entry) => itemDropDatabase.Add(0, itemType, entry);
    }

    public partial class NPCShopDatabase
    {
        internal static readonly List<AbstractNPCShop> shops = new();

        public static IEnumerable<AbstractNPCShop> AllShops => shops;
    }

    public abstract class AbstractNPCShop
    {
        internal AbstractNPCShop(int npcType, string name) => (NpcType, Name) = (npcType, name);

        public interface Entry
        {
            Item Item { get; }
            IEnumerable<Condition> Conditions { get; }
        }

        public int NpcType { get; }
        public string Name { get; }
        public abstract IEnumerable<Entry> ActiveEntries { get; }

        public void Register() => NPCShopDatabase.shops.Add(this);
    }

    public class NPCShop(int npcType, string name = "Shop") : AbstractNPCShop(npcType, name)
    {
        private readonly List<Entry> entries = new();

        public override IEnumerable<Entry> ActiveEntries => entries;

        public NPCShop Add(int item, params Condition[] condition)
        {
            entries.Add(new Offer(new Item(item), condition));
            return this;
        }

        private sealed record Offer(Item Item, IEnumerable<Condition> Conditions) : Entry;
    }
}

namespace StandIn
{
    internal sealed record CommonRule(int Item, int OneIn, int Least, int Most) : IItemDropRule
    {
        public static IEnumerable<(int Item, int Stack)> Roll(List<IItemDropRule> rules) => rules.Cast<CommonRule>()
            .Where(rule => Terraria.Main.rand.Next(rule.OneIn) == 0).Select(rule => (rule.Item, Terraria.Main.rand.Next(rule.Least, rule.Most + 1)));

        public void ReportDroprates(List<DropRateInfo> drops, DropRateInfoChainFeed ratesInfo) =>
            drops.Add(new DropRateInfo { itemId = Item, stackMin = Least, stackMax = Most, dropRate = ratesInfo.parentDroprateChance / OneIn });
    }
}
