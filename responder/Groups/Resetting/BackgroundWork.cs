using System;
using System.Collections.Concurrent;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Threading;
using Terraria;

namespace TmlRun;

/// <summary>This class tells whether a thread, task or timer is at work that is not the game's or the responder's.</summary>
/// <remarks>.NET hands an AsyncLocal on to every thread and task that is started, and calls back when one begins or ends.</remarks>
internal static class BackgroundWork
{
    private const int PatienceMs = 200;

    private static readonly string[] GameThreads = ["Server Hang Watchdog", "TCP Listen Thread", "Server Loop Thread", "Server Input Thread", ".NET File Watcher"];
    private static readonly ConcurrentDictionary<Thread, bool> running = new();
    private static AsyncLocal<bool> mark;
    private static long gamesTimers;

    /// <summary>It is true only with -tmlrunreuse, since the mark keeps this mod in memory after it is unloaded.</summary>
    public static bool IsWatched => mark != null;

    /// <summary>Starts to watch. As the module's initializer it runs on the loading thread, before any mod's Load.</summary>
    [ModuleInitializer]
    internal static void Start()
    {
        if (!Program.LaunchParameters.ContainsKey("-tmlrunreuse"))
            return;
        mark = new AsyncLocal<bool>(NoteChange);
        gamesTimers = Timer.ActiveCount;
        WatchThisThread();
        // In its first update the game starts to compile all of its code, on threads that have no names.
        FieldInfo preload = typeof(Main).GetField("OnEnginePreload", BindingFlags.Static | BindingFlags.NonPublic);
        if (preload?.GetValue(null) is Action start)
            preload.SetValue(null, new Action(() => mark.Value = false) + start + WatchThisThread);
    }

    /// <summary>Watches all that the current thread starts from now on.</summary>
    public static void WatchThisThread()
    {
        if (mark != null)
            mark.Value = true;
    }

    /// <summary>Waits a moment for all work to end, and says what is left, or returns null if nothing is.</summary>
    public static string DescribeUnfinished()
    {
        string left = null;
        SpinWait.SpinUntil(() => (left = Describe()) == null, PatienceMs);
        return left;
    }

    private static string Describe()
    {
        if (Timer.ActiveCount > gamesTimers)
            return "a timer or a delayed task is still waiting";
        if (ThreadPool.PendingWorkItemCount > 0)
            return "a task is still waiting";
        object broadcaster = typeof(Netplay).GetField("broadcastThread", BindingFlags.Static | BindingFlags.NonPublic)?.GetValue(null);
        Thread[] others = running.Keys
            .Where(thread => thread != Thread.CurrentThread && thread != broadcaster && !GameThreads.Contains(thread.Name) && thread.Name?.StartsWith("tmlrun") != true)
            .ToArray();
        return others is [] ? null : $"a thread or a task is still running: {string.Join(", ", others.Select(thread => thread.Name ?? "one with no name"))}";
    }

    private static void NoteChange(AsyncLocalValueChangedArgs<bool> change)
    {
        if (change.ThreadContextChanged && change.CurrentValue)
            running.TryAdd(Thread.CurrentThread, true);
        else
            running.TryRemove(Thread.CurrentThread, out _);
    }
}
