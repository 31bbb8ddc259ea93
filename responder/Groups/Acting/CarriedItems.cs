using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.UI;

namespace TmlRun;

// These verbs open and drop the items in the player's inventory.
partial class Acting
{
    /// <summary>This many slots come before the one that mirrors the cursor.</summary>
    private const int Slots = 58;

    /// <summary>Returns the inventory slots that hold an item, or refuses if there is none.</summary>
    private static int[] SlotsWith(Player player, int id)
    {
        int[] slots = Enumerable.Range(0, Slots).Where(slot => !player.inventory[slot].IsAir && player.inventory[slot].type == id).ToArray();
        return slots.Length > 0 ? slots : throw new Refusal($"{player.name} carries no {ContentKind.Items.NameOf(id)}; give it first");
    }

    /// <summary>Opens a carried item, once any swing is over.</summary>
    private Reply HandleOpen(Arguments arguments, int item) => ItemTools.WhenIdle(() => OpenItem(item));

    /// <summary>Right-clicks a carried item, and answers with what that drops.</summary>
    private static Reply OpenItem(int item)
    {
        Player player = ItemTools.LivingPlayer();
        int slot = SlotsWith(player, item)[0];
        (bool wasDown, bool wasReleased) = (Main.mouseRight, Main.mouseRightRelease);
        Main.mouseRight = Main.mouseRightRelease = true;
        try
        {
            if (!ItemLoader.CanRightClick(player.inventory[slot]))
                throw new Refusal($"{ContentKind.Items.NameOf(player.inventory[slot].type)} can't be opened");
            List<Row> drops = ItemTools.DropsOf(() => ItemSlot.RightClick(player.inventory, ItemSlot.Context.InventoryItem, slot));
            return Reply.Ok(new Row { ["drops"] = drops });
        }
        finally
        {
            (Main.mouseRight, Main.mouseRightRelease) = (wasDown, wasReleased);
        }
    }

    /// <summary>Throws carried items ahead of the player, or lets them fall at a tile.</summary>
    private static Reply HandleDrop(Arguments arguments, int item, int count, (int X, int Y)? at, int delay)
    {
        Player player = ItemTools.LivingPlayer();
        int[] slots = SlotsWith(player, item);
        int left = count, carried = slots.Sum(slot => player.inventory[slot].stack);
        if (left > carried)
            throw new Refusal($"{player.name} carries only {carried} of that item");
        Responder.Running.Stage.Reseed();
        foreach (int slot in slots.TakeWhile(_ => left > 0))
        {
            Item source = player.inventory[slot], thrown = source.Clone();
            (thrown.stack, thrown.favorited) = (Math.Min(left, source.stack), false);
            left -= thrown.stack;
            if ((source.stack -= thrown.stack) == 0)
                source.TurnToAir();
            if (at is (int x, int y))
                DropAtTile(player, thrown, x, y, delay);
            else
                player.DropSelectedItem(slot, ref thrown);
        }
        return Reply.Ok(new Row());
    }

    private static void DropAtTile(Player player, Item item, int x, int y, int delay)
    {
        int slot = Item.NewItem(player.GetSource_Misc("ThrowItem"), x * 16, y * 16, 16, 16, item, noBroadcast: true);
        (Main.item[slot].velocity, Main.item[slot].noGrabDelay) = (Vector2.Zero, delay);
        if (Main.netMode == NetmodeID.MultiplayerClient)
            NetMessage.SendData(MessageID.SyncItem, number: slot);
    }
}
