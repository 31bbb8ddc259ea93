using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

// These verbs hit and kill NPCs. ChosenNpcs says which ones a request means.
partial class Staging
{
    /// <summary>Hits NPCs once, except invulnerable ones.</summary>
    private static Reply HandleStrike(Arguments arguments, int? npc, string[] handles, int damage)
    {
        // The game's strike doesn't look at this flag, because every weapon has done so before.
        return ChosenNpcs.Run(npc, handles, bodies => HitNpcs(bodies.Where(body => !body.dontTakeDamage).ToArray(), body => body.SimpleStrikeNPC(damage, hitDirection: 0)));
    }

    /// <summary>Kills NPCs, with their loot.</summary>
    private static Reply HandleKill(Arguments arguments, int? npc, string[] handles) => ChosenNpcs.Run(npc, handles, bodies => HitNpcs(bodies, body => body.StrikeInstantKill()));

    /// <summary>Applies a hit to some NPCs, and reports how many were struck and killed, and what they dropped.</summary>
    private static Reply HitNpcs(NPC[] bodies, Action<NPC> hit)
    {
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
