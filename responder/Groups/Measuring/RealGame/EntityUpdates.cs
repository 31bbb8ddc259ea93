using System;
using System.Diagnostics;
using System.Linq;
using Mono.Cecil.Cil;
using MonoMod.Cil;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class has the game's loops over NPCs and projectiles time each one that is active.</summary>
/// <remarks>Detours would run for all 1,200 slots, and add half to an empty tick. So the two calls are replaced.</remarks>
[StackTraceHidden]
internal static class EntityUpdates
{
    private static readonly Action<NPC, int> NpcUpdate = RunNpc;
    private static readonly Action<Projectile, int> ProjectileUpdate = RunProjectile;

    public static void Time() => MonoModHooks.Modify(Measuring.MethodOfMain("DoUpdateInWorld"), code =>
    {
        ReplaceCalls(code, typeof(NPC), nameof(NPC.UpdateNPC), new Action<NPC, int>(UpdateNpc));
        ReplaceCalls(code, typeof(Projectile), nameof(Projectile.Update), new Action<Projectile, int>(UpdateProjectile));
    });

    public static void UpdateNpc(NPC npc, int slot)
    {
        if (npc.active)
            Measuring.TimeNpc(NpcUpdate, npc, slot);
        else
            npc.UpdateNPC(slot);
    }

    public static void UpdateProjectile(Projectile projectile, int slot)
    {
        if (projectile.active)
            Measuring.TimeProjectile(ProjectileUpdate, projectile, slot);
        else
            projectile.Update(slot);
    }

    // A lambda would not be hidden from stack traces.
    private static void RunNpc(NPC npc, int slot) => npc.UpdateNPC(slot);

    private static void RunProjectile(Projectile projectile, int slot) => projectile.Update(slot);

    private static void ReplaceCalls(ILContext code, Type type, string name, Delegate replacement)
    {
        Instruction[] calls = code.Instrs.Where(each => each.MatchCallOrCallvirt(type, name)).ToArray();
        if (calls.Length == 0)
            throw new MissingMethodException($"the game's update doesn't call {type.Name}.{name}");
        foreach (Instruction call in calls)
            (call.OpCode, call.Operand) = (OpCodes.Call, code.Import(replacement.Method));
    }
}
