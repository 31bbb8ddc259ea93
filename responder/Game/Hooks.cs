using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The game's hooks that every responder needs.</summary>
internal static class Hooks
{
    /// <summary>The context of whatever a responder spawns.</summary>
    public const string Staged = "tmlrun";

    /// <summary>The context of an NPC that was there at launch, when a reset brings it back.</summary>
    public const string Restored = "tmlrun reset";

    public static void Attach(Session session)
    {
        session.Mod.AddContent(new TmlRunNpcHooks());
        session.Mod.AddContent(new TmlRunNpcUpdates());
        session.Events.Watch("player_joined", "player_left", "day", "night");
    }
}

[Autoload(false)]
internal sealed class TmlRunNpcHooks : GlobalNPC
{
    public override void OnSpawn(NPC npc, IEntitySource source) =>
        Responder.Running?.Stage.Npcs.Spawned(npc, (source as EntitySource_Parent)?.Entity as NPC, source?.Context == Hooks.Staged);

    public override void OnKill(NPC npc) => Responder.Running?.Stage.Npcs.Ended(npc);

    public override bool CheckActive(NPC npc) => Responder.Running?.Stage.Npcs.Keeps(npc) != true;

    public override void EditSpawnRate(Player player, ref int spawnRate, ref int maxSpawns)
    {
        if (Responder.Running is { SpawnsNaturally: false })
            maxSpawns = 0;
    }
}

[Autoload(false)]
internal sealed class TmlRunNpcUpdates : ModSystem
{
    public override void PostUpdateNPCs() => Responder.Running?.Guard("watching NPCs", static session => session.Stage.Npcs.Look());
}
