using System;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;

namespace TmlRun;

internal static class PlayerChanges
{
    /// <summary>The slots before those for coins and ammunition.</summary>
    private const int MainSlots = 50;

    public static Reply Give(Arguments arguments)
    {
        int id = Catalogue.Items.Read(arguments, "item");
        int asked = Mutations.Count(arguments, mostInJson: 9_999);
        Player player = Main.LocalPlayer;
        int left = asked;
        // Stacks that are there fill up first. The game syncs changed slots by itself.
        foreach (Item item in player.inventory.Take(MainSlots).Where(each => each.IsAir || each.type == id).OrderBy(each => each.IsAir))
        {
            if (left == 0)
                break;
            if (item.IsAir)
            {
                item.SetDefaults(id);
                item.stack = 0;
            }
            // The game turns an unused id into nothing.
            int added = item.type == id ? Math.Clamp(item.maxStack - item.stack, 0, left) : 0;
            item.stack += added;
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
        Player player = Main.LocalPlayer;
        var corner = new Vector2(tile[0] * 16 + 8 - player.width / 2f, tile[1] * 16 - player.height);
        player.Teleport(corner);
        player.velocity = Vector2.Zero;
        if (Main.netMode == NetmodeID.MultiplayerClient)
            NetMessage.SendData(MessageID.TeleportEntity, -1, -1, null, 0, player.whoAmI, corner.X, corner.Y);
        return Reply.Ok($"moved {player.name} to tile {tile[0]},{tile[1]}", new Row { ["tile"] = tile });
    }
}
