using System;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;

namespace TmlRun;

internal static class PlayerChanges
{
    /// <summary>The slots before those for coins and ammunition.</summary>
    private const int MainSlots = 50;

    public static Reply Give(Arguments arguments)
    {
        Item gift = Belongings.Make(arguments);
        int id = gift.type, asked = Mutations.Count(arguments, mostInJson: 9_999), left = asked;
        Player player = Belongings.LivingPlayer();
        Item[] inventory = player.inventory;
        // Stacks that are there fill up first. The game syncs changed slots by itself.
        int[] slots = arguments.Has("slot") ? [Vacate(inventory, arguments, gift, asked)] : Enumerable.Range(0, MainSlots)
            .Where(slot => inventory[slot].IsAir || (inventory[slot].type == id && inventory[slot].prefix == gift.prefix))
            .OrderBy(slot => inventory[slot].IsAir).ToArray();
        foreach (int slot in slots.TakeWhile(_ => left > 0))
        {
            if (inventory[slot].IsAir)
                (inventory[slot] = gift.Clone()).stack = 0;
            int added = Math.Clamp(inventory[slot].maxStack - inventory[slot].stack, 0, left);
            inventory[slot].stack += added;
            left -= added;
        }
        return Reply.Ok(
            $"gave {asked - left} of item id={id} to {player.name}",
            new Row { ["asked"] = asked, ["given"] = asked - left, ["id"] = id });
    }

    public static Reply Teleport(Arguments arguments)
    {
        int[] tile = arguments.Is("to", "spawn") ? [Main.spawnTileX, Main.spawnTileY]
            : arguments.Raw("to") is object[] ? arguments.Wholes("to", "x", "y")
            : throw arguments.Wrong("to", "\"spawn\" or [x, y]");
        if (!WorldGen.InWorld(tile[0], tile[1]))
            throw arguments.Wrong("to", $"inside the world, which is {Main.maxTilesX} by {Main.maxTilesY} tiles");
        Player player = Belongings.LivingPlayer();
        Stage.Move(player, new Vector2(tile[0] * 16 + 8 - player.width / 2f, tile[1] * 16 - player.height));
        return Reply.Ok($"moved {player.name} to tile {tile[0]},{tile[1]}", new Row { ["tile"] = tile });
    }

    /// <summary>What was in the slot moves to a free one.</summary>
    private static int Vacate(Item[] inventory, Arguments arguments, Item gift, int count)
    {
        int slot = (int)arguments.Whole("slot", 0, MainSlots - 1);
        if (count > gift.maxStack)
            throw arguments.Wrong("count", $"{gift.maxStack} at most, which is all that one slot holds");
        int free = inventory[slot].IsAir ? slot : Array.FindIndex(inventory, 0, MainSlots, item => item.IsAir);
        if (free < 0)
            throw new Refusal($"the inventory is full, so what is in slot {slot} has nowhere to go");
        (inventory[slot], inventory[free]) = (inventory[free], inventory[slot]);
        return slot;
    }
}
