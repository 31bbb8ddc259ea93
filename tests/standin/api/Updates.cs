// The game's update, under the game's own method names, since they show in stack traces.
using System;
using System.Linq;
using Microsoft.Xna.Framework;
using StandIn;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace Terraria;

public partial class Main
{
    /// <summary>An exception skips the rest of the update, and only the first-chance logger sees it.</summary>
    internal void Update(GameTime gameTime)
    {
        try
        {
            DoUpdate(ref gameTime);
        }
        catch (Exception)
        {
        }
    }

    private delegate void WholeUpdate(Main game, ref GameTime gameTime);

    protected void DoUpdate(ref GameTime gameTime)
    {
        if (Detours.Has(nameof(DoUpdate)))
            Detours.Run(nameof(DoUpdate), new WholeUpdate(RunUpdate), this, gameTime);
        else
            RunUpdate(this, ref gameTime);
    }

    private static void RunUpdate(Main game, ref GameTime gameTime)
    {
        if (dedServ)
            Server.Receive();
        else
            Client.Receive();
        AutoSave();
        hasFocus = game.IsActive;
        if (!dedServ && hasFocus)
            Controls.ReadDevices();
        gamePaused = netMode == NetmodeID.SinglePlayer && !hasFocus;
        GameUpdateCount++;
        if ((dedServ || !gameMenu) && !gamePaused)
            DoUpdateInWorld();
    }

    private static void DoUpdateInWorld()
    {
        bool ownsWorld = netMode != NetmodeID.MultiplayerClient;
        if (!ownsWorld)
            Client.SyncPlayer();
        Loaded.Systems.ForEach(system => system.PreUpdateEntities());
        Loaded.Systems.ForEach(system => system.PreUpdatePlayers());
        if (!dedServ)
            LocalPlayer.Update();
        else if (player[0].active && !Netplay.Clients[0].IsActive)
            UpdateUnconnectedPlayer(player[0]);
        Loaded.Systems.ForEach(system => system.PostUpdatePlayers());
        if (ownsWorld)
            NPC.SpawnNPC();
        // An NPC, projectile or item whose update throws is replaced with a blank one.
        for (int slot = 0; slot < maxNPCs; slot++)
        {
            try
            {
                npc[slot].UpdateNPC(slot);
            }
            catch (Exception)
            {
                npc[slot] = new NPC();
            }
        }
        Loaded.Systems.ForEach(system => system.PostUpdateNPCs());
        for (int slot = 0; slot < maxProjectiles; slot++)
        {
            try
            {
                projectile[slot].Update(slot);
            }
            catch (Exception)
            {
                projectile[slot] = new Projectile();
            }
        }
        for (int slot = 0; slot < maxItems; slot++)
        {
            try
            {
                item[slot].UpdateItem(slot);
            }
            catch (Exception)
            {
                item[slot] = new Item();
            }
        }
        UpdateTime();
        if (ownsWorld)
        {
            try
            {
                WorldGen.UpdateWorld();
            }
            catch (Exception)
            {
            }
        }
        Loaded.Systems.ForEach(system => system.PostUpdateEverything());
    }

    /// <summary>The bot detours this, where in the game it detours Player.Update.</summary>
    private static void UpdateUnconnectedPlayer(Player player)
    {
        try
        {
            Detours.Run(nameof(UpdateUnconnectedPlayer), new Action<Player>(each => each.Update()), player);
        }
        catch (Exception)
        {
        }
    }
}

public partial class NPC
{
    private const int ActiveRangeX = 4032, ActiveRangeY = 2520;

    private static int ticks;

    public void UpdateNPC(int i)
    {
        whoAmI = i;
        if (active && Detours.Has(nameof(UpdateNPC)))
            Detours.Run(nameof(UpdateNPC), new Action<NPC, int>((npc, _) => npc.UpdateNPC_Inner()), this, i);
        else if (active)
            UpdateNPC_Inner();
    }

