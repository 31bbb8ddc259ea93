using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.GameInput;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group has the verbs that act through the game's own input and item code.</summary>
public sealed partial class Acting : VerbGroup
{
    private const int LongestWaitMs = 250, TimeoutTicks = 120, Hotbar = 10, DefaultAimPixels = 80;

    /// <summary>The player doesn't get these keys while the full-screen map is open.</summary>
    private static readonly string[] KeysLostToMap =
        ["Up", "Down", "Left", "Right", "Jump", "MouseLeft", "MouseRight", "Throw", "Grapple", "SmartSelect", "SmartCursor", "QuickMount"];

    private readonly TmlRunHeldInput heldInput = new();

    internal override void Attach(Session session)
    {
        session.Mod.AddContent(heldInput);
        session.Mod.AddContent(new TmlRunControls());
        session.Mod.AddContent(new TmlRunFoeEnds());
        session.Mod.AddContent(new TmlRunFoeUpdates());
        session.Resetting += heldInput.Holds.Clear;
        session.Resetting += () => TmlRunFoeUpdates.Watch = null;
        OwnPlayer.BotReadsInput += heldInput.PostUpdateInput;
    }

    /// <summary>Holds controls or mods' keybinds down for some ticks.</summary>
    private Reply HandlePress(Arguments arguments, long hold, string[] keys, long ticks)
    {
        if (keys.Length == 0)
            throw arguments.Wrong("keys", "a list of controls or Mod/Keybind");
        Dictionary<string, bool> known = PlayerInput.Triggers.Current.KeyStatus;
        if (keys.FirstOrDefault(key => !known.ContainsKey(key)) is string unknown)
            throw new Refusal($"unknown key {Words.Quote(unknown)}; the nearest are {Words.Nearest(unknown, known.Keys)}");
        return StartHolding(hold, new Hold(keys, ticks) { IsForInterface = !keys.Intersect(KeysLostToMap).Any() });
    }

    /// <summary>Uses an item with the mouse, once any earlier swing is over.</summary>
    private Reply HandleUse(Arguments arguments, long hold, int? item, (int X, int Y)? at, string button, long ticks) =>
        ItemTools.WhenIdle(() => UseItem(hold, item, at, button, ticks));

    /// <summary>Puts an item in the player's hand and holds a mouse button down, or refuses if the game doesn't use it.</summary>
    private Reply UseItem(long id, int? item, (int X, int Y)? at, string button, long ticks)
    {
        Player player = ItemTools.LivingPlayer();
        Vector2? target = at == null ? null : Area.CentreOf(at.Value);
        return StartHolding(id, new Hold([TriggerOf(button)], ticks)
        {
            UsesItem = true,
            Cursor = () => OnScreen(target ?? AheadOf(player)),
            WhyNoEffect = TakeInHand(player, item),
        });
    }

    /// <summary>Attacks the NPCs in some slots or with an id, or any enemy, until it is released. It starts once any earlier swing is over.</summary>
    private Reply HandleFight(Arguments arguments, long hold, int? npc, double[] slots, int? item, string button) => ItemTools.WhenIdle(() =>
    {
        Player player = ItemTools.LivingPlayer();
        Foes foes = npc == null && slots == null ? null : new Foes(npc, slots == null ? null : Main.npc.Where((_, slot) => slots.Contains(slot)).ToArray());
        foes?.AddNew();
        var fight = new Fight(player, foes);
        if (!fight.HasFoe)
            throw new Refusal($"there is no {(npc == null ? "enemy" : ContentKind.Npcs.NameOf(npc.Value))} in the world; spawn one first");
        return StartHolding(hold, new Hold([TriggerOf(button)], long.MaxValue)
        {
            Fight = fight,
            Cursor = () => OnScreen(fight.Target?.Center ?? AheadOf(player)),
            WhyNoEffect = TakeInHand(player, item),
        });
    });

    /// <summary>Starts to follow a fight's foes if any are named, and reports what has become of them.</summary>
    private static Reply HandleFoes(Arguments arguments, int? npc, string[] handles)
    {
        static Reply Follow(Foes foes) => Reply.Ok((TmlRunFoeUpdates.Watch = new FoeWatch(foes)).Describe());
        return handles != null ? ChosenNpcs.RunOnHandles(handles, chosen => Follow(new Foes(null, chosen)))
            : npc != null ? Follow(new Foes(npc, null))
            : Reply.Ok((TmlRunFoeUpdates.Watch ?? throw new Refusal("no foes are being followed; name some")).Describe());
    }

    /// <summary>Selects a carried item, or keeps the one in hand, and returns the check that says why a click did not use it.</summary>
    private static Func<string> TakeInHand(Player player, int? item)
    {
        int slot = item == null ? player.selectedItem : SlotsWith(player, item.Value)[0];
        if (player.inventory[slot].IsAir)
            throw new Refusal($"{player.name} holds nothing; name an item");
        string name = ContentKind.Items.NameOf(player.inventory[slot].type);
        if (slot < Hotbar)
            player.selectedItem = slot;
        else
            (player.inventory[slot], player.inventory[player.selectedItem]) = (player.HeldItem, player.inventory[slot]);
        // Reeling in a line starts no swing.
        bool IsFishing() => Main.projectile.Any(each => each.active && each.bobber && each.owner == player.whoAmI && each.ai[0] == 0);
        bool wasFishing = IsFishing();
        return () => player.itemAnimation > 0 || player.dead || (wasFishing && !IsFishing()) ? null
            : $"the game did not use {name}; it may have no such use, lack mana or ammunition, or be forbidden by a mod";
    }

