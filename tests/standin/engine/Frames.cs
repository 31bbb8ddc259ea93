using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Linq;
using System.Threading;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace StandIn;

/// <summary>The main loop and the world's update. There is no physics and no vanilla AI.</summary>
internal static class Frames
{
    private const double FrameMs = 1000 / 60.0;
    private const int ActiveRangeX = 4032, ActiveRangeY = 2520;

    public static readonly ConcurrentQueue<Action> OnMainThread = new();

    private static readonly ConcurrentQueue<string> typed = new();
    private static int ticks;

    public static void Run(Func<bool> until, Action frame)
    {
        bool paced = !Launch.Has("-standinfast");
        var clock = Stopwatch.StartNew();
        double due = 0;
        try
        {
            while (!until())
            {
                while (typed.TryDequeue(out string line))
                    Obey(line);
                while (OnMainThread.TryDequeue(out Action work))
                    work();
                frame();
                due = Math.Max(due + FrameMs, clock.Elapsed.TotalMilliseconds);
                if (paced)
                    Thread.Sleep(TimeSpan.FromMilliseconds(Math.Max(0, due - clock.Elapsed.TotalMilliseconds)));
                else
                    Thread.Yield();
            }
        }
        catch (Exception error)
        {
            Log.Tml.Fatal($"Main engine crash\n{error}");
            Environment.Exit(1);
        }
    }

    public static void ReadConsole() => new Thread(() =>
    {
        while (Console.ReadLine() is string line)
            typed.Enqueue(line.Trim().ToLowerInvariant());
        Log.Tml.Warn("Console input not connected, ignoring...");
    }) { IsBackground = true, Name = "Server Input Thread" }.Start();

    /// <summary>The game's DoUpdate. It swallows exceptions, so one skips the rest of that update.</summary>
    public static void Update()
    {
        try
        {
            Main.GameUpdateCount++;
            if (Main.dedServ)
                Server.Receive();
            else
                Client.Receive();
            Main.AutoSave();
            Main.hasFocus = Main.instance.IsActive;
            if (!Main.dedServ && Main.hasFocus)
                Controls.ReadDevices();
            Main.gamePaused = Main.netMode == NetmodeID.SinglePlayer && !Main.hasFocus;
            if ((Main.dedServ || !Main.gameMenu) && !Main.gamePaused)
                UpdateWorld();
        }
        catch (Exception)
        {
            // The first-chance logger has seen it.
        }
    }

    private static void Obey(string line)
    {
        if (line is "exit" or "exit-nosave")
            (Netplay.SaveOnServerExit, Netplay.Disconnect) = (line == "exit", true);
        else if (line == "save")
            Server.Save();
        else if (line == "standin-unload")
            Loaded.Unload();
    }

    private static void UpdateWorld()
    {
        bool ownsWorld = Main.netMode != NetmodeID.MultiplayerClient;
        if (!ownsWorld)
            Client.SyncPlayer();
        ticks++;
        Loaded.Systems.ForEach(system => system.PreUpdateEntities());
        Loaded.Systems.ForEach(system => system.PreUpdatePlayers());
        if (!Main.dedServ)
            Main.LocalPlayer.Update();
        if (ownsWorld)
            SpawnNaturally();
        for (int slot = 0; slot < Main.maxNPCs; slot++)
            if (Main.npc[slot].active)
                UpdateNpc(Main.npc[slot], ownsWorld);
        Loaded.Systems.ForEach(system => system.PostUpdateNPCs());
        foreach (Projectile projectile in Main.projectile)
            projectile.active = projectile.active && --projectile.timeLeft > 0;
        (double rate, double unused) = (1, 1);
        foreach (ModSystem system in Loaded.Systems)
            system.ModifyTimeRate(ref rate, ref unused, ref unused);
        Main.bloodMoon &= !Main.dayTime;
        if ((Main.time += rate) > (Main.dayTime ? Main.dayLength : Main.nightLength))
            (Main.dayTime, Main.time) = (!Main.dayTime, 0);
        if (ownsWorld)
            Loaded.Systems.ForEach(system => system.PostUpdateWorld());
        Loaded.Systems.ForEach(system => system.PostUpdateEverything());
    }

    private static void UpdateNpc(NPC npc, bool ownsWorld)
    {
        try
        {
            npc.ModNPC?.AI();
        }
        catch (Exception)
        {
            // The game drops an NPC whose update throws.
            Main.npc[npc.whoAmI] = new NPC { whoAmI = npc.whoAmI };
            return;
        }
        if (ownsWorld && !npc.townNPC && !IsNearAPlayer(npc) && Loaded.All<GlobalNPC>().All(hooks => hooks.CheckActive(npc)))
            (npc.active, npc.netUpdate) = (false, true);
        if (npc.netUpdate && Main.dedServ)
            NetMessage.SendData(MessageID.SyncNPC, number: npc.whoAmI);
        npc.netUpdate = false;
    }

    private static bool IsNearAPlayer(NPC npc) => Array.Exists(Main.player, player =>
        player.active && Math.Abs(player.Center.X - npc.Center.X) < ActiveRangeX && Math.Abs(player.Center.Y - npc.Center.Y) < ActiveRangeY);

    /// <summary>A bunny a second near each player, up to the limit. The game's are random, and rarer.</summary>
    private static void SpawnNaturally()
    {
        if (ticks % 60 != 0)
            return;
        foreach (Player player in Main.player.Where(each => each.active))
        {
            (int rate, int most) = (600, 5);
            foreach (GlobalNPC hooks in Loaded.All<GlobalNPC>())
                hooks.EditSpawnRate(player, ref rate, ref most);
            if (Main.npc.Count(npc => npc.active && !npc.townNPC) < most)
                Main.npc[NPC.NewNPC(new EntitySource_Misc("natural"), (int)player.Bottom.X + 1200, (int)player.Bottom.Y, NPCID.Bunny)].netUpdate = true;
        }
    }
}
