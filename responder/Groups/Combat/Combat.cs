using System;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;

namespace TmlRun;

/// <summary>This group has the verbs that change living NPCs and fire projectiles.</summary>
public sealed partial class Combat : VerbGroup
{
    /// <summary>Gives NPCs a buff, and counts those that then have it. It refuses if one is immune.</summary>
    private static Reply HandleBuffNpc(Arguments arguments, int? npc, string[] handles, int buff, int ticks) => ChosenNpcs.Run(npc, handles, bodies =>
    {
        if (bodies.FirstOrDefault(each => each.buffImmune[buff]) is NPC immune)
            throw new Refusal($"{ContentKind.Npcs.NameOf(immune.netID)} is immune to {ContentKind.Buffs.NameOf(buff)}");
        foreach (NPC body in bodies)
        {
            // Unless it is quiet, the game sends the buffs before it adds the new one.
            body.AddBuff(buff, ticks, quiet: true);
            Stage.Sync(MessageID.NPCBuffs, body.whoAmI);
        }
        return Reply.Ok(new Row { ["asked"] = bodies.Length, ["buffed"] = bodies.Count(body => body.HasBuff(buff)) });
    });

    /// <summary>Sets whichever of some NPCs' life, AI values and stillness are given.</summary>
    private Reply HandleSetNpc(Arguments arguments, int? npc, string[] handles, int? life, int? percent, bool? still, double[] ai) => ChosenNpcs.Run(npc, handles, bodies =>
    {
        // A worm's segments take their life from its head.
        static NPC OwnerOfLife(NPC body) => body.realLife >= 0 ? Main.npc[body.realLife] : body;
        int least = bodies.Min(body => OwnerOfLife(body).lifeMax);
        if (life > least)
            throw arguments.Wrong("life", $"a whole number from 1 to {least}; `spawn` can give an NPC more");
        foreach (NPC body in bodies)
        {
            NPC owner = OwnerOfLife(body);
            if ((life ?? (int?)((long)owner.lifeMax * percent / 100)) is int wanted)
                body.life = owner.life = Math.Max(1, wanted);
            for (int index = 0; index < ai?.Length; index++)
                body.ai[index] = (float)ai[index];
            if (still != null)
                Session.Stage.Targets.Set(body, still, lifeMax: null);
            foreach (NPC changed in new[] { body, owner }.Distinct())
                Stage.Sync(MessageID.SyncNPC, changed.whoAmI);
        }
        Session.Stage.Targets.TellClients();
        return Reply.Ok(new Row());
    });

    /// <summary>Makes a projectile on the side that owns it, which tells the others.</summary>
    private Reply HandleShoot(Arguments arguments, int projectile, string owner, (int X, int Y)? at, (int X, int Y)? aim, int speed, double[] velocity, int damage, double[] ai)
    {
        bool isPlayers = owner == "player";
        if (Session.WhyNot(isPlayers ? Needs.Client : Needs.Server) is string reason)
            throw new Refusal($"shoot with the owner {owner} {reason}");
        // The game would put it in the place of the oldest.
        if (Main.projectile.Take(Main.maxProjectiles).All(each => each.active))
            throw new Refusal($"all {Main.maxProjectiles} slots for projectiles are taken");
        using OwnPlayer.Scope scope = isPlayers ? OwnPlayer.AsLocal() : default;
        Player player = isPlayers ? ItemTools.LivingPlayer() : null;
        Vector2 start = at == null && isPlayers ? player.Center : Area.CentreOf(at ?? (Main.spawnTileX, Main.spawnTileY - 2));
        Vector2 motion = velocity != null ? new Vector2((float)velocity[0], (float)velocity[1]) : aim != null ? Towards(start, Area.CentreOf(aim.Value), speed) : Vector2.Zero;
        float Ai(int index) => (float)(ai?.ElementAtOrDefault(index) ?? 0);
        IEntitySource source = isPlayers ? new EntitySource_Parent(player, Hooks.Staged) : new EntitySource_Misc(Hooks.Staged);
        Session.Stage.Reseed();
        Projectile made = Main.projectile[Projectile.NewProjectile(source, start, motion, projectile, damage, 0, Main.myPlayer, Ai(0), Ai(1), Ai(2))];
        return Reply.Ok(new Row { ["spawned"] = made.active ? 1 : 0, ["slot"] = made.whoAmI, ["handle"] = EntityHandles.Of(made) });
    }

    /// <summary>Refuses unless a damage class is loaded.</summary>
    private static Reply HandleDamageClass(Arguments arguments, string name) => Reply.Ok(new Row { ["name"] = DamageClasses.NameOf(DamageClasses.Named(name)) });

    private static Vector2 Towards(Vector2 start, Vector2 target, int speed)
    {
        (float x, float y) = (target.X - start.X, target.Y - start.Y);
        float distance = MathF.Sqrt(x * x + y * y);
        return distance > 0 ? new Vector2(x * speed / distance, y * speed / distance) : throw new Refusal("it is aimed at the tile where it starts; aim elsewhere");
    }
}
