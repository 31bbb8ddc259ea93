using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.GameInput;

namespace TmlRun;

/// <summary>The verbs that act through the game's own input and item code.</summary>
public sealed class Acting : VerbGroup
{
    private const int LongestLookMs = 250, PatienceTicks = 120, Hotbar = 10, DefaultAimPixels = 80;

    private readonly TmlRunHands hands = new();
    private Session session;

    internal override void Attach(Session session)
    {
        this.session = session;
        session.Mod.AddContent(hands);
        session.Mod.AddContent(new TmlRunControls());
        session.Resetting += hands.Holds.Clear;
        session.Serve("press", "Hold keys down.", Needs.Client, "hold keys ticks", Press);
        session.Serve("use", "Hold a mouse button down with an item in hand.", Needs.Client, "hold item at button ticks", arguments => WhenIdle(() => Use(arguments)));
        session.Serve("interact", "Right-click a tile.", Needs.Client, "hold at", Interact);
        session.Serve("click", "Click a pixel of the window.", Needs.Client, "hold pixel button", Click);
        session.Serve("held", "Wait briefly for held input to run out.", Needs.Client, "hold", Await);
        session.Serve("release", "Let go of held input.", Needs.Client, "hold", Release);
        session.Serve("open", "Right-click an item in the inventory.", Needs.Client, "item", arguments => WhenIdle(() => Handling.Open(arguments)));
        session.Serve("drop", "Throw items from the inventory.", Needs.Client, "item count at", Handling.Drop);
    }

    private Reply Press(Arguments arguments)
    {
        if (arguments.Raw("keys") is not object[] { Length: > 0 } given || !given.All(key => key is string))
            throw arguments.Wrong("keys", "a list of controls or Mod/Keybind");
        Dictionary<string, bool> known = PlayerInput.Triggers.Current.KeyStatus;
        string[] keys = given.Cast<string>().ToArray();
        if (keys.FirstOrDefault(key => !known.ContainsKey(key)) is string unknown)
            throw new Refusal($"unknown key {Words.Quote(unknown)}; the nearest are {Words.Nearest(unknown, known.Keys)}");
        return Begin(arguments, new Hold(keys, Ticks(arguments)));
    }

    private Reply Use(Arguments arguments)
    {
        Player player = Belongings.LivingPlayer();
        Vector2? target = arguments.Has("at") ? CentreOf(Area.ReadTile(arguments, "at")) : null;
        var hold = new Hold([Button(arguments)], Ticks(arguments))
        {
            UsesItem = true,
            Cursor = () => OnScreen(target ?? new Vector2(player.Center.X + player.direction * DefaultAimPixels, player.Center.Y)),
        };
        int slot = arguments.Has("item") ? Handling.SlotsWith(player, arguments)[0] : player.selectedItem;
        if (player.inventory[slot].IsAir)
            throw new Refusal($"{player.name} holds nothing; name an item");
        string name = Catalogue.Items.NameOf(player.inventory[slot].type);
        if (slot < Hotbar)
            player.selectedItem = slot;
        else
            (player.inventory[slot], player.inventory[player.selectedItem]) = (player.HeldItem, player.inventory[slot]);
        return Begin(arguments, hold, () => player.itemAnimation > 0 || player.dead ? null
            : $"the game did not use {name}; it may have no such use, lack mana or ammunition, or be forbidden by a mod");
    }

    private Reply Interact(Arguments arguments)
    {
        (int x, int y) = Area.ReadTile(arguments, "at");
        if (!Belongings.LivingPlayer().IsInTileInteractionRange(x, y, TileReachCheckSettings.Simple))
            throw new Refusal($"{x},{y} is out of the player's reach; teleport nearer");
        if (!Main.tile[x, y].HasTile)
            throw new Refusal($"there is no tile at {x},{y}");
        return Begin(arguments, new Hold([TriggerNames.MouseRight], 1) { Cursor = () => OnScreen(CentreOf((x, y))) });
    }

