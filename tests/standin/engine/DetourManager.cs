using System;

namespace MonoMod.RuntimeDetour;

/// <summary>MonoMod tells of each detour through this class, which the responder finds by name.</summary>
internal static class DetourManager
{
    public static event Action<object> DetourApplied;

    internal static void RaiseApplied(object detour) => DetourApplied?.Invoke(detour);
}
