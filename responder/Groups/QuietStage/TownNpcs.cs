using System;
using System.Runtime.CompilerServices;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// The town NPCs that came with the world stand still, attack nothing and are not hurt. Their AI still
/// runs, and so do other mods' hooks. A town NPC that is spawned later is left alone.
/// </summary>
[Autoload(false)]
internal sealed class TmlRunQuietTownNpcs : GlobalNPC
{
    private const int Standing = 0, StandingTicks = 300, FullBreath = 200;

    /// <summary>This slot of <c>NPC.immune</c> is for harm that no player does, such as lava.</summary>
    private const int TheWorld = 255;

    private static readonly ConditionalWeakTable<NPC, object> newcomers = new();

    public override void OnSpawn(NPC npc, IEntitySource source)
    {
        if (!Main.gameMenu && source?.Context != Hooks.Restored)
            newcomers.AddOrUpdate(npc, null);
    }

    public override bool PreAI(NPC npc)
    {
        if (!IsQuiet(npc))
            return true;
        if (npc.aiStyle == NPCAIStyleID.Passive)
            (npc.ai[0], npc.ai[1]) = (Standing, StandingTicks);
        // It counts down once between the AI and the collisions.
        npc.immune[TheWorld] = Math.Max(npc.immune[TheWorld], 2);
        npc.breath = FullBreath;
        return true;
    }

    // A town NPC sees danger only in what can hit it, so this also keeps it from attacking.
    public override bool CanHitNPC(NPC npc, NPC target) => !IsQuiet(target);

    public override bool? CanBeHitByProjectile(NPC npc, Projectile projectile) => projectile.hostile && IsQuiet(npc) ? false : null;

    /// <summary>Tells whether an NPC is a town NPC that came with the world, and must be kept still and unhurt.</summary>
    private static bool IsQuiet(NPC npc) =>
        npc.townNPC && Session.OwnsWorld && Responder.Running is { Stage.ActiveTownNpcs: false } && !newcomers.TryGetValue(npc, out _);
}
