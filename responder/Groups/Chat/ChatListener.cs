using System;
using System.Collections.Generic;
using System.Reflection;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.GameContent.UI.Chat;
using Terraria.ModLoader;

namespace TmlRun;

using AddMessage = Action<RemadeChatMonitor, string, Color, int>;
using NewText = Action<object, string, byte, byte, byte>;
using NewTextMultiline = Action<object, string, bool, Color, int>;

/// <summary>
/// This class reports each line on its way to the chat display. It uses detours, which the loader undoes when the mod
/// unloads, and leaves Main.chatMonitor alone, because mods cast that to the game's own class.
/// </summary>
internal sealed class ChatListener(Action<string> hear)
{
    [ThreadStatic]
    private static bool heard;

    private readonly HashSet<Type> tapped = [typeof(RemadeChatMonitor)];

    /// <summary>Starts passing each line that this client shows in chat to a callback.</summary>
    public static void Insert(Session session, Action<string> hear)
    {
        var tap = new ChatListener(hear);
        MonoModHooks.Add(
            typeof(RemadeChatMonitor).GetMethod(nameof(RemadeChatMonitor.AddNewMessage)),
            new Action<AddMessage, RemadeChatMonitor, string, Color, int>(
                (original, self, text, color, width) => tap.Pass(text, () => original(self, text, color, width))));
        session.FrameStarted += () =>
        {
            Type display = Main.chatMonitor.GetType();
            if (tap.tapped.Add(display))
                session.Attach($"hearing chat in {display.Name}", () => tap.ListenToModsDisplay(display));
        };
    }

    /// <summary>Detours a mod's own chat display, so that its lines are reported too.</summary>
    /// <remarks>A mod may put a display of its own in the game's place, and pass nothing on.</remarks>
    private void ListenToModsDisplay(Type display)
    {
        InterfaceMapping map = display.GetInterfaceMap(typeof(IChatMonitor));
        void Detour(string name, Delegate hook)
        {
            MethodInfo method = map.TargetMethods[Array.FindIndex(map.InterfaceMethods, each => each.Name == name)];
            if (method.DeclaringType != typeof(RemadeChatMonitor))
                MonoModHooks.Add(method, hook);
        }
        Detour(nameof(IChatMonitor.NewText), new Action<NewText, object, string, byte, byte, byte>(
            (original, self, text, red, green, blue) => Pass(text, () => original(self, text, red, green, blue))));
        Detour(nameof(IChatMonitor.NewTextMultiline), new Action<NewTextMultiline, object, string, bool, Color, int>(
            (original, self, text, force, color, width) => Pass(text, () => original(self, text, force, color, width))));
    }

    /// <summary>Reports a line and lets it be shown. One that a display passes on to another is reported once.</summary>
    private void Pass(string text, Action show)
    {
        bool outermost = !heard;
        if (outermost)
            hear(text);
        heard = true;
        try
        {
            show();
        }
        finally
        {
            heard = !outermost;
        }
    }
}