    /// <summary>Right-clicks a tile within the player's reach.</summary>
    private Reply HandleInteract(Arguments arguments, long hold, (int X, int Y) at)
    {
        (int x, int y) = at;
        Player player = ItemTools.LivingPlayer();
        if (!player.IsInTileInteractionRange(x, y, TileReachCheckSettings.Simple))
            throw new Refusal($"{x},{y} is out of the player's reach; teleport nearer");
        if (!Main.tile[x, y].HasTile)
            throw new Refusal($"there is no tile at {x},{y}");
        string tile = ContentKind.Tiles.NameOf(Main.tile[x, y].TileType);
        return StartHolding(hold, new Hold([TriggerNames.MouseRight], 1)
        {
            Cursor = () => OnScreen(Area.CentreOf(at)),
            WhyNoEffect = () => player.tileInteractionHappened || AnyGlobalTileTakesClicks() ? null
                : $"the game reports that a right click on {tile} did nothing; a mod's RightClick must return true when it acts",
        });
    }

    /// <summary>Tells whether a mod overrides GlobalTile.RightClick, which has no way to report that it acted.</summary>
    private static bool AnyGlobalTileTakesClicks() => ModContent.GetContent<GlobalTile>()
        .Any(hooks => hooks.GetType().GetMethod("RightClick", [typeof(int), typeof(int), typeof(int)]) is { } hook && hook.DeclaringType != typeof(GlobalTile));

    /// <summary>Clicks a pixel of the window.</summary>
    private Reply HandleClick(Arguments arguments, long hold, int[] pixel, string button)
    {
        (int width, int height) = (PlayerInput.RealScreenWidth, PlayerInput.RealScreenHeight);
        if (!new Area(0, 0, width, height).Contains(pixel))
            throw arguments.Wrong("pixel", $"inside the window, which is {width} by {height}");
        return StartHolding(hold, new Hold([TriggerOf(button)], 1) { Cursor = () => (pixel[0], pixel[1]), IsForInterface = true });
    }

    /// <summary>Holds input down under an id, and answers once the game has read it, so that the reply proves that it got there.</summary>
    private Reply StartHolding(long id, Hold hold)
    {
        long giveUp = Session.Tick + TimeoutTicks;
        ItemTools.LivingPlayer();
        if (!Main.hasFocus || Main.gamePaused)
            throw new Refusal("the game reads no input while it is paused or its window has no focus");
        if (Main.mapFullscreen && !hold.IsForInterface)
            throw new Refusal("the full-screen map is open, and the player takes no input meanwhile; press Inventory to close it");
        Session.Stage.Reseed();
        heldInput.Holds[id] = hold;
        return Reply.Later(() =>
        {
            if (hold.Read == 0 && Session.Tick < giveUp && !Main.gamePaused)
                return null;
            if ((hold.Read == 0 ? "the game did not read the input; chat or a text box may be open" : hold.Judge()) is not string why)
                return Reply.Ok(new Row());
            heldInput.Holds.Remove(id);
            throw new Refusal(why);
        });
    }

    /// <summary>Answers once held input has run out and the swing is over, or after a short wait. For a fight it answers at once.</summary>
    private Reply HandleHeld(Arguments arguments, long hold)
    {
        Hold input = heldInput.Holds.GetValueOrDefault(hold) ?? throw arguments.Wrong("hold", "the number of input that is held");
        long deadline = Environment.TickCount64 + LongestWaitMs;
        Player player = Main.LocalPlayer;
        if (input.Fight is Fight fight)
            return Reply.Ok(new Row { ["busy"] = !player.dead && fight.HasFoe, ["ticks"] = input.Read, ["stalled"] = fight.StalledTicks, ["hits"] = fight.Hits });
        // The update in which the keys come up counts too: a click is made of both.
        return Reply.Later(() =>
        {
            input.UpSince ??= input.IsDown ? null : Session.Tick;
            bool busy = !player.dead && (!(Session.Tick > input.UpSince) || (input.UsesItem && player.itemAnimation > 0));
            return busy && Environment.TickCount64 < deadline ? null : Reply.Ok(new Row { ["busy"] = busy, ["ticks"] = input.Read });
        });
    }

    /// <summary>Lets go of one held input, or of all.</summary>
    private Reply HandleRelease(Arguments arguments, long? hold)
    {
        if (hold != null)
            heldInput.Holds.Remove(hold.Value);
        else
            heldInput.Holds.Clear();
        return Reply.Ok(new Row());
    }

    /// <summary>Returns the game's name for the left or right mouse button.</summary>
    private static string TriggerOf(string button) => button == "right" ? TriggerNames.MouseRight : TriggerNames.MouseLeft;

    /// <summary>Returns where the cursor is when nothing is aimed at, in the world's pixels.</summary>
    private static Vector2 AheadOf(Player player) => new(player.Center.X + player.direction * DefaultAimPixels, player.Center.Y);

    /// <summary>Returns the pixel of the window that shows a position in the world.</summary>
    /// <remarks>The view is zoomed about the middle of the window.</remarks>
    private static (int, int) OnScreen(Vector2 world)
    {
        static int Zoomed(float offset, int size) => (int)(size / 2f + (offset - size / 2f) * Main.GameViewMatrix.Zoom.X);
        return (Zoomed(world.X - Main.screenPosition.X, PlayerInput.RealScreenWidth), Zoomed(world.Y - Main.screenPosition.Y, PlayerInput.RealScreenHeight));
    }
}
