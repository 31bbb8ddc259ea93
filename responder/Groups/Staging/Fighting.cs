using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

internal static class Fighting
{
    public static Reply Strike(Arguments arguments)
    {
        int damage = (int)arguments.Whole("damage", 1, int.MaxValue / 2);
        // The game's strike doesn't look at this flag, because every weapon has done so before.
        return Hit(arguments, npc => !npc.dontTakeDamage, npc => npc.SimpleStrikeNPC(damage, hitDirection: 0));
    }

    public static Reply Kill(Arguments arguments) => Hit(arguments, _ => true, npc => npc.StrikeInstantKill());

    private static Reply Hit(Arguments arguments, Func<NPC, bool> canBeHit, Action<NPC> hit)
    {
        int? id = arguments.Is("npc", "all") ? null : Catalogue.Npcs.Read(arguments, "npc");
        if (Responder.Running.Stage.Npcs.FailureIfDeparted(id) is Reply failure)
            return failure;
        Sighting[] targets = Sighting.All(Catalogue.Npcs).Where(seen => id == null ? !Main.npc[seen.Slot].townNPC : seen.Is(id.Value)).ToArray();
        if (targets.Length == 0)
            throw new Refusal($"there is no {(id == null ? "NPC but the town's" : Catalogue.Npcs.NameOf(id.Value))} in the world; spawn one first");
        // What an NPC leaves behind may take a dead one's slot, so the bodies are picked first.
        NPC[] bodies = targets.Select(seen => Main.npc[seen.Slot]).Where(canBeHit).ToArray();
        long damage = 0;
        List<Row> drops = Belongings.DropsOf(() =>
        {
            foreach (NPC npc in bodies.Where(each => each.active))
            {
                // Treasure bags go only to players who took part.
                foreach (Player player in Main.player.Take(Main.maxPlayers).Where(each => each is { active: true }))
                    npc.PlayerInteraction(player.whoAmI);
                int before = npc.life;
                hit(npc);
                if (!npc.active)
                    Responder.Running.Stage.Npcs.Ended(npc);
                damage += before - Math.Max(npc.life, 0);
            }
        });
        return Reply.Ok(new Row { ["struck"] = bodies.Length, ["killed"] = bodies.Count(npc => !npc.active), ["damage"] = damage, ["drops"] = drops });
    }
}
