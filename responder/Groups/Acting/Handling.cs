using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.UI;

namespace TmlRun;

/// <summary>What a player does with items in the inventory.</summary>
internal static class Handling
{
    /// <summary>The slots before the one that mirrors the cursor.</summary>
    private const int Slots = 58;

    private const int ThrownGrabDelay = 100;

    public static int[] SlotsWith(Player player, Arguments arguments)
    {
        int id = Catalogue.Items.Read(arguments, "item");
        int[] slots = Enumerable.Range(0, Slots).Where(slot => !player.inventory[slot].IsAir && player.inventory[slot].type == id).ToArray();
        return slots.Length > 0 ? slots : throw new Refusal($"{player.name} carries no {Catalogue.Items.NameOf(id)}; give it first");
    }

    public static Reply Open(Arguments arguments)
    {
        Player player = Belongings.LivingPlayer();
        int slot = SlotsWith(player, arguments)[0];
        (bool wasDown, bool wasReleased) = (Main.mouseRight, Main.mouseRightRelease);
        Main.mouseRight = Main.mouseRightRelease = true;
        try
        {
            if (!ItemLoader.CanRightClick(player.inventory[slot]))
                throw new Refusal($"{Catalogue.Items.NameOf(player.inventory[slot].type)} can't be opened");
            List<Row> drops = Belongings.DropsOf(() => ItemSlot.RightClick(player.inventory, ItemSlot.Context.InventoryItem, slot));
            return Reply.Ok(new Row { ["drops"] = drops });
        }
        finally
        {
            (Main.mouseRight, Main.mouseRightRelease) = (wasDown, wasReleased);
        }
    }

    public static Reply Drop(Arguments arguments)
    {
        Player player = Belongings.LivingPlayer();
        int[] slots = SlotsWith(player, arguments);
        int left = (int)arguments.Whole("count", 1, 9_999), carried = slots.Sum(slot => player.inventory[slot].stack);
        (int X, int Y)? at = arguments.Has("at") ? Area.ReadTile(arguments, "at") : null;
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
                Lay(player, thrown, x, y);
            else
                player.DropSelectedItem(slot, ref thrown);
        }
        return Reply.Ok(new Row());
    }

    private static void Lay(Player player, Item item, int x, int y)
    {
        int slot = Item.NewItem(player.GetSource_Misc("ThrowItem"), x * 16, y * 16, 16, 16, item, noBroadcast: true);
        (Main.item[slot].velocity, Main.item[slot].noGrabDelay) = (Vector2.Zero, ThrownGrabDelay);
        if (Main.netMode == NetmodeID.MultiplayerClient)
            NetMessage.SendData(MessageID.SyncItem, number: slot);
    }
}
