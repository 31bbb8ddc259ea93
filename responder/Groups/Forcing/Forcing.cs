using System;
using System.Linq;
using System.Reflection;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.GameContent;
using Terraria.GameContent.UI;

namespace TmlRun;

/// <summary>This group has the game do now what it would do by chance, or at a click on its map. The game's own code calls the hooks.</summary>
public sealed partial class Forcing : VerbGroup
{
    /// <summary>The game spawns something in about one of 600 tries, and a poor rod gets a bite in about one of 3.</summary>
    private const int MostSpawnTries = 20_000, MostBiteTries = 100;

    private const int EmoteTicks = 90, WallDistance = 3, PylonWidth = 3, PylonHeight = 4;

    /// <summary>Makes a chance event happen some times.</summary>
    private Reply HandleForce(Arguments arguments, string @event, (int X, int Y)? at, int times)
    {
        if (@event is not ("bite" or "pvp_hit" or "enemy_hit") && !Session.OwnsWorld)
            throw new Refusal($"only the server decides on a {@event}");
        Action once = @event switch
        {
            "tile_update" => () => UpdateTile(at ?? throw arguments.Wrong("at", "the tile to update")),
            "natural_spawn" => Spawn,
            "town_arrival" => ChooseArrival,
            "angler_quest" => Main.AnglerQuestSwap,
            "emote" => Emote,
            "projectile_end" => EndProjectiles,
            "pvp_hit" => HitInPvp,
            "enemy_hit" => HitByEnemies,
            _ => Bite,
        };
        Session.Stage.Reseed();
        for (int done = 0; done < times; done++)
            once();
        return Reply.Ok(new Row());
    }

    private static void UpdateTile((int X, int Y) at)
    {
        if (at.X < 10 || at.X >= Main.maxTilesX - 10 || at.Y < 10 || at.Y >= Main.maxTilesY - 20)
            throw new Refusal($"the game never updates {at.X},{at.Y}, which is at the world's edge");
        Call(typeof(WorldGen), at.Y < (int)Main.worldSurface - 1 ? "UpdateWorld_OvergroundTile" : "UpdateWorld_UndergroundTile", at.X, at.Y, false, WallDistance);
    }

    private void Spawn()
    {
        static int Count() => Main.npc.Count(npc => npc.active);
        if (!Main.player.Any(player => player.active && !player.dead))
            throw new Refusal("NPCs spawn only around a living player");
        (bool? setting, int before) = (Session.Stage.NaturalSpawns, Count());
        Session.Stage.NaturalSpawns = true;
        try
        {
            for (int tries = 0; tries < MostSpawnTries && Count() == before; tries++)
                NPC.SpawnNPC();
        }
        finally
        {
            Session.Stage.NaturalSpawns = setting;
        }
        if (Count() == before)
            throw new Refusal("nothing spawns here now; there may be too many NPCs, or no ground just off the screen");
    }

    /// <summary>Has the game decide which town NPCs may move in. One then comes when the game next finds it a house.</summary>
    private static void ChooseArrival()
    {
        if (!Main.dayTime)
            throw new Refusal("town NPCs arrive only by day");
        Main.checkForSpawns = int.MaxValue - 1;
        Call(typeof(Main), "UpdateTime_SpawnTownNPCs");
    }

    private static void Emote()
    {
        NPC[] talkers = Main.npc.Where(npc => npc.active && npc.townNPC).ToArray();
        if (talkers.Length == 0)
            throw new Refusal("there is no town NPC in the world; spawn one first");
        Array.ForEach(talkers, npc => EmoteBubble.NewBubbleNPC(new WorldUIAnchor(npc), EmoteTicks));
    }

    /// <summary>Leaves this side's projectiles one tick to live. A client's own end when that client says so.</summary>
    private static void EndProjectiles()
    {
        Projectile[] own = [.. Main.projectile.Where(each => each.active && (each.owner == Main.myPlayer || OwnPlayer.IsBot))];
        if (own.Length == 0)
            throw new Refusal("this side has no projectile; `shoot` one first");
        Array.ForEach(own, each => each.timeLeft = 1);
    }

