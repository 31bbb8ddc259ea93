using System;
using System.Reflection;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group keeps a managed game from doing things by itself, until <c>set_world</c> asks for them.</summary>
internal sealed class QuietStage : VerbGroup
{
    /// <summary>Detours a static method of Main, by its name.</summary>
    /// <remarks>The loader undoes a detour when the mod unloads.</remarks>
    public static void Detour(string method, Delegate hook) => MonoModHooks.Add(
        typeof(Main).GetMethod(method, BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic) ?? throw new MissingMethodException(nameof(Main), method),
        hook);

    internal override void Attach(Session session)
    {
        if (session.Manager == null)
            return;
        session.Mod.AddContent(new TmlRunQuietTownNpcs());
        session.Mod.AddContent(new TmlRunWorldUpdate());
        session.Mod.AddContent(new TmlRunPlants());
        session.Attach("ignoring the date's holidays", () => Holidays.Attach(session));
        session.Attach("stopping random events", RandomEvents.Attach);
    }
}
