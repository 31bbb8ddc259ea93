using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.GameInput;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>A hold is some keys that are down for some ticks, and where the cursor is meanwhile.</summary>
internal sealed class Hold(string[] keys, long ticks)
{
    private bool isJudged;
    private string failure;

    public string[] Keys => keys;

    /// <summary>This gives the pixel of the window to point at. It is null if the cursor is left alone.</summary>
    public Func<(int X, int Y)> Cursor { get; init; }

    public bool UsesItem { get; init; }

    /// <summary>Tells whether it still has an effect while the full-screen map is open.</summary>
    public bool IsForInterface { get; init; }

    /// <summary>This picks the target, and the updates in which the keys are down. It is null unless the hold is a fight's.</summary>
    public Fight Fight { get; init; }

    /// <summary>This says why the update that has just read the keys did nothing with them, or returns null.</summary>
    public Func<string> WhyNoEffect { get; init; }

    /// <summary>Tells whether the cursor has been in place for an update.</summary>
    /// <remarks>The interface learns what is under the cursor only in a draw, so the keys wait an update.</remarks>
    public bool Hovered { get; set; }

    /// <summary>Tells whether its keys went down in the current update.</summary>
    public bool Sent { get; set; }

    /// <summary>This counts the updates in which the player's controls were taken from it.</summary>
    public long Read { get; set; }

    /// <summary>This is the tick at which its keys were first seen to have come up.</summary>
    public long? UpSince { get; set; }

    public bool IsDown => Read < ticks && failure == null;

    /// <summary>Says why the first update that read the keys did nothing with them, or returns null. The first answer is kept.</summary>
    public string Judge()
    {
        if (!isJudged)
            (isJudged, failure) = (true, WhyNoEffect?.Invoke());
        return failure;
    }
}

/// <summary>This hook adds held keys to what the game has just read from the real devices.</summary>
[Autoload(false)]
internal sealed class TmlRunHeldInput : ModSystem
{
    public Dictionary<long, Hold> Holds { get; } = new();

    public override void PostUpdateInput()
    {
        if (Holds.Count > 0)
            Responder.Running?.Guard("holding input", _ => Press());
    }

    // A client may run more updates before the verb looks again.
    public override void PostUpdatePlayers()
    {
        foreach (Hold hold in Holds.Values)
            if (hold.Read > 0)
                hold.Judge();
    }

    /// <summary>Puts the held keys down, and the cursor where the newest hold wants it.</summary>
    private void Press()
    {
        if (Main.gameMenu)
            Holds.Clear();
        foreach (Hold hold in Holds.Values)
        {
            hold.Sent = hold.Hovered && hold.IsDown && hold.Fight?.Advance() != false;
            hold.Hovered = true;
            foreach (string key in hold.Keys.Where(_ => hold.Sent))
                PlayerInput.Triggers.Current.KeyStatus[key] = true;
        }
        // This works out again what was just pressed and released. It is slow, and changes nothing while the same keys stay down.
        TriggersPack keys = PlayerInput.Triggers;
        if (keys.JustPressed.KeyStatus.ContainsValue(true) || keys.JustReleased.KeyStatus.ContainsValue(true) || !keys.Current.KeyStatus.Values.SequenceEqual(keys.Old.KeyStatus.Values))
            keys.Update();
        (Main.mouseLeft, Main.mouseRight) = (PlayerInput.Triggers.Current.MouseLeft, PlayerInput.Triggers.Current.MouseRight);
        if (Holds.OrderBy(each => each.Key).Select(each => each.Value.Cursor).LastOrDefault(cursor => cursor != null) is not { } newest)
            return;
        (Main.mouseX, Main.mouseY) = (PlayerInput.MouseX, PlayerInput.MouseY) = newest();
        PlayerInput.CacheMousePositionForZoom();
    }
}

/// <summary>These hooks count the updates in which held keys reached the player, and its hits in a fight.</summary>
/// <remarks>The game calls ProcessTriggers only when it gives the input to the player: not in chat, nor unfocused while alive.</remarks>
[Autoload(false)]
internal sealed class TmlRunControls : ModPlayer
{
    public override void ProcessTriggers(TriggersSet triggersSet)
    {
        foreach (Hold hold in ModContent.GetInstance<TmlRunHeldInput>().Holds.Values)
        {
            if (hold.Sent)
                hold.Read++;
            hold.Sent = false;
        }
    }

    public override void OnHitNPC(NPC target, NPC.HitInfo hit, int damageDone)
    {
        foreach (Hold hold in ModContent.GetInstance<TmlRunHeldInput>().Holds.Values)
            if (hold.Fight != null && Player == OwnPlayer.Current)
                hold.Fight.CountHit(target);
    }
}
