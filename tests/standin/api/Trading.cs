// Crafting, an NPC's chat and buying. Money is copper coins only, and no vanilla NPC has a shop.
using System;
using System.Linq;
using Terraria.ID;
using Terraria.ModLoader;

namespace Terraria
{
    public struct GetItemSettings
    {
        public static GetItemSettings InventoryUIToInventorySettings;
    }

    public partial class Main
    {
        public static int[] availableRecipe = [];
        public static int numAvailableRecipes, stackSplit, superFastStack;
        public static string npcChatText = "";
        public Chest[] shop = [new(), new()];

        public static int npcShop { get; set; }

        public static void SetNPCShopIndex(int index) => npcShop = index;

        /// <summary>As in the game, it checks nothing, and the result goes to the cursor.</summary>
        public static void CraftItem(Recipe r)
        {
            r.requiredItem.ForEach(each => LocalPlayer.Take(each.type, each.stack));
            mouseItem = r.createItem.Clone();
        }
    }

    public partial class Recipe
    {
        /// <summary>As in the game, it goes by the stations that AdjTiles last found.</summary>
        public static void FindRecipes(bool canDelayCheck = false)
        {
            Main.availableRecipe = Enumerable.Range(0, numRecipes).Where(index => Main.recipe[index].IsOffered(Main.LocalPlayer)).ToArray();
            Main.numAvailableRecipes = Main.availableRecipe.Length;
        }

        public bool AcceptedByItemGroups(int invType, int reqType) => false;

        private bool IsOffered(Player player) =>
            requiredItem.All(each => player.Count(each.type) >= each.stack) && requiredTile.All(tile => player.adjTile[tile]) && Conditions.All(each => each.IsMet());
    }

    public partial class Player
    {
        public bool[] adjTile { get; set; } = new bool[1_000];
        public NPC TalkNPC { get; private set; }

        public void AdjTiles()
        {
            Array.Clear(adjTile);
            for (int x = (int)Bottom.X / 16 - 4; x <= (int)Bottom.X / 16 + 4; x++)
                for (int y = (int)Bottom.Y / 16 - 3; y < (int)Bottom.Y / 16 + 3; y++)
                    adjTile[Main.tile[x, y].TileType] |= Main.tile[x, y].HasTile;
        }

        public void SetTalkNPC(int npcIndex, bool fromNet = false) => TalkNPC = Main.npc.ElementAtOrDefault(npcIndex);

        public void GetItemExpectedPrice(Item item, out long calcForSelling, out long calcForBuying) => calcForSelling = calcForBuying = item.value;

        /// <summary>It returns what didn't fit.</summary>
        public Item GetItem(int plr, Item newItem, GetItemSettings settings)
        {
            int into = Array.FindIndex(inventory, 0, 50, each => each.type == newItem.type && each.stack + newItem.stack <= each.maxStack);
            if (into >= 0)
                inventory[into].stack += newItem.stack;
            else if ((into = Array.FindIndex(inventory, 0, 50, each => each.IsAir)) >= 0)
                inventory[into] = newItem.Clone();
            return into < 0 ? newItem : new Item();
        }

        internal int Count(int type) => inventory.Where(each => each.type == type).Sum(each => each.stack);

        internal void Take(int type, int count)
        {
            foreach (Item item in inventory.Where(each => each.type == type))
            {
                int taken = Math.Min(count, item.stack);
                count -= taken;
                if ((item.stack -= taken) == 0)
                    item.TurnToAir();
            }
        }

        internal void Buy(Item offer)
        {
            if (Count(ItemID.CopperCoin) < offer.value)
                return;
            Take(ItemID.CopperCoin, offer.value);
            Main.mouseItem = new Item(offer.type);
        }
    }

    public partial class NPC
    {
        public bool isLikeATownNPC => townNPC;

        public string GetChat() => ModNPC?.GetChat() ?? "Hello.";
    }

    public partial class Chest
    {
        public void SetupShop(string shopName, NPC npc) => item = NPCShopDatabase.TryGetNPCShop(shopName, out AbstractNPCShop shop)
            ? shop.ActiveEntries.Where(entry => entry.Conditions.All(each => each.IsMet())).Select(entry => entry.Item.Clone()).ToArray()
            : [];
    }
}

namespace Terraria.ModLoader
{
    public partial class NPCShopDatabase
    {
        public static string GetShopName(int npcType, string shopName = "Shop") => $"{npcType}/{shopName}";

        public static bool TryGetNPCShop(string fullName, out AbstractNPCShop shop) =>
            (shop = shops.Find(each => GetShopName(each.NpcType, each.Name) == fullName)) != null;
    }

    public static partial class NPCLoader
    {
        public static bool? CanChat(NPC npc) => npc.ModNPC?.CanChat();

        public static void SetChatButtons(ref string button, ref string button2) => Main.LocalPlayer.TalkNPC.ModNPC?.SetChatButtons(ref button, ref button2);

        public static bool PreChatButtonClicked(bool firstButton) => true;

        public static void OnChatButtonClicked(bool firstButton)
        {
            (NPC npc, string shopName) = (Main.LocalPlayer.TalkNPC, null);
            npc.ModNPC?.OnChatButtonClicked(firstButton, ref shopName);
            if (shopName == null)
                return;
            (Main.playerInventory, Main.npcChatText, Main.npcShop) = (true, "", 1);
            Main.instance.shop[1].SetupShop(NPCShopDatabase.GetShopName(npc.type, shopName), npc);
        }
    }
}
