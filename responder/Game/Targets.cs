using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class keeps the NPCs that a verb has made stand still, or given another maximum life.</summary>
/// <remarks>A client runs an NPC's AI too, and takes its maximum life from its defaults, so the server tells it of both.</remarks>
internal sealed class Targets
{
    public const string Topic = "targets";

    /// <summary>The note is repeated for clients that join later, or that are sent an NPC only when they come near it.</summary>
    private const int TicksBetweenNotes = 30;

    private readonly Dictionary<NPC, (Vector2? Place, bool HasOwnLife)> targets = new();

    public bool IsStill(NPC npc) => targets.Count > 0 && targets.GetValueOrDefault(npc).Place != null;

    /// <summary>Changes whichever of the two is given. Call <see cref="TellClients"/> once the NPC has been synced.</summary>
    public void Set(NPC npc, bool? still, int? lifeMax)
    {
        var old = targets.GetValueOrDefault(npc);
        targets[npc] = (still == null ? old.Place : still.Value ? npc.position : null, lifeMax != null || old.HasOwnLife);
        if (lifeMax != null)
            npc.life = npc.lifeMax = lifeMax.Value;
        if (still == true)
            npc.velocity = Vector2.Zero;
    }

    /// <summary>Undoes what gravity has done to the still NPCs in this update, and forgets those that are gone.</summary>
    public void Update()
    {
        int before = targets.Count;
        if (before == 0)
            return;
        foreach ((NPC npc, (Vector2? place, _)) in targets)
        {
            if (!EntityInfo.Exists(npc))
                targets.Remove(npc);
            else if (place != null)
                (npc.position, npc.velocity) = (place.Value, Vector2.Zero);
        }
        if (targets.Count < before || Responder.Running.Tick % TicksBetweenNotes == 0)
            TellClients();
    }

    public void TellClients()
    {
        if (!Main.dedServ || !Responder.Running.Peers.Connected.Any())
            return;
        var rows = targets.Select(each => new int?[]
        {
            each.Key.whoAmI, each.Key.type, each.Value.HasOwnLife ? each.Key.lifeMax : null, (int?)each.Value.Place?.X, (int?)each.Value.Place?.Y,
        });
        PeerNotes.Instance.Send(Topic, new Row { ["rows"] = rows });
    }

    /// <summary>Replaces a client's targets with those in the server's note.</summary>
    public void Receive(Row note)
    {
        targets.Clear();
        foreach (object[] row in (object[])note["rows"])
        {
            if (Main.npc[(long)row[0]] is not { active: true } npc || npc.type != (long)row[1])
                continue;
            targets[npc] = (row[3] is long x ? new Vector2(x, (long)row[4]) : null, false);
            // The game's packet says "full life" in place of a number.
            if (row[2] is long most)
                (npc.life, npc.lifeMax) = (npc.life == npc.lifeMax ? (int)most : npc.life, (int)most);
        }
    }
}

/// <summary>This hook keeps a still NPC's AI from running, and knockback from moving it.</summary>
[Autoload(false)]
internal sealed class TmlRunStillNpcs : GlobalNPC
{
    public override bool PreAI(NPC npc)
    {
        if (Responder.Running?.Stage.Targets.IsStill(npc) != true)
            return true;
        npc.velocity = Vector2.Zero;
        return false;
    }
}
