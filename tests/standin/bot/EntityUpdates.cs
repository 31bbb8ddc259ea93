// The stand-in's -build compiles this in place of the responder's Groups/Measuring/RealGame, which needs MonoMod.
using System;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

internal static class EntityUpdates
{
    /// <summary>The stand-in runs these detours only for what is active.</summary>
    public static void Time()
    {
        MonoModHooks.Add(typeof(NPC).GetMethod(nameof(NPC.UpdateNPC)), new Action<Action<NPC, int>, NPC, int>(Measuring.TimeNpc));
        MonoModHooks.Add(typeof(Projectile).GetMethod(nameof(Projectile.Update)), new Action<Action<Projectile, int>, Projectile, int>(Measuring.TimeProjectile));
    }
}
