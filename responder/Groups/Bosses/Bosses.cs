using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This group gets and sets the vanilla bosses whose defeat a world remembers. Some share a flag.</summary>
internal sealed class Bosses : VerbGroup, IBossFlags
{
    private delegate ref bool Flag();

    private static readonly (string[] Names, Flag Downed)[] flags =
    [
        (["KingSlime"], () => ref NPC.downedSlimeKing),
        (["EyeofCthulhu"], () => ref NPC.downedBoss1),
        (["EaterofWorldsHead", "BrainofCthulhu"], () => ref NPC.downedBoss2),
        (["QueenBee"], () => ref NPC.downedQueenBee),
        (["SkeletronHead"], () => ref NPC.downedBoss3),
        (["Deerclops"], () => ref NPC.downedDeerclops),
        (["QueenSlimeBoss"], () => ref NPC.downedQueenSlime),
        (["TheDestroyer"], () => ref NPC.downedMechBoss1),
        (["Retinazer", "Spazmatism"], () => ref NPC.downedMechBoss2),
        (["SkeletronPrime"], () => ref NPC.downedMechBoss3),
        (["Plantera"], () => ref NPC.downedPlantBoss),
        (["Golem"], () => ref NPC.downedGolemBoss),
        (["DukeFishron"], () => ref NPC.downedFishron),
        (["HallowBoss"], () => ref NPC.downedEmpressOfLight),
        (["CultistBoss"], () => ref NPC.downedAncientCultist),
        (["MoonLordCore"], () => ref NPC.downedMoonlord),
    ];

    public string[] Downed
    {
        get => flags.Where(boss => boss.Downed()).SelectMany(boss => boss.Names).ToArray();
        set
        {
            foreach ((string[] names, Flag downed) in flags)
                downed() = names.Intersect(value).Any();
            NPC.downedMechBossAny = NPC.downedMechBoss1 || NPC.downedMechBoss2 || NPC.downedMechBoss3;
        }
    }

    internal override void Attach(Session session) => OptionalGroups.BossFlags = this;
}
