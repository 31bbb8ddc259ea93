using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;

namespace TmlRun;

/// <summary>
/// A trial shows that one ability works in this game, with vanilla content and through the verbs that recipes use.
/// It starts from a reset world, and runs the world's updates itself.
/// </summary>
internal sealed class BotTrial(Session session)
{
    private const int Hold = 1, LongestVerbTicks = 600, Expert = 1;

    private readonly Action<GameTime> update = GameCode.Find(typeof(Main), "Update").CreateDelegate<Action<GameTime>>(Main.instance);

    private static Player Bot => OwnPlayer.Current;

    /// <summary>Runs the trial of an ability, and says why it failed, or returns null if it passed.</summary>
    public string Run(string ability)
    {
        long thrownBefore = session.Exceptions.Total;
        Exception failure = null;
        try
        {
            Send("reset");
            // The result is cached, so it must not be left to chance.
            Send("seed", new() { ["seed"] = 1 });
            Send("arena", new() { ["width"] = 120 });
            Send("time", new() { ["to"] = "midnight" });
            Send("teleport", new() { ["to"] = "spawn" });
            Wait(10);
            TrialOf(ability)();
        }
        catch (Exception error)
        {
            failure = error;
        }
        if (session.Exceptions.Total > thrownBefore && session.Exceptions.Rows()[^1] is Row thrown)
            return $"the game threw {thrown["type"]} {((string)thrown["stack"]).Split('\n')[0].Trim()}";
        return failure?.Message;
    }

    private Action TrialOf(string ability) => ability switch
    {
        "update" => FallAndLand,
        "move" => WalkAndJump,
        "use_item" => DrinkPotion,
        "shoot" => () => HitZombie("WoodenBow", tilesAway: 12),
        "swing" => () => HitZombie("CopperBroadsword", tilesAway: 2),
        "right_click" => TargetWithStaff,
        "build" => PlaceAndMine,
        "interact" => OpenChestAndSign,
        "equip" => WearShackle,
        "buff" => OutlastBuff,
        "pickup" => DropAndPickUp,
        "open" => OpenBag,
        "teleport" => TeleportFar,
        "hurt" => TakeDamage,
        "respawn" => DieAndRespawn,
        "contact" => TouchZombie,
        "hostile_projectile" => StandInArrowsWay,
        "kill_credit" => KillZombie,
        "boss_bag" => KillExpertBoss,
        "biome" => StandInSnow,
        "natural_spawns" => AwaitSpawn,
        "chat" => Roll,
        "craft" => CraftTorches,
        "talk" => BuyTorch,
        "save" => Reenter,
        _ => throw new Refusal($"there is no trial for {ability}"),
    };

    private void FallAndLand()
    {
        Send("teleport", new() { ["to"] = Tile(0, -5) });
        Expect("it did not fall to the floor", () => Bot.Bottom.Y == Main.spawnTileY * 16);
        // Only a local player's update counts this down.
        Bot.AddBuff(BuffID.Shine, 100);
        Expect("the game did not update it as a local player", () => Bot.buffTime[Bot.FindBuffIndex(BuffID.Shine)] < 100);
    }

    private void WalkAndJump()
    {
        Vector2 start = Bot.position;
        Send("press", new() { ["hold"] = Hold, ["keys"] = new[] { "Right", "Jump" }, ["ticks"] = 60 });
        Expect("it did not jump", () => Bot.position.Y < start.Y - 48);
        Expect("it did not walk", () => Bot.position.X > start.X + 64);
    }

    private void DrinkPotion()
    {
        Give("IronskinPotion");
        Use("IronskinPotion");
        Expect("the potion gave no buff, or was not used up", () => Bot.HasBuff(BuffID.Ironskin) && !Bot.HasItem(ItemID.IronskinPotion));
    }

    /// <summary>Fights a zombie with a weapon until it is hurt.</summary>
    private void HitZombie(string weapon, int tilesAway)
    {
        Send("set_player", new() { ["god"] = true });
        Give(weapon);
        Give("WoodenArrow", 99);
        NPC zombie = Spawn("Zombie", tilesAway);
        Send("fight", new() { ["hold"] = Hold, ["npc"] = "Zombie", ["item"] = weapon });
        Expect($"its {weapon} did not hurt a zombie", () => zombie.life < zombie.lifeMax);
    }

