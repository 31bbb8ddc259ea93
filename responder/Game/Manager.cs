using System;
using System.Diagnostics;
using System.Reflection;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The manager does what only the responder named by -tmlrun does: it keeps the game running, and ends it.</summary>
internal sealed class Manager
{
    private const BindingFlags AnyAccess = BindingFlags.Public | BindingFlags.NonPublic;

    /// <summary>A client that loses its server saves its character, so clients must end first.</summary>
    private const int ServerGraceMs = 1_000;

    private const int LoadFailedMenu = 200, LoadFailedWithNoBackupMenu = 201;

    private readonly Session session;
    private readonly Quitter quitter;
    private RunnerWatch runnerWatch;
    private Action<bool> setFocus;
    private Stopwatch sinceAutosave;
    private bool hasReportedFailedWorld;

    public Manager(Session session)
    {
        (this.session, quitter) = (session, new Quitter(session));
        (bool autoSave, bool autoPause) = (Main.autoSave, Main.autoPause);
        session.OnClose(() => (Main.autoSave, Main.autoPause) = (autoSave, autoPause));
        session.Attach("stopping autosaves in multiplayer", FindAutosaveClock);
        if (Main.dedServ)
        {
            session.Attach("updating an empty server", () => Pacer = new Pacer(session));
            session.Attach("starting quickly", Precompilation.Cancel);
        }
        else
            session.Attach("running without focus", FindFocus);
        if (Session.Flag("-tmlrunpid") is string pid)
            session.Attach("ending with the runner", () => runnerWatch = new RunnerWatch(int.Parse(pid), Main.dedServ ? ServerGraceMs : 0, session.Mod.Logger.Warn));
        session.OnClose(() => runnerWatch?.Dispose());
    }

    /// <summary>This is null except on a dedicated server.</summary>
    public Pacer Pacer { get; private set; }

    public bool Quitting => quitter.Quitting;

    /// <summary>Keeps autosave and pausing off and the window focused, and starts any quit. Call it on each frame.</summary>
    public void Frame()
    {
        quitter.Frame();
        if (Main.gameMenu)
        {
            ReportFailedWorld();
            return;
        }
        Main.autoSave = Main.autoPause = false;
        sinceAutosave?.Reset();
        setFocus?.Invoke(true);
    }

    /// <summary>Sets the evil of the world that is about to be made, from the flag -tmlrunevil.</summary>
    /// <remarks>A dedicated server has no flag of its own for this.</remarks>
    public void ChooseEvil()
    {
        if (Session.Flag("-tmlrunevil") is string evil)
            WorldGen.WorldGenParam_Evil = evil == "crimson" ? 1 : 0;
    }

    /// <summary>Makes the game end on the next frame, with or without saving.</summary>
    public void Quit(bool save)
    {
        // A save must not be cut short because the runner went away meanwhile.
        if (save)
            runnerWatch?.Dispose();
        quitter.Quit(save);
    }

    /// <summary>Logs once that this client's world has failed to load, if it has.</summary>
    /// <remarks>A client logs nothing when its world doesn't load, and waits on a page for a click.</remarks>
    private void ReportFailedWorld()
    {
        if (hasReportedFailedWorld || Main.dedServ || Main.menuMode is not (LoadFailedMenu or LoadFailedWithNoBackupMenu))
            return;
        hasReportedFailedWorld = true;
        session.Mod.Logger.Warn("The world failed to load");
    }

    /// <summary>Finds the game's timer for autosaves, so that it can be held at zero.</summary>
    /// <remarks>Only singleplayer heeds the setting. A server and its clients save whenever this clock runs out.</remarks>
    private void FindAutosaveClock() => sinceAutosave = typeof(Main).GetField("saveTime", AnyAccess | BindingFlags.Static)?.GetValue(null) as Stopwatch
        ?? throw new MissingFieldException(nameof(Main), "saveTime");

    /// <summary>Finds the private setter with which the window can be marked as focused.</summary>
    private void FindFocus()
    {
        MethodInfo setter = typeof(Main).BaseType.GetProperty("IsActive", AnyAccess | BindingFlags.Instance)?.GetSetMethod(nonPublic: true)
            ?? throw new MissingMethodException("Game", "set_IsActive");
        setFocus = setter.CreateDelegate<Action<bool>>(Main.instance);
    }
}
