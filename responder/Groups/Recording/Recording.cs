using System;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group records what happens to NPCs, items, projectiles and players, each on the side that owns it.</summary>
internal sealed class Recording : VerbGroup
{
    public static HitCauses Causes { get; private set; }

    internal override void Attach(Session session)
    {
        Causes = new HitCauses(session);
        session.Mod.AddContent(new TmlRunNpcEvents());
        session.Mod.AddContent(new TmlRunItemHooks());
        session.Mod.AddContent(new TmlRunProjectileHooks());
        session.Mod.AddContent(new TmlRunPlayerHooks());
        session.Events.Watch("npc_spawned", "npc_hit", "npc_killed", "item_dropped", "projectile_spawned", "player_hurt", "player_died");
    }

    /// <summary>Records an event if this side owns it, unless no world is loaded or a verb has paused recording.</summary>
    public static void Record(bool owned, string type, Func<Row> fields)
    {
        if (owned && !Main.gameMenu && Responder.Running is { Stage.Unrecorded: false })
            Responder.Running.Guard($"recording {type}", session => session.Events.Record(type, fields()));
    }
}

[Autoload(false)]
internal sealed class TmlRunNpcEvents : GlobalNPC
{
    public override void OnSpawn(NPC npc, IEntitySource source) => Recording.Record(Session.OwnsWorld, "npc_spawned", () => Describe(npc));

    public override void ModifyHitByItem(NPC npc, Player player, Item item, ref NPC.HitModifiers modifiers) => Recording.Causes.NoteAttacker(npc, item);

    public override void ModifyHitByProjectile(NPC npc, Projectile projectile, ref NPC.HitModifiers modifiers) => Recording.Causes.NoteAttacker(npc, projectile);

    public override void ModifyHitNPC(NPC npc, NPC target, ref NPC.HitModifiers modifiers) => Recording.Causes.NoteAttacker(target, npc);

    public override void HitEffect(NPC npc, NPC.HitInfo hit) => Responder.Running?.Guard("finding what dealt a hit", _ =>
    {
        Row cause = Recording.Causes.Take(npc, hit);
        Recording.Record(Session.OwnsWorld, "npc_hit", () => Describe(npc).With(new Row { ["damage"] = hit.Damage, ["crit"] = hit.Crit }).With(cause));
    });

    public override void OnKill(NPC npc) => Recording.Record(Session.OwnsWorld, "npc_killed", () => Describe(npc));

    private static Row Describe(NPC npc) => EntityInfo.Of(npc).NamesAndTile().With(new Row { ["slot"] = npc.whoAmI });
}

[Autoload(false)]
internal sealed class TmlRunItemHooks : GlobalItem
{
    public override void OnSpawn(Item item, IEntitySource source)
    {
        ItemTools.NoteDrop(item);
        Recording.Record(Session.OwnsWorld, "item_dropped", () => EntityInfo.Of(item).NamesAndTile().With(new Row
        {
            ["stack"] = item.stack,
            ["source"] = source is EntitySource_Parent { Entity: NPC npc } ? ContentKind.Npcs.NameOf(npc.netID) : null,
        }));
    }
}

[Autoload(false)]
internal sealed class TmlRunProjectileHooks : GlobalProjectile
{
    public override void OnSpawn(Projectile projectile, IEntitySource source)
    {
        Recording.Causes.NoteSpawn(projectile, source);
        Recording.Record(projectile.owner == Main.myPlayer || OwnPlayer.IsBot, "projectile_spawned", () =>
            EntityInfo.Of(projectile).NamesAndTile().With(new Row { ["owner"] = projectile.owner }));
    }
}

[Autoload(false)]
internal sealed class TmlRunPlayerHooks : ModPlayer
{
    public override void ModifyHitNPC(NPC target, ref NPC.HitModifiers modifiers) => Recording.Causes.NotePlayer(target, Player);

    public override void OnHurt(Player.HurtInfo info) => Record("player_hurt", info.Damage, info.DamageSource);

    public override void Kill(double damage, int hitDirection, bool pvp, PlayerDeathReason damageSource) => Record("player_died", (int)damage, damageSource);

    private void Record(string type, int damage, PlayerDeathReason reason) =>
        Recording.Record(Player == OwnPlayer.Current, type, () => new Row { ["player"] = Player.name, ["damage"] = damage }.With(HitCauses.Describe(reason)));
}
