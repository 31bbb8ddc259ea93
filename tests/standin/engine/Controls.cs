using System;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.GameInput;
using Terraria.ModLoader;

namespace StandIn;

/// <summary>Input, from the devices to the player. No real key is ever down, and the real cursor is in the corner.</summary>
internal static class Controls
{
    private const int WalkSpeed = 3;

    private static bool use, useTile, wasUsing, wasUsingTile;

    /// <summary>The game's DoUpdate_HandleInput. It takes the cursor from its cache afterwards.</summary>
    public static void ReadDevices()
    {
        PlayerInput.Triggers.Reset();
        PlayerInput.Triggers.Update();
        (Main.mouseLeft, Main.mouseRight, PlayerInput.cached) = (false, false, (0, 0));
        Loaded.Systems.ForEach(system => system.PostUpdateInput());
        (Main.mouseX, Main.mouseY) = PlayerInput.cached;
    }

    /// <summary>What a draw leaves behind.</summary>
    public static void EndFrame()
    {
        (Main.mouseLeftRelease, Main.mouseRightRelease) = (!Main.mouseLeft, !Main.mouseRight);
        Main.screenPosition = new Vector2(Main.LocalPlayer.Center.X - PlayerInput.RealScreenWidth / 2, Main.LocalPlayer.Center.Y - PlayerInput.RealScreenHeight / 2);
    }

    public static void Read(Player player)
    {
        (wasUsing, wasUsingTile, use, useTile, player.velocity) = (use, useTile, false, false, Vector2.Zero);
        if (!Main.hasFocus)
            return;
        TriggersSet keys = PlayerInput.Triggers.Current;
        (use, useTile) = (keys.MouseLeft, keys.MouseRight);
        player.velocity.X = (keys.KeyStatus[TriggerNames.Right] ? WalkSpeed : 0) - (keys.KeyStatus[TriggerNames.Left] ? WalkSpeed : 0);
        Array.ForEach(player.ModPlayers, hooks => hooks.ProcessTriggers(keys));
    }

    public static void Act(Player player)
    {
        player.position.X += player.velocity.X;
        player.direction = player.velocity.X == 0 ? player.direction : Math.Sign(player.velocity.X);
        player.itemAnimation = Math.Max(0, player.itemAnimation - 1);
        if (!wasUsingTile)
            player.tileInteractionHappened = useTile && Interact(player);
        bool rightClick = useTile && !wasUsingTile && !player.tileInteractionHappened;
        if (player.itemAnimation > 0)
            return;
        Item item = player.HeldItem;
        player.altFunctionUse = rightClick && item.ModItem?.AltFunctionUse(player) == true ? 2 : 0;
        if (((use && !wasUsing) || player.altFunctionUse == 2) && !item.IsAir && item.useStyle != 0 && item.ModItem?.CanUseItem(player) != false)
            Use(player, item);
    }

    private static bool Interact(Player player)
    {
        (int x, int y) = ((int)Main.MouseWorld.X / 16, (int)Main.MouseWorld.Y / 16);
        return WorldGen.InWorld(x, y) && player.IsInTileInteractionRange(x, y, default)
            && Main.tile[x, y] is { HasTile: true } tile && TileLoader.Find(tile.TileType)?.RightClick(x, y) == true;
    }

    /// <summary>With no physics, a weapon hits the enemy under the cursor at once, however far away that is.</summary>
    private static void HitUnderCursor(Player player, Item item)
    {
        if (Array.Find(Main.npc, npc => npc is { active: true, friendly: false, dontTakeDamage: false } && npc.DistanceSQ(Main.MouseWorld) < 16) is not NPC target)
            return;
        target.TakeHit(player, item, null);
    }

    private static void Use(Player player, Item item)
    {
        player.itemAnimation = item.useAnimation;
        (float x, float y) = (Main.MouseWorld.X - player.Center.X, Main.MouseWorld.Y - player.Center.Y);
        float scale = item.shootSpeed / Math.Max(1, MathF.Sqrt(x * x + y * y));
        if (item.shoot > 0)
            Projectile.NewProjectile(new Terraria.DataStructures.EntitySource_ItemUse(player, item), player.Center, new Vector2(x * scale, y * scale), item.shoot, item.damage, 0);
        if (item.damage > 0)
            HitUnderCursor(player, item);
        if (item.ModItem?.UseItem(player) == true && item.consumable && --item.stack == 0)
            item.TurnToAir();
    }
}