    private void TargetWithStaff()
    {
        Give("SlimeStaff");
        Send("set_player", new() { ["mana"] = Bot.statManaMax2 });
        NPC zombie = Spawn("Zombie", tilesAway: 12);
        Use("SlimeStaff", at: Tile(12, -2), button: "right");
        Expect("a right click with a summoning staff chose no target", () => Bot.MinionAttackTargetNPC == zombie.whoAmI);
    }

    private void PlaceAndMine()
    {
        int[] at = Tile(3, -1);
        Give("DirtBlock");
        Use("DirtBlock", at);
        Expect("it placed no block", () => Main.tile[at[0], at[1]].HasTile);
        Give("GoldPickaxe");
        Use("GoldPickaxe", at, ticks: 120);
        Expect("it mined no block", () => !Main.tile[at[0], at[1]].HasTile);
    }

    private void OpenChestAndSign()
    {
        Send("place", new() { ["tile"] = "Containers", ["at"] = Tile(2, -1) });
        Send("interact", new() { ["hold"] = Hold, ["at"] = Tile(2, -1) });
        Expect("a right click opened no chest", () => Bot.chest >= 0);
        Send("place", new() { ["tile"] = "Signs", ["at"] = Tile(-3, -1) });
        Send("interact", new() { ["hold"] = Hold, ["at"] = Tile(-3, -1) });
        Expect("a right click opened no sign", () => Bot.sign >= 0);
    }

    private void WearShackle()
    {
        int before = Bot.statDefense;
        Send("equip", new() { ["item"] = "Shackle" });
        Expect("a shackle gave no defense", () => Bot.statDefense > before);
    }

    private void OutlastBuff()
    {
        int before = Bot.statDefense;
        Send("buff", new() { ["buff"] = "Ironskin", ["ticks"] = 30 });
        Expect("Ironskin gave no defense", () => Bot.statDefense > before);
        Expect("Ironskin did not run out", () => !Bot.HasBuff(BuffID.Ironskin));
    }

    private void DropAndPickUp()
    {
        Give("Gel");
        Send("drop", new() { ["item"] = "Gel" });
        Wait(30);
        Item gel = Array.Find(Main.item, item => item.active && item.type == ItemID.Gel) ?? throw new Refusal("what it threw did not stay on the ground");
        gel.Center = Bot.Center;
        Expect("it did not pick up an item at its feet", () => Bot.HasItem(ItemID.Gel));
    }

    private void OpenBag()
    {
        Give("HerbBag");
        var drops = (List<Row>)Send("open", new() { ["item"] = "HerbBag" })["drops"];
        Expect("nothing came out of a bag", () => !Bot.HasItem(ItemID.HerbBag) && drops.Count > 0);
    }

    private void TeleportFar()
    {
        Send("teleport", new() { ["to"] = Tile(200, -60) });
        Expect("it did not arrive", () => Area.TileOf(Bot)[0] == Main.spawnTileX + 200);
    }

    private void TakeDamage()
    {
        Send("hurt", new() { ["damage"] = 20 });
        Expect("it lost no life", IsHurt);
    }

    private void DieAndRespawn()
    {
        Send("die");
        Expect("it did not respawn", () => !Bot.dead, ticks: 1_000);
    }

    private void TouchZombie()
    {
        Expect("it stayed immune", () => !Bot.immune);
        Spawn("Zombie", tilesAway: 0);
        Expect("a zombie did not hurt it", IsHurt);
    }

    private void StandInArrowsWay()
    {
        Expect("it stayed immune", () => !Bot.immune);
        Projectile.NewProjectile(new EntitySource_Misc(Hooks.Staged), Bot.Center - new Vector2(64, 0), new Vector2(8, 0), ProjectileID.WoodenArrowHostile, 10, 0);
        Expect("a hostile arrow did not hurt it", IsHurt);
    }

    private void KillZombie()
    {
        int banner = Item.NPCtoBanner(NPCID.Zombie), before = NPC.killCount[banner];
        NPC zombie = Spawn("Zombie", tilesAway: 12);
        // This is how a projectile or a mod strikes. A weapon would make the trial rest on another ability.
        using (OwnPlayer.AsLocal())
            zombie.SimpleStrikeNPC(zombie.lifeMax * 10, hitDirection: 0);
        Expect("its kill did not count towards a banner", () => NPC.killCount[banner] > before);
    }

