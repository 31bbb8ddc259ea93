using System;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The game's hooks that every responder needs.</summary>
internal static class Hooks
{
    /// <summary>The context of whatever a responder spawns.</summary>
    public const string Staged = "tmlrun";

    public static void Attach(Session session)
    {
        session.Mod.AddContent(new TmlRunNpcHooks());
        session.Events.Watch("player_joined", "player_left", "day", "night");
    }
}

[Autoload(false)]
internal sealed class TmlRunNpcHooks : GlobalNPC
{
    private static readonly bool[] staged = new bool[Main.maxNPCs + 1];

    private static bool Managing => Responder.Running?.Manager != null;

    public override void OnSpawn(NPC npc, IEntitySource source)
    {
        // The segments of a staged worm are staged too.
        if ((uint)npc.whoAmI < staged.Length)
            staged[npc.whoAmI] = source?.Context == Hooks.Staged || (source is EntitySource_Parent { Entity: NPC parent } && IsStaged(parent));
    }

    // A boss leaves through this same check, so with a player in the world it is left to the game.
    public override bool CheckActive(NPC npc) =>
        !Managing || !IsStaged(npc) || (npc.boss && Array.Exists(Main.player, static player => player is { active: true }));

    public override void EditSpawnRate(Player player, ref int spawnRate, ref int maxSpawns)
    {
        if (Responder.Running is { SpawnsNaturally: false })
            maxSpawns = 0;
    }

    private static bool IsStaged(NPC npc) => (uint)npc.whoAmI < staged.Length && staged[npc.whoAmI];
}
