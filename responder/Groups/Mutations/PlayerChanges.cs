using System;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;

namespace TmlRun;

// These verbs change this side's own player.
partial class Mutations
{
    /// <summary>This many slots come before those for coins and ammunition.</summary>
    private const int MainSlots = 50;

    /// <summary>Puts as many items into the inventory as fit, or into one slot of it.</summary>
    private static Reply HandleGive(Arguments arguments, int item, int count, int? prefix, int? slot)
    {
        Item gift = ItemTools.Make(item, prefix);
        int left = count;
        Player player = ItemTools.LivingPlayer();
        Item[] inventory = player.inventory;
        // Stacks that are there fill up first. The game syncs changed slots by itself.
        int[] targets = slot != null ? [EmptySlotFor(inventory, slot.Value, arguments, gift, count)] : Enumerable.Range(0, MainSlots)
            .Where(index => inventory[index].IsAir || (inventory[index].type == item && inventory[index].prefix == gift.prefix))
            .OrderBy(index => inventory[index].IsAir).ToArray();
        foreach (int index in targets.TakeWhile(_ => left > 0))
        {
            if (inventory[index].IsAir)
                (inventory[index] = gift.Clone()).stack = 0;
            int added = Math.Clamp(inventory[index].maxStack - inventory[index].stack, 0, left);
            inventory[index].stack += added;
            left -= added;
        }
        return Reply.Ok(
            $"gave {count - left} of item id={item} to {player.name}",
            new Row { ["asked"] = count, ["given"] = count - left, ["id"] = item });
    }

    /// <summary>Moves the player's feet to a tile or, if that is null, to the world's spawn.</summary>
    private static Reply HandleTeleport(Arguments arguments, (int X, int Y)? to)
    {
        (int x, int y) = to ?? (Main.spawnTileX, Main.spawnTileY);
        Player player = ItemTools.LivingPlayer();
        Stage.Move(player, new Vector2(x * 16 + 8 - player.width / 2f, y * 16 - player.height));
        return Reply.Ok($"moved {player.name} to tile {x},{y}", new Row { ["tile"] = new[] { x, y } });
    }

    /// <summary>Moves what is in a slot to a free one, and returns the slot. It refuses a gift that one slot can't hold.</summary>
    private static int EmptySlotFor(Item[] inventory, int slot, Arguments arguments, Item gift, int count)
    {
        if (count > gift.maxStack)
            throw arguments.Wrong("count", $"{gift.maxStack} at most, which is all that one slot holds");
        int free = inventory[slot].IsAir ? slot : Array.FindIndex(inventory, 0, MainSlots, item => item.IsAir);
        if (free < 0)
            throw new Refusal($"the inventory is full, so what is in slot {slot} has nowhere to go");
        (inventory[slot], inventory[free]) = (inventory[free], inventory[slot]);
        return slot;
    }
}
