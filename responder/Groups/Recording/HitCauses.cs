using System.Collections.Generic;
using System.Runtime.CompilerServices;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class works out what dealt each hit on an NPC, of which the game's HitEffect is told nothing.</summary>
/// <remarks>
/// The hooks that may modify a hit come just before it, and know its cause. They run on the side that deals
/// the hit, so a client sends the cause to the server, ahead of the game's own packet for the hit.
/// </remarks>
internal sealed class HitCauses
{
    private const string Topic = "hit";

    /// <summary>A client's hit on an NPC that the server has already lost never arrives, so its cause is dropped after this time.</summary>
    private const int KeptTicks = 60;

    private readonly ConditionalWeakTable<Projectile, Origin> origins = new();
    private readonly Dictionary<NPC, Cause> coming = new();
    private readonly List<(NPC Npc, long Damage, long Tick, Row Fields)> told = new();
    private readonly Session session;
    private long comingInTick;

    public HitCauses(Session session)
    {
        this.session = session;
        // A verb's strike has no cause, and comes between two updates.
        session.FrameStarted += coming.Clear;
        PeerNotes.Received += (topic, note) =>
        {
            if (topic == Topic)
                told.Add((Main.npc[(long)note["slot"]], (long)note["damage"], session.Tick, (Row)note["cause"]));
        };
    }

    /// <summary>Notes the weapon that a new projectile comes from, and whether it is or comes from a minion.</summary>
    public void NoteSpawn(Projectile projectile, IEntitySource source)
    {
        using Cost.OwnWork unmeasured = Cost.LeaveOut();
        Origin parents = source is EntitySource_Parent { Entity: Projectile parent } ? OriginOf(parent) : null;
        origins.AddOrUpdate(projectile, new Origin((source as EntitySource_ItemUse)?.Item.type ?? parents?.Item ?? 0, parents?.IsMinion ?? false));
    }

    /// <summary>Notes the item, projectile or NPC that is about to hit an NPC.</summary>
    public void NoteAttacker(NPC target, Entity attacker)
    {
        using Cost.OwnWork unmeasured = Cost.LeaveOut();
        Coming()[target] = attacker switch
        {
            Item item => new Cause { Item = item.type },
            Projectile shot => new Cause { Projectile = shot.type, Item = OriginOf(shot).Item, IsMinion = OriginOf(shot).IsMinion, IsHostile = !shot.friendly },
            _ => new Cause { Npc = ((NPC)attacker).netID },
        };
    }

    /// <summary>Notes the player whose hit is coming. A dash or thorns have no other cause.</summary>
    public void NotePlayer(NPC target, Player player)
    {
        Cause cause = Coming().GetValueOrDefault(target);
        // In singleplayer, the player also owns the enemies' projectiles.
        coming[target] = cause with { Player = cause.IsHostile ? null : player.name };
    }

    /// <summary>Returns the fields that say what dealt a hit. On a multiplayer client it also sends them to the server.</summary>
    public Row Take(NPC npc, NPC.HitInfo hit)
    {
        bool isOwn = Coming().Remove(npc, out Cause cause);
        told.RemoveAll(each => session.Tick - each.Tick > KeptTicks);
        if (!isOwn && told.FindIndex(each => each.Npc == npc && each.Damage == hit.Damage) is int index and >= 0)
        {
            Row clients = told[index].Fields;
            told.RemoveAt(index);
            return clients;
        }
        var fields = new Row
        {
            ["player"] = cause.Player ?? "",
            ["by_npc"] = NameOf(ContentKind.Npcs, cause.Npc),
            ["item"] = NameOf(ContentKind.Items, cause.Item),
            ["projectile"] = NameOf(ContentKind.Projectiles, cause.Projectile),
            ["damage_class"] = DamageClasses.NameOf(hit.DamageType),
            ["minion"] = cause.IsMinion,
        };
        if (isOwn && !Session.OwnsWorld)
            PeerNotes.Instance.Send(Topic, new Row { ["slot"] = npc.whoAmI, ["damage"] = hit.Damage, ["cause"] = fields });
        return fields;
    }

    /// <summary>Returns the fields that say what hurt or killed a player.</summary>
    public static Row Describe(PlayerDeathReason reason) => new()
    {
        ["by_npc"] = NameOf(ContentKind.Npcs, reason?.SourceNPCIndex is int slot and >= 0 && slot < Main.maxNPCs ? Main.npc[slot].netID : 0),
        ["projectile"] = NameOf(ContentKind.Projectiles, reason?.SourceProjectileType ?? 0),
    };

    private static string NameOf(ContentKind kind, int id) => id == 0 ? "" : kind.NameOf(id);

    /// <summary>Returns the causes that were noted in this update. A mod may call the hooks and deal no hit.</summary>
    private Dictionary<NPC, Cause> Coming()
    {
        if (comingInTick != session.Tick)
            coming.Clear();
        comingInTick = session.Tick;
        return coming;
    }

    private Origin OriginOf(Projectile projectile)
    {
        Origin origin = origins.TryGetValue(projectile, out Origin noted) ? noted : new Origin(0, false);
        return projectile.minion || projectile.sentry ? origin with { IsMinion = true } : origin;
    }

    private sealed record Origin(int Item, bool IsMinion);

    private readonly record struct Cause(string Player, int Npc, int Item, int Projectile, bool IsMinion, bool IsHostile);
}
