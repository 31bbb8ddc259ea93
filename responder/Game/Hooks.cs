using System;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The game's hooks for things that happen. Each is recorded on the side that owns it.</summary>
internal static class Hooks
{
    /// <summary>The context of whatever a responder spawns.</summary>
    public const string Staged = "tmlrun";

    public static void Attach(Session session)
    {
        session.Mod.AddContent(new TmlRunNpcHooks());
        session.Mod.AddContent(new TmlRunItemHooks());
        session.Mod.AddContent(new TmlRunProjectileHooks());
        session.Mod.AddContent(new TmlRunPlayerHooks());
        session.Events.Watch(
            "npc_spawned", "npc_hit", "npc_killed", "item_dropped", "projectile_spawned",
            "player_hurt", "player_died", "player_joined", "player_left", "day", "night");
    }

    public static void Record(bool owned, string type, Func<Row> fields)
    {
        if (owned && !Main.gameMenu)
            Responder.Running?.Guard($"recording {type}", session => session.Events.Record(type, fields()));
    }
}

[Autoload(false)]
internal sealed class TmlRunNpcHooks : GlobalNPC
{
    private static readonly bool[] staged = new bool[Main.maxNPCs + 1];

    private static bool Managing => Responder.Running?.Manager != null;

    public override void OnSpawn(NPC npc, IEntitySource source)
    {
        // The segments of a staged worm are staged too.
        if ((uint)npc.whoAmI < staged.Length)
            staged[npc.whoAmI] = source?.Context == Hooks.Staged || (source is EntitySource_Parent { Entity: NPC parent } && IsStaged(parent));
        Hooks.Record(Session.OwnsWorld, "npc_spawned", () => Describe(npc));
    }

    public override void HitEffect(NPC npc, NPC.HitInfo hit) =>
        Hooks.Record(Session.OwnsWorld, "npc_hit", () => Describe(npc).With(new Row { ["damage"] = hit.Damage, ["crit"] = hit.Crit }));

    public override void OnKill(NPC npc) => Hooks.Record(Session.OwnsWorld, "npc_killed", () => Describe(npc));

    // A boss leaves through this same check, so with a player in the world it is left to the game.
    public override bool CheckActive(NPC npc) =>
        !Managing || !IsStaged(npc) || (npc.boss && Array.Exists(Main.player, static player => player is { active: true }));

    public override void EditSpawnRate(Player player, ref int spawnRate, ref int maxSpawns)
    {
        if (Responder.Running is { SpawnsNaturally: false })
            maxSpawns = 0;
    }

    private static bool IsStaged(NPC npc) => (uint)npc.whoAmI < staged.Length && staged[npc.whoAmI];

    private static Row Describe(NPC npc) => Sighting.Of(npc).Labels().With(new Row { ["slot"] = npc.whoAmI });
}

[Autoload(false)]
internal sealed class TmlRunItemHooks : GlobalItem
{
    public override void OnSpawn(Item item, IEntitySource source)
    {
        Belongings.Dropped(item);
        Hooks.Record(Session.OwnsWorld, "item_dropped", () => Sighting.Of(item).Labels().With(new Row
        {
            ["stack"] = item.stack,
            ["source"] = source is EntitySource_Parent { Entity: NPC npc } ? Catalogue.Npcs.NameOf(npc.netID) : null,
        }));
    }
}

[Autoload(false)]
internal sealed class TmlRunProjectileHooks : GlobalProjectile
{
    public override void OnSpawn(Projectile projectile, IEntitySource source) =>
        Hooks.Record(projectile.owner == Main.myPlayer, "projectile_spawned", () =>
            Sighting.Of(projectile).Labels().With(new Row { ["owner"] = projectile.owner }));
}

[Autoload(false)]
internal sealed class TmlRunPlayerHooks : ModPlayer
{
    public override void OnHurt(Player.HurtInfo info) => Record("player_hurt", info.Damage);

    public override void Kill(double damage, int hitDirection, bool pvp, PlayerDeathReason damageSource) => Record("player_died", (int)damage);

    private void Record(string type, int damage) =>
        Hooks.Record(Player.whoAmI == Main.myPlayer, type, () => new Row { ["player"] = Player.name, ["damage"] = damage });
}
