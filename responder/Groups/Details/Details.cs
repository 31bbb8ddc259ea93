using System;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The fields that rows have only on request, since some of them run a mod's code.</summary>
internal sealed class Details : VerbGroup
{
    internal override void Attach(Session session) => Optional.DetailsOf = Of;

    private static Row Of(Catalogue kind, int slot) =>
        kind == Catalogue.Npcs ? Of(Main.npc[slot]) : kind == Catalogue.Items ? Of(Main.item[slot]) : Of(Main.projectile[slot]);

    private static Row Of(NPC npc) => Measures.Motion(npc).With(new Row
    {
        ["damage"] = npc.damage,
        ["defense"] = npc.defense,
        ["boss"] = npc.boss,
        ["invulnerable"] = npc.dontTakeDamage || npc.immortal,
        ["target"] = Main.player.ElementAtOrDefault(npc.target) is { active: true } player ? player.name : "",
        ["ai"] = npc.ai.Select(Measures.Number),
        ["synced"] = Convert.ToHexString(NPCLoader.WriteExtraAI(npc)),
    });

    private static Row Of(Item item) => Measures.Motion(item).With(new Row { ["prefix"] = Belongings.PrefixOf(item) });

    private static Row Of(Projectile projectile) =>
        Measures.Motion(projectile).With(new Row { ["damage"] = projectile.damage, ["ai"] = projectile.ai.Select(Measures.Number) });
}