    private Reply Click(Arguments arguments)
    {
        int[] pixel = arguments.Wholes("pixel", "x", "y");
        (int width, int height) = (PlayerInput.RealScreenWidth, PlayerInput.RealScreenHeight);
        if (!new Area(0, 0, width, height).Holds(pixel))
            throw arguments.Wrong("pixel", $"inside the window, which is {width} by {height}");
        return Begin(arguments, new Hold([Button(arguments)], 1) { Cursor = () => (pixel[0], pixel[1]) });
    }

    /// <summary>Answers once the game has read the input, so that a reply proves that it got there.</summary>
    private Reply Begin(Arguments arguments, Hold hold, Func<string> objection = null)
    {
        long id = arguments.Whole("hold", 0), giveUp = session.Tick + PatienceTicks;
        Belongings.LivingPlayer();
        if (!Main.hasFocus || Main.gamePaused)
            throw new Refusal("the game reads no input while it is paused or its window has no focus");
        session.Stage.Reseed();
        hands.Holds[id] = hold;
        return Reply.Later(() =>
        {
            if (hold.Read == 0 && session.Tick < giveUp && !Main.gamePaused)
                return null;
            if ((hold.Read == 0 ? "the game did not read the input; chat or a text box may be open" : objection?.Invoke()) is not string why)
                return Reply.Ok(new Row());
            hands.Holds.Remove(id);
            throw new Refusal(why);
        });
    }

    private Reply Await(Arguments arguments)
    {
        Hold hold = hands.Holds.GetValueOrDefault(arguments.Whole("hold", 0)) ?? throw arguments.Wrong("hold", "the number of input that is held");
        long deadline = Environment.TickCount64 + LongestLookMs;
        Player player = Main.LocalPlayer;
        // The update in which the keys come up counts too: a click is made of both.
        long? upSince = null;
        return Reply.Later(() =>
        {
            upSince ??= hold.IsDown ? null : session.Tick;
            bool busy = !player.dead && (!(session.Tick > upSince) || (hold.UsesItem && player.itemAnimation > 0));
            return busy && Environment.TickCount64 < deadline ? null : Reply.Ok(new Row { ["busy"] = busy, ["ticks"] = hold.Read });
        });
    }

    private Reply Release(Arguments arguments)
    {
        if (arguments.Has("hold"))
            hands.Holds.Remove(arguments.Whole("hold", 0));
        else
            hands.Holds.Clear();
        return Reply.Ok(new Row());
    }

    /// <summary>The game lets nothing be picked or opened in the middle of a swing.</summary>
    private Reply WhenIdle(Func<Reply> act)
    {
        long giveUp = session.Tick + PatienceTicks;
        return Reply.Later(() => Belongings.LivingPlayer().itemAnimation <= 0 ? act()
            : session.Tick < giveUp && !Main.gamePaused ? null
            : throw new Refusal($"{Main.LocalPlayer.name} is still using an item"));
    }

    private static long Ticks(Arguments arguments) => arguments.Whole("ticks", 1);

    private static string Button(Arguments arguments) =>
        arguments.Has("button") && arguments.Choice("button", "left", "right") == "right" ? TriggerNames.MouseRight : TriggerNames.MouseLeft;

    private static Vector2 CentreOf((int X, int Y) tile) => new(tile.X * 16 + 8, tile.Y * 16 + 8);

    /// <summary>The view is zoomed about the middle of the window.</summary>
    private static (int, int) OnScreen(Vector2 world)
    {
        static int Zoomed(float offset, int size) => (int)(size / 2f + (offset - size / 2f) * Main.GameViewMatrix.Zoom.X);
        return (Zoomed(world.X - Main.screenPosition.X, PlayerInput.RealScreenWidth), Zoomed(world.Y - Main.screenPosition.Y, PlayerInput.RealScreenHeight));
    }
}
