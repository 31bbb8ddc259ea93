using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class lists the NPCs that a fight is against: the chosen ones, or all that have had an id. One that transforms stays a foe.</summary>
internal sealed class Foes(int? id, IEnumerable<NPC> chosen) : HashSet<NPC>(chosen ?? [])
{
    /// <summary>Adds the NPCs that have the id now.</summary>
    public void AddNew()
    {
        if (chosen == null && id != null)
            UnionWith(Main.npc.Take(Main.maxNPCs).Where(npc => npc.active && EntityInfo.Matches(npc, id.Value)));
    }
}

/// <summary>A foe watch tells, on the side that owns the NPCs, a foe that was killed from one that left.</summary>
internal sealed class FoeWatch(Foes foes)
{
    private readonly Dictionary<NPC, EntityInfo> lastSeen = new();
    private readonly HashSet<NPC> outOfLife = new(), looted = new();
    private EntityInfo left;
    private int killed;

    /// <summary>Notes that the game is about to let an NPC die. It skips OnKill if a mod's PreKill says so, and for some NPCs of its own.</summary>
    public void NoteOutOfLife(NPC npc)
    {
        foes.AddNew();
        if (foes.Contains(npc))
            outOfLife.Add(npc);
    }

    /// <summary>Notes that an NPC's AI runs, so that a mod's CheckDead has kept it alive.</summary>
    public void NoteAlive(NPC npc) => outOfLife.Remove(npc);

    public void NoteLoot(NPC npc)
    {
        if (foes.Contains(npc))
            looted.Add(npc);
    }

    /// <summary>Takes in new foes, and counts those that are gone.</summary>
    public void Update()
    {
        foes.AddNew();
        foreach (NPC npc in foes)
        {
            if (EntityInfo.Exists(npc))
            {
                lastSeen[npc] = EntityInfo.Of(npc);
                continue;
            }
            foes.Remove(npc);
            lastSeen.Remove(npc, out EntityInfo seen);
            if (looted.Remove(npc) | (outOfLife.Remove(npc) && npc.life <= 0))
                killed++;
            else
                left ??= seen ?? EntityInfo.Of(npc);
        }
    }

    /// <summary>Returns the reply of <c>foes</c>.</summary>
    public Row Describe()
    {
        Update();
        static Row Of(EntityInfo seen) => seen?.Names().With(seen.Details);
        return new Row { ["rows"] = foes.Select(npc => Of(lastSeen[npc]).With(new Row { ["slot"] = npc.whoAmI })), ["killed"] = killed, ["left"] = Of(left) };
    }
}

/// <summary>These hooks tell the watch how each NPC ends.</summary>
[Autoload(false)]
internal sealed class TmlRunFoeEnds : GlobalNPC
{
    public override bool CheckDead(NPC npc)
    {
        TmlRunFoeUpdates.Watch?.NoteOutOfLife(npc);
        return true;
    }

    public override bool PreAI(NPC npc)
    {
        TmlRunFoeUpdates.Watch?.NoteAlive(npc);
        return true;
    }

    public override void OnKill(NPC npc) => TmlRunFoeUpdates.Watch?.NoteLoot(npc);
}

/// <summary>This hook updates the watch after each update of the NPCs.</summary>
[Autoload(false)]
internal sealed class TmlRunFoeUpdates : ModSystem
{
    /// <summary>This is the watch on the latest fight, or null.</summary>
    public static FoeWatch Watch { get; set; }

    public override void PostUpdateNPCs()
    {
        if (Watch != null)
            Responder.Running?.Guard("watching a fight's foes", static _ => Watch.Update());
    }
}
