using System;
using System.Reflection;
using Terraria;

namespace TmlRun;

/// <summary>From its first update on, the game compiles all of its own methods in the background, which takes every core for seconds.</summary>
/// <remarks>
/// Without that, a method is compiled at its first call, to the same code, and a class is initialized at its first use.
/// The game's QuickLaunch setting does the same, but a server doesn't read it.
/// </remarks>
internal static class Precompilation
{
    /// <summary>Keeps it from starting. A version of the game that starts it in another way is left alone.</summary>
    public static void Cancel()
    {
        if (typeof(Program).GetMethod("StartForceLoad") is not MethodInfo start || typeof(Main).GetEvent("OnEnginePreload") is not EventInfo firstUpdate)
            return;
        firstUpdate.RemoveEventHandler(null, start.CreateDelegate<Action>());
        typeof(Program).GetField("LoadedEverything")?.SetValue(null, true);
    }
}
