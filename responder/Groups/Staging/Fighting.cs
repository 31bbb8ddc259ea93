using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

// These verbs hit and kill NPCs. An id of null stands for all but the town's.
partial class Staging
{
    /// <summary>Hits every NPC with an id once, except invulnerable ones.</summary>
    private static Reply HandleStrike(Arguments arguments, int? npc, int damage)
    {
        // The game's strike doesn't look at this flag, because every weapon has done so before.
        return HitNpcs(npc, body => !body.dontTakeDamage, body => body.SimpleStrikeNPC(damage, hitDirection: 0));
    }

    /// <summary>Kills every NPC with an id, with its loot.</summary>
    private static Reply HandleKill(Arguments arguments, int? npc) => HitNpcs(npc, _ => true, body => body.StrikeInstantKill());

    /// <summary>Applies a hit to the NPCs with an id, and reports how many were struck and killed, and what they dropped.</summary>
    private static Reply HitNpcs(int? id, Func<NPC, bool> canBeHit, Action<NPC> hit)
    {
        if (Responder.Running.Stage.Npcs.FailureIfDeparted(id) is Reply failure)
            return failure;
        EntityInfo[] targets = EntityInfo.All(ContentKind.Npcs).Where(seen => id == null ? !Main.npc[seen.Slot].townNPC : seen.Is(id.Value)).ToArray();
        if (targets.Length == 0)
            throw new Refusal($"there is no {(id == null ? "NPC but the town's" : ContentKind.Npcs.NameOf(id.Value))} in the world; spawn one first");
        // What an NPC leaves behind may take a dead one's slot, so the bodies are picked first.
        NPC[] bodies = targets.Select(seen => Main.npc[seen.Slot]).Where(canBeHit).ToArray();
        long damage = 0;
        List<Row> drops = ItemTools.DropsOf(() =>
        {
            foreach (NPC npc in bodies.Where(each => each.active))
            {
                // Treasure bags go only to players who took part.
                foreach (Player player in Main.player.Take(Main.maxPlayers).Where(each => each is { active: true }))
                    npc.PlayerInteraction(player.whoAmI);
                int before = npc.life;
                hit(npc);
                if (!npc.active)
                    Responder.Running.Stage.Npcs.NoteEnd(npc);
                damage += before - Math.Max(npc.life, 0);
            }
        });
        return Reply.Ok(new Row { ["struck"] = bodies.Length, ["killed"] = bodies.Count(npc => !npc.active), ["damage"] = damage, ["drops"] = drops });
    }
}
