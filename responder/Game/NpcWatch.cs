using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ID;

namespace TmlRun;

/// <summary>
/// Follows the NPCs of a managed server that has no player. The game never updates such a world, so its
/// AI isn't made for one: NPCs chase the top left corner or flee, and end up outside the world or vanish.
/// </summary>
internal sealed class NpcWatch
{
    /// <summary>The parts of a boss remove themselves within this time once one of them is dead.</summary>
    private const int PartsFollowTicks = 60;

    private readonly Dictionary<NPC, Life> lives = new();
    private readonly List<EntityInfo> vanished = new();

    public SortedSet<string> BossesWithoutPlayer { get; } = new();

    private static bool IsOn => Main.dedServ && !Main.gameMenu && Responder.Running.Manager != null;
    private static long Tick => Responder.Running.Tick;

    /// <summary>Notes a new NPC, the NPC that spawned it, and whether a verb asked for it.</summary>
    public void NoteSpawn(NPC npc, NPC parent, bool staged)
    {
        if (!IsOn)
            return;
        Life life = LifeOf(npc);
        if (staged)
        {
            life.Staged = true;
            Forget(npc.type);
        }
        if (parent == null)
            return;
        // A ModNPC's own OnSpawn runs first, so the parts that it spawns there are seen before it is.
        Life parents = LifeOf(parent);
        (life.Root, life.IsPartOfBoss) = (parents.Root, IsBoss(parent) || parents.IsPartOfBoss);
        // A boss may go on as another NPC, for its next phase.
        if (IsBoss(npc) && parents.Age > 1)
            parents.SuccessorAt = Tick;
    }

    /// <summary>Notes that an NPC was killed or removed on purpose, so that it doesn't count as vanished.</summary>
    public void NoteEnd(NPC npc)
    {
        if (lives.GetValueOrDefault(npc) is not Life life)
            return;
        life.Ended = true;
        if (IsBoss(npc))
            life.Root.BossEndedAt = Tick;
    }

    /// <summary>Lets checks on a kind of NPC, or on all of them, go on although one has vanished.</summary>
    public void Forget(int? id) => vanished.RemoveAll(seen => id == null || seen.Is(id.Value));

    /// <summary>Tells whether an NPC must be kept from despawning on a managed server with no player.</summary>
    /// <remarks>The game despawns whatever has no player near. With any player in the world, that is left to it.</remarks>
    public bool MustKeep(NPC npc) => IsOn && !Stage.HasPlayer && lives.GetValueOrDefault(npc) is { Root.Staged: true } or { HadPlayer: false };

    /// <summary>Notes which NPCs have vanished, and which bosses have had no player. Call it after each update of the NPCs, and before asking.</summary>
    public void Update()
    {
        if (!IsOn)
            return;
        for (int slot = 0; slot < Main.maxNPCs; slot++)
            if (Main.npc[slot].active)
                LifeOf(Main.npc[slot]);
        bool hasPlayer = Stage.HasPlayer;
        foreach ((NPC npc, Life life) in lives)
        {
            life.HadPlayer |= hasPlayer && !IsOutside(npc);
            if (!life.HadPlayer && IsBoss(npc) && !life.IsPartOfBoss)
                BossesWithoutPlayer.Add(ContentKind.Npcs.NameOf(npc.netID));
            if (EntityInfo.Exists(npc))
                continue;
            lives.Remove(npc);
            if (!life.HadPlayer && !life.EndedOnPurpose && (IsBoss(npc) || IsOutside(npc)))
                NoteVanished(EntityInfo.Of(npc));
        }
    }

    /// <summary>Says which NPC with an id, or with any id, has left the world, or returns null if none has.</summary>
    public string DescribeDeparture(int? id)
    {
        Update();
        bool IsMeant(EntityInfo seen) => id == null || seen.Is(id.Value);
        if (lives.Where(each => !each.Value.HadPlayer && IsOutside(each.Key)).Select(each => EntityInfo.Of(each.Key)).FirstOrDefault(IsMeant) is EntityInfo outside)
            return $"{ContentKind.Npcs.NameOf(outside.Id)} has left the world, and is at {outside.Tile[0]},{outside.Tile[1]}";
        return vanished.FirstOrDefault(IsMeant) is EntityInfo gone ? $"{ContentKind.Npcs.NameOf(gone.Id)} has left the world, without being killed" : null;
    }

    /// <summary>Returns an error if an NPC with that id has left the world, and otherwise null.</summary>
    /// <remarks>It is an error and no refusal, because the scenario has gone wrong, and not the request.</remarks>
    public Reply FailureIfDeparted(int? id) => DescribeDeparture(id) is string departure
        ? Reply.Error($"{departure}; it had no player to chase, so check it sooner, join a player, or despawn it")
        : null;

    /// <summary>Returns an error if this very NPC has left the world, and otherwise null.</summary>
    public Reply FailureIfDeparted(NPC npc) => IsOutside(npc) ? FailureIfDeparted(npc.netID) : null;

    /// <summary>Returns what is known of an NPC, and starts a record for one that is new.</summary>
    private Life LifeOf(NPC npc) => lives.TryGetValue(npc, out Life life) ? life : lives[npc] = new Life();

    /// <summary>Adds an NPC to those that have vanished, once for each id.</summary>
    private void NoteVanished(EntityInfo seen)
    {
        if (!vanished.Any(each => each.Id == seen.Id))
            vanished.Add(seen);
    }

    private static bool IsBoss(NPC npc) => npc.boss || NPCID.Sets.ShouldBeCountedAsBoss.ElementAtOrDefault(npc.type);

    /// <summary>Tells whether an NPC is outside the world, or has a position that is not a number.</summary>
    private static bool IsOutside(NPC npc) =>
        !(npc.Center.X >= 0 && npc.Center.X < Main.maxTilesX * 16 && npc.Center.Y >= 0 && npc.Center.Y < Main.maxTilesY * 16);

    /// <summary>This record holds what is known of one NPC, from its spawn to its end.</summary>
    private sealed class Life
    {
        private readonly long bornAt = Tick;

        public Life() => Root = this;

        /// <summary>This is the first of the NPCs that spawned one another down to this one.</summary>
        public Life Root { get; set; }

        /// <summary>On a root, this is the tick in which a boss that descends from it was last killed or removed.</summary>
        public long? BossEndedAt { get; set; }

        public bool Staged { get; set; }
        public bool IsPartOfBoss { get; set; }
        public bool HadPlayer { get; set; }
        public bool Ended { get; set; }
        public long? SuccessorAt { get; set; }
        public long Age => Tick - bornAt;

        /// <summary>Tells whether it was killed or removed, gave way to a next phase, or followed its dead boss.</summary>
        public bool EndedOnPurpose => Ended || Tick - SuccessorAt <= 1 || Tick - Root.BossEndedAt <= PartsFollowTicks;
    }
}
