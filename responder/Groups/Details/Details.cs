using System;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group gives the fields that rows have only on request, since some of them run a mod's code.</summary>
internal sealed class Details : VerbGroup
{
    internal override void Attach(Session session) => OptionalGroups.DetailsOf = DetailsOf;

    private static Row DetailsOf(ContentKind kind, int slot)
    {
        Entity entity = kind == ContentKind.Npcs ? Main.npc[slot] : kind == ContentKind.Items ? Main.item[slot] : Main.projectile[slot];
        Row details = entity switch { NPC npc => DetailsOf(npc), Item item => DetailsOf(item), _ => DetailsOf((Projectile)entity) };
        return details.With(new Row { ["handle"] = EntityHandles.Of(entity) });
    }

    private static Row DetailsOf(NPC npc) => RowNumbers.Motion(npc).With(new Row
    {
        ["damage"] = npc.damage,
        ["defense"] = npc.defense,
        ["boss"] = npc.boss,
        ["invulnerable"] = npc.dontTakeDamage || npc.immortal,
        ["target"] = Main.player.ElementAtOrDefault(npc.target) is { active: true } player ? player.name : "",
        ["ai"] = npc.ai.Select(RowNumbers.Number),
        ["local_ai"] = npc.localAI.Select(RowNumbers.Number),
        ["buffs"] = npc.buffType.Zip(npc.buffTime).Where(buff => buff is ( > 0, > 0)).Select(buff => ContentKind.Buffs.NameOf(buff.First)),
        ["synced"] = Convert.ToHexString(NPCLoader.WriteExtraAI(npc)),
    });

    private static Row DetailsOf(Item item) => RowNumbers.Motion(item).With(new Row { ["prefix"] = ItemTools.PrefixOf(item) });

    private static Row DetailsOf(Projectile projectile) => RowNumbers.Motion(projectile).With(new Row
    {
        ["damage"] = projectile.damage,
        ["ai"] = projectile.ai.Select(RowNumbers.Number),
        ["damage_class"] = DamageClasses.NameOf(projectile.DamageType),
        ["friendly"] = projectile.friendly,
        ["hostile"] = projectile.hostile,
        ["minion"] = projectile.minion || projectile.sentry,
    });
}
