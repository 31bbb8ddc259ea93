using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class installs the game's hooks that every responder needs.</summary>
internal static class Hooks
{
    /// <summary>Whatever a responder spawns has a source with this context.</summary>
    public const string Staged = "tmlrun";

    /// <summary>An NPC that was there at launch has a source with this context when a reset brings it back.</summary>
    public const string Restored = "tmlrun reset";

    public static void Attach(Session session)
    {
        session.Mod.AddContent(new TmlRunNpcHooks());
        session.Mod.AddContent(new TmlRunNpcUpdates());
        session.Mod.AddContent(new TmlRunStillNpcs());
        PeerNotes.Received += (topic, note) =>
        {
            if (topic == Targets.Topic && !Session.OwnsWorld)
                session.Stage.Targets.Receive(note);
        };
        session.Events.Watch("player_joined", "player_left", "day", "night");
        JitProfile.EndOnFirstFrame(session);
    }
}

/// <summary>These hooks report NPCs' spawns and deaths to the watch, and stop natural spawns and despawning where asked.</summary>
[Autoload(false)]
internal sealed class TmlRunNpcHooks : GlobalNPC
{
    public override void OnSpawn(NPC npc, IEntitySource source) =>
        Responder.Running?.Stage.Npcs.NoteSpawn(npc, (source as EntitySource_Parent)?.Entity as NPC, source?.Context == Hooks.Staged);

    public override void OnKill(NPC npc) => Responder.Running?.Stage.Npcs.NoteEnd(npc);

    public override bool CheckActive(NPC npc) => Responder.Running?.Stage.Npcs.MustKeep(npc) != true;

    public override void EditSpawnRate(Player player, ref int spawnRate, ref int maxSpawns)
    {
        if (Responder.Running is { SpawnsNaturally: false })
            maxSpawns = 0;
    }
}

/// <summary>This hook updates the targets and the watch on NPCs after each of their updates.</summary>
[Autoload(false)]
internal sealed class TmlRunNpcUpdates : ModSystem
{
    public override void PostUpdateNPCs() => Responder.Running?.Guard("watching NPCs", static session =>
    {
        session.Stage.Targets.Update();
        session.Stage.Npcs.Update();
    });
}