    private void KillExpertBoss()
    {
        int mode = Main.GameMode;
        Main.GameMode = Expert;
        try
        {
            Spawn("KingSlime", tilesAway: 40);
            Send("kill", new() { ["npc"] = "KingSlime" });
            Expect("an expert boss left no bag", () => Main.item.Any(item => item.active && item.type == ItemID.KingSlimeBossBag));
        }
        finally
        {
            Main.GameMode = mode;
        }
    }

    private void StandInSnow()
    {
        Send("settile", new() { ["tile"] = "SnowBlock", ["area"] = new[] { Main.spawnTileX - 40, Main.spawnTileY, 80, 30 } });
        Expect("2,400 blocks of snow made no snow biome", () => Bot.ZoneSnow);
    }

    private void AwaitSpawn()
    {
        Send("set_world", new() { ["natural_spawns"] = true, ["blood_moon"] = true });
        Expect("nothing spawned around it", () => Main.npc.Any(npc => npc.active && !npc.townNPC), ticks: 10_000);
    }

    private void Roll()
    {
        object read = Send("chat")["next"];
        Send("say", new() { ["text"] = "/roll" });
        Send("say", new() { ["text"] = "hello" });
        var lines = (string[])Send("chat", new() { ["since"] = read })["lines"];
        Expect("its chat did not show a roll and its own line", () => lines is [string roll, "hello"] && roll.Contains(Bot.name), ticks: 0);
    }

    private void CraftTorches()
    {
        Give("Gel");
        Give("Wood");
        Send("craft", new() { ["item"] = "Torch" });
        Expect("gel and wood did not become torches", () => Bot.HasItem(ItemID.Torch) && !Bot.HasItem(ItemID.Gel));
    }

    private void BuyTorch()
    {
        Give("GoldCoin");
        Spawn("Merchant", tilesAway: 3);
        Send("talk", new() { ["npc"] = "Merchant", ["buy"] = "Torch" });
        Expect("a coin bought no torch", () => Bot.HasItem(ItemID.Torch) && !Bot.HasItem(ItemID.GoldCoin));
    }

    private void Reenter()
    {
        int[] at = Tile(5, -5);
        Player before = Bot;
        Give("Ruby");
        Bot.hairDye = 1;
        Send("settile", new() { ["tile"] = "Glass", ["area"] = new[] { at[0], at[1], 1, 1 } });
        Send("reenter");
        Expect("its character was not saved and loaded", () => Bot != before && Bot.HasItem(ItemID.Ruby) && Bot.hairDye == 1);
        Expect("the world was not saved", () => Main.tile[at[0], at[1]].TileType == TileID.Glass);
    }

    private static bool IsHurt() => Bot.statLife < Bot.statLifeMax2;

    /// <summary>Returns the tile at an offset from the world's spawn, which is in the arena's floor.</summary>
    private static int[] Tile(int right, int down) => [Main.spawnTileX + right, Main.spawnTileY + down];

    private void Give(string item, int count = 1) => Send("give", new() { ["item"] = item, ["count"] = count });

    private void Use(string item, int[] at = null, string button = "left", int ticks = 1) =>
        Send("use", new() { ["hold"] = Hold, ["item"] = item, ["at"] = at ?? Tile(5, -2), ["button"] = button, ["ticks"] = ticks });

    /// <summary>Spawns an NPC on the floor to the right of the bot, and returns it.</summary>
    private NPC Spawn(string npc, int tilesAway)
    {
        int type = (int)Send("spawn", new() { ["npc"] = npc, ["at"] = Tile(tilesAway, 0) })["id"];
        return Main.npc[NPC.FindFirstNPC(type)];
    }

    /// <summary>Carries out a verb, updating the world until it has answered, and returns the fields of its reply.</summary>
    private Row Send(string verb, Row fields = null)
    {
        Reply reply = session.Run(verb, fields ?? []);
        for (int tick = 0; reply.Poll != null && tick < LongestVerbTicks; tick++)
        {
            if (reply.Poll() is Reply next)
                reply = next;
            else
                Wait(1);
        }
        return reply.Fields ?? throw new Refusal($"{verb} answered {reply.Text ?? "nothing"}");
    }

    /// <summary>Updates the world until a condition holds, and fails the trial with that message if it takes too long.</summary>
    private void Expect(string otherwise, Func<bool> condition, int ticks = 300)
    {
        for (int tick = 0; !condition(); tick++)
        {
            if (tick >= ticks)
                throw new Refusal(otherwise);
            Wait(1);
        }
    }

    private void Wait(int ticks)
    {
        for (int tick = 0; tick < ticks; tick++)
            update(new GameTime());
    }
}
