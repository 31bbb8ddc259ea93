using System;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.GameContent.UI.Chat;

namespace TmlRun;

/// <summary>Stands in front of the game's chat display, and hears each line on its way there.</summary>
internal sealed class ChatTap : IChatMonitor
{
    private readonly IChatMonitor inner = Main.chatMonitor;
    private Action<string> hear;

    /// <summary>Returns the way to take it out again.</summary>
    public static Action Insert(Action<string> hear)
    {
        var tap = new ChatTap { hear = hear };
        Main.chatMonitor = tap;
        return () =>
        {
            // If another mod still stands in front, the tap has to stay, deaf.
            tap.hear = null;
            if (Main.chatMonitor == tap)
                Main.chatMonitor = tap.inner;
        };
    }

    public void NewText(string newText, byte R = byte.MaxValue, byte G = byte.MaxValue, byte B = byte.MaxValue)
    {
        hear?.Invoke(newText);
        inner.NewText(newText, R, G, B);
    }

    public void NewTextMultiline(string text, bool force = false, Color c = default, int WidthLimit = -1)
    {
        hear?.Invoke(text);
        inner.NewTextMultiline(text, force, c, WidthLimit);
    }

    public void Clear() => inner.Clear();

    public void DrawChat(bool drawingPlayerChat) => inner.DrawChat(drawingPlayerChat);

    public void Offset(int linesOffset) => inner.Offset(linesOffset);

    public void OnResolutionChange() => inner.OnResolutionChange();

    public void ResetOffset() => inner.ResetOffset();

    public void Update() => inner.Update();
}