    /// <summary>Has something bite at the player's bobber, in place of what may have bitten before.</summary>
    private static void Bite()
    {
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        // The first AI value is 0 until the line is reeled in, and the second is not 0 during a bite.
        Projectile bobber = Array.Find(Main.projectile, each => each.active && each.bobber && each.owner == Main.myPlayer && each.wet && each.ai[0] == 0)
            ?? throw new Refusal("the player has no bobber in a liquid; `use` a fishing pole, and wait until it has landed");
        bobber.ai[1] = 0;
        for (int tries = 0; tries < MostBiteTries && bobber.ai[1] == 0; tries++)
            bobber.FishingCheck();
        if (bobber.ai[1] == 0)
            throw new Refusal("nothing bites; the player needs bait, and the pond 75 tiles of liquid");
    }

    /// <summary>Has the player's held weapon and each kind of its projectiles hit the player itself, as they would a rival.</summary>
    private void HitInPvp()
    {
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        Player player = ItemTools.LivingPlayer();
        PlayerDeathReason[] hits = [.. Main.projectile.Where(each => each is { active: true, friendly: true, damage: > 0 } && each.owner == player.whoAmI)
            .DistinctBy(each => each.type).Select(each => PlayerDeathReason.ByProjectile(player.whoAmI, each.whoAmI))];
        if (player.HeldItem.damage > 0)
            hits = [.. hits, PlayerDeathReason.ByPlayerItem(player.whoAmI, player.HeldItem)];
        if (hits.Length == 0)
            throw new Refusal("the player holds no weapon, and has no projectile that does damage");
        Hurt(player, hits, isPvp: true);
    }

    /// <summary>Has each kind of enemy and of hostile projectile hit the player, wherever they are.</summary>
    private void HitByEnemies()
    {
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        Player player = ItemTools.LivingPlayer();
        PlayerDeathReason[] hits =
        [
            .. Main.npc.Where(each => each is { active: true, friendly: false, damage: > 0 }).DistinctBy(each => each.type).Select(each => PlayerDeathReason.ByNPC(each.whoAmI)),
            .. Main.projectile.Where(each => each is { active: true, hostile: true }).DistinctBy(each => each.type).Select(each => PlayerDeathReason.ByProjectile(-1, each.whoAmI)),
        ];
        if (hits.Length == 0)
            throw new Refusal("there is no enemy, and no hostile projectile");
        Hurt(player, hits, isPvp: false);
    }

    /// <summary>Deals the player 1 damage for each cause, even in god mode.</summary>
    private void Hurt(Player player, PlayerDeathReason[] hits, bool isPvp)
    {
        (bool wasGod, Session.Stage.God) = (Session.Stage.God, false);
        try
        {
            foreach (PlayerDeathReason hit in hits)
            {
                (player.immune, player.immuneTime) = (false, 0);
                player.Hurt(hit, 1, hitDirection: 0, pvp: isPvp);
            }
        }
        finally
        {
            Session.Stage.God = wasGod;
        }
    }

    /// <summary>Asks for the player to be taken to a pylon, as a click on the map does.</summary>
    private Reply HandleTravel(Arguments arguments, (int X, int Y) at)
    {
        if (Main.player.Where(each => each.active).ToArray() is not [{ dead: false } player])
            throw new Refusal("this needs exactly one player, who is alive");
        Main.PylonSystem.RequestImmediateUpdate();
        TeleportPylonInfo[] pylons = [.. Main.PylonSystem.Pylons.Where(each => new Area(each.PositionInTiles.X, each.PositionInTiles.Y, PylonWidth, PylonHeight).Contains([at.X, at.Y]))];
        if (pylons.Length == 0)
            throw new Refusal($"there is no pylon at {at.X},{at.Y}");
        Session.Stage.Reseed();
        // A journey may end where it began, so it is told by the velocity, which the game then clears.
        (Vector2 velocity, player.velocity) = (player.velocity, new Vector2(0, float.Epsilon));
        Main.PylonSystem.HandleTeleportRequest(pylons[0], player.whoAmI);
        if (player.velocity.Y == 0)
            return Reply.Ok(new Row());
        player.velocity = velocity;
        throw new Refusal("the game denied it; the player must stand at a pylon, and both need their biome and town NPCs, with no danger about");
    }

    /// <summary>Calls one of the game's private static methods.</summary>
    private static void Call(Type type, string name, params object[] arguments) =>
        (type.GetMethod(name, BindingFlags.NonPublic | BindingFlags.Static) ?? throw new Refusal($"this build of the game has no {type.Name}.{name}"))
            .Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);
}
