using System;
using System.Linq;
using Terraria;
using Terraria.ModLoader;
using Terraria.UI;

namespace TmlRun;

// The verb `talk` opens an NPC's chat, clicks a button, buys, and closes the chat again.
partial class Trading
{
    private const int NoShop = 0, OpenShop = 1, ShopLabel = 28;

    /// <summary>Talks to the nearest NPC with an id, and reports what it said, its buttons and any shop that opened.</summary>
    private Reply HandleTalk(Arguments arguments, int npc, string button, int? buy, int count) =>
        ItemTools.WhenIdle(() => Talk(npc, button ?? (buy == null ? null : "first"), buy, count));

    private Reply Talk(int id, string button, int? buy, int count)
    {
        Player player = PlayerWithEmptyCursor();
        NPC npc = NearestTalker(player, id);
        bool inventoryWasOpen = Main.playerInventory;
        Session.Stage.Reseed();
        try
        {
            Main.SetNPCShopIndex(NoShop);
            player.SetTalkNPC(npc.whoAmI);
            string greeting = Main.npcChatText = npc.GetChat();
            string[] labels = ButtonLabels(npc);
            if (button != null)
                Click(npc, button, labels);
            Item[] shop = Main.npcShop == NoShop ? null : Main.instance.shop[Main.npcShop].item;
            return Reply.Ok(new Row
            {
                // Opening a shop clears the text.
                ["text"] = shop == null ? Main.npcChatText : greeting,
                ["buttons"] = labels,
                ["shop"] = shop?.Where(item => !item.IsAir).Select(item => ItemTools.Names(item).With(new Row { ["price"] = PriceOf(player, item) })).ToArray(),
                ["bought"] = buy == null ? 0 : Buy(player, shop, buy.Value, count),
            });
        }
        finally
        {
            player.SetTalkNPC(-1);
            Main.SetNPCShopIndex(NoShop);
            (Main.npcChatText, Main.playerInventory) = ("", inventoryWasOpen);
        }
    }

    /// <summary>Returns the nearest NPC with an id, or refuses if there is none or it can't be talked to.</summary>
    private static NPC NearestTalker(Player player, int id)
    {
        string name = ContentKind.Npcs.NameOf(id);
        NPC npc = EntityInfo.NearestNpc(player, each => EntityInfo.Matches(each, id)) ?? throw new Refusal($"there is no {name} in the world; spawn one first");
        return NPCLoader.CanChat(npc) ?? npc.isLikeATownNPC ? npc : throw new Refusal($"{name} can't be talked to");
    }

    /// <summary>Returns the labels of an NPC's two buttons. Of a vanilla NPC's it knows only the shop's.</summary>
    private static string[] ButtonLabels(NPC npc)
    {
        (string first, string second) = (HasVanillaShop(npc) ? Lang.inter[ShopLabel].Value : "", "");
        NPCLoader.SetChatButtons(ref first, ref second);
        return [first ?? "", second ?? ""];
    }

    private static bool HasVanillaShop(NPC npc) => npc.ModNPC == null && NPCShopDatabase.TryGetNPCShop(NPCShopDatabase.GetShopName(npc.type), out _);

    /// <summary>Clicks the first or second button of the open chat, or refuses if there is no such button.</summary>
    private static void Click(NPC npc, string button, string[] labels)
    {
        bool isFirst = button == "first";
        if (labels[isFirst ? 0 : 1] == "")
        {
            string name = ContentKind.Npcs.NameOf(npc.netID);
            throw new Refusal(npc.ModNPC != null ? $"{name} has no {button} button" : $"{name}'s {button} button opens no shop, and a vanilla NPC's other buttons can't be clicked");
        }
        if (!NPCLoader.PreChatButtonClicked(isFirst))
            return;
        NPCLoader.OnChatButtonClicked(isFirst);
        if (!HasVanillaShop(npc))
            return;
        Main.SetNPCShopIndex(OpenShop);
        Main.instance.shop[OpenShop].SetupShop(NPCShopDatabase.GetShopName(npc.type), npc);
    }

    /// <summary>Returns what the player would pay for a shop's item, with discounts and the NPC's mood.</summary>
    private static long PriceOf(Player player, Item item)
    {
        player.GetItemExpectedPrice(item, out _, out long price);
        return price;
    }

    /// <summary>Right-clicks an item of the open shop up to so many times, and returns how many were bought. It refuses if none was.</summary>
    private static int Buy(Player player, Item[] shop, int item, int count)
    {
        string name = ContentKind.Items.NameOf(item);
        int slot = Array.FindIndex(shop ?? throw new Refusal("that button opened no shop"), each => each.type == item);
        if (slot < 0)
            throw new Refusal($"the shop doesn't sell {name} now; it sells {Words.List(shop.Where(each => !each.IsAir).Select(each => ContentKind.Items.NameOf(each.type)))}");
        bool wasDown = Main.mouseRight;
        int bought = 0;
        try
        {
            for (Main.mouseRight = true; bought < count; bought++)
            {
                // The game counts these up while the button is held, to buy slowly at first and then several at once.
                (Main.stackSplit, Main.superFastStack) = (0, 0);
                ItemSlot.RightClick(shop, ItemSlot.Context.ShopItem, slot);
                if (Main.mouseItem.IsAir)
                    break;
                PutCursorItemAway(player);
            }
        }
        finally
        {
            Main.mouseRight = wasDown;
        }
        return bought > 0 ? bought : throw new Refusal($"{player.name} could not buy {name}, which costs {PriceOf(player, shop[slot])}; it lacks the money, or a mod forbids it");
    }
}