    private void UpdateNPC_Inner()
    {
        for (int slot = 0; slot < buffType.Length; slot++)
            (buffType[slot], buffTime[slot]) = buffTime[slot] > 1 ? (buffType[slot], buffTime[slot] - 1) : (0, 0);
        AI();
        if (Main.netMode != NetmodeID.MultiplayerClient && !townNPC && !IsNearAPlayer() && Loaded.All<GlobalNPC>().All(hooks => hooks.CheckActive(this)))
            (active, netUpdate) = (false, true);
        if (netUpdate && Main.dedServ)
            NetMessage.SendData(MessageID.SyncNPC, number: whoAmI);
        netUpdate = false;
    }

    public void AI()
    {
        if (Loaded.All<GlobalNPC>().Count(hooks => !hooks.PreAI(this)) > 0)
            return;
        VanillaAI();
        ModNPC?.AI();
        foreach (GlobalNPC hooks in Loaded.All<GlobalNPC>())
            hooks.AI(this);
    }

    /// <summary>An NPC with one of the game's AI styles faces its target. As in the game, nothing checks the index.</summary>
    public void VanillaAI()
    {
        if (aiStyle > 0)
            direction = Main.player[target].Center.X < Center.X ? -1 : 1;
        if (type == NPCID.Guide && Main.netMode != NetmodeID.MultiplayerClient && Main.GameUpdateCount % 20 == 0)
            FightNearestEnemy();
    }

    /// <summary>As in the game, a town NPC sees danger only in what can hit it. Here the two trade blows from afar.</summary>
    private void FightNearestEnemy()
    {
        NPC enemy = Array.Find(Main.npc, other => other is { active: true, townNPC: false } && other.type != NPCID.Bunny
            && DistanceTo(other) < 700 && Loaded.All<GlobalNPC>().All(hooks => hooks.CanHitNPC(other, this)));
        if (enemy == null)
            return;
        enemy.SimpleStrikeNPC(1, direction);
        SimpleStrikeNPC(1, -direction);
    }

    /// <summary>It spawns a bunny a second near each player, up to the limit. The game's spawns are random, and rarer.</summary>
    public static void SpawnNPC()
    {
        if (++ticks % 60 != 0)
            return;
        foreach (Player player in Main.player.Where(each => each.active))
        {
            (int rate, int most) = (600, 5);
            foreach (GlobalNPC hooks in Loaded.All<GlobalNPC>())
                hooks.EditSpawnRate(player, ref rate, ref most);
            if (Main.npc.Count(npc => npc.active && !npc.townNPC) < most)
                Main.npc[NewNPC(new EntitySource_Misc("natural"), (int)player.Bottom.X + 1200, (int)player.Bottom.Y, NPCID.Bunny)].netUpdate = true;
        }
    }

    private bool IsNearAPlayer() => Array.Exists(Main.player, player =>
        player.active && Math.Abs(player.Center.X - Center.X) < ActiveRangeX && Math.Abs(player.Center.Y - Center.Y) < ActiveRangeY);
}

public partial class Projectile
{
    public void Update(int i)
    {
        whoAmI = i;
        if (active && Detours.Has(nameof(Update)))
            Detours.Run(nameof(Update), new Action<Projectile, int>((projectile, _) => projectile.AI()), this, i);
        else if (active)
            AI();
    }

    private void AI()
    {
        ModProjectile?.AI();
        foreach (GlobalProjectile hooks in Loaded.All<GlobalProjectile>())
            hooks.AI(this);
        HitWhatItTouches();
        active = active && --timeLeft > 0;
    }
}

public partial class Item
{
    public void UpdateItem(int i)
    {
        whoAmI = i;
        if (!active)
            return;
        ModItem?.PostUpdate();
        foreach (GlobalItem hooks in Loaded.All<GlobalItem>())
            hooks.PostUpdate(this);
    }
}
