using System;
using System.Reflection;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>Ends a managed game as a player or an admin would, so that mods' hooks for leaving a world run.</summary>
internal sealed class Quitter
{
    private const int BusyMenu = 10;
    private const int EndedEarly = 70;

    private Action onNextFrame;
    private bool seesUnloading = !Main.dedServ;
    private volatile bool hasLeftWorld;

    public Quitter(Session session)
    {
        if (Main.dedServ)
            session.Attach("noticing a mod that ends the server while it quits", WatchUnloading);
        AppDomain.CurrentDomain.ProcessExit += OnExit;
        session.OnClose(() => AppDomain.CurrentDomain.ProcessExit -= OnExit);
    }

    public bool Quitting { get; private set; }

    /// <summary>The game starts to quit on the next frame, so that the reply is written first.</summary>
    public void Quit(bool save) => (Quitting, onNextFrame) = (true, Main.dedServ ? () => StopServer(save) : () => LeaveWorld(save));

    public void Frame()
    {
        (Action start, onNextFrame) = (onNextFrame, null);
        start?.Invoke();
    }

    private static void StopServer(bool save) => (Netplay.SaveOnServerExit, Netplay.Disconnect) = (save, true);

    private void LeaveWorld(bool save)
    {
        try
        {
            if (save)
                SystemLoader.PreSaveAndQuit();
        }
        catch (Exception)
        {
            // The game has logged it, and the saves are still wanted.
        }
        (Main.menuMode, Main.gameMenu) = (BusyMenu, true);
        if (save)
        {
            WorldGen.SaveAndQuit(Exit);
            return;
        }
        SystemLoader.OnWorldUnload();
        Exit();
    }

    /// <summary>The game's own exit would store the manager's settings in config.json.</summary>
    private void Exit()
    {
        hasLeftWorld = true;
        Environment.Exit(0);
    }

    /// <summary>This is the last that a server does before it ends.</summary>
    private void WatchUnloading()
    {
        MethodInfo unload = typeof(SystemLoader).GetMethod(nameof(SystemLoader.OnWorldUnload));
        MonoModHooks.Add(unload, new Action<Action>(original =>
        {
            original();
            hasLeftWorld = Quitting;
        }));
        seesUnloading = true;
    }

    /// <summary>A mod's Environment.Exit(0) in a hook would look like a clean end. The log is closed by now.</summary>
    private void OnExit(object sender, EventArgs e)
    {
        if (!Quitting || hasLeftWorld || !seesUnloading || Environment.ExitCode != 0)
            return;
        Console.WriteLine("tmlrun: something ended the process before the game had left its world");
        Environment.ExitCode = EndedEarly;
    }
}
