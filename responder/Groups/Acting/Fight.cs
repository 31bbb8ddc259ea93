using Terraria;

namespace TmlRun;

/// <summary>A fight decides, for each update, where a player that stands still aims and whether it clicks.</summary>
/// <param name="foes">These are the NPCs to fight, or null for every enemy.</param>
internal sealed class Fight(Player player, Foes foes)
{
    private bool wasDown;

    /// <summary>This is the NPC that is aimed at, or null.</summary>
    public NPC Target { get; private set; }

    /// <summary>This counts the updates in a row in which there was a target, and the game was not using the item.</summary>
    public long StalledTicks { get; private set; }

    /// <summary>This counts the player's own hits since the fight began, its minions' included.</summary>
    public long Hits { get; private set; }

    public bool HasFoe => EntityInfo.NearestNpc(player, IsFoe) != null;

    /// <summary>Picks the target for the coming update, and returns whether the button is down in it.</summary>
    public bool Advance()
    {
        foes?.RemoveWhere(each => !EntityInfo.Exists(each));
        foes?.AddNew();
        NPC foe = EntityInfo.NearestNpc(player, IsFoe);
        // A boss that can't be hurt is usually shielded by its parts or minions.
        Target = foe is { dontTakeDamage: true }
            ? EntityInfo.NearestNpc(player, each => IsFoe(each) && !each.dontTakeDamage) ?? EntityInfo.NearestNpc(player, each => IsEnemy(each) && !each.dontTakeDamage) ?? foe
            : foe;
        bool isIdle = player.itemAnimation <= 0;
        StalledTicks = Target != null && isIdle ? StalledTicks + 1 : 0;
        // A weapon that doesn't repeat by itself needs a new click for each use.
        wasDown = Target != null && !(wasDown && isIdle);
        return wasDown;
    }

    /// <summary>Counts a hit on a foe, on a segment that shares a foe's life, or on the shield that is aimed at.</summary>
    public void CountHit(NPC struck)
    {
        if (IsFoe(struck) || struck == Target || (struck.realLife >= 0 && IsFoe(Main.npc[struck.realLife])))
            Hits++;
    }

    private bool IsFoe(NPC each) => foes?.Contains(each) ?? IsEnemy(each);

    /// <summary>Tells whether an NPC is hostile. The game takes one with up to 5 life for a critter.</summary>
    private static bool IsEnemy(NPC each) => !each.friendly && !each.immortal && each.lifeMax > 5;
}
