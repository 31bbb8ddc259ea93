using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Reflection;
using System.Threading;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// The pacer decides when a managed server updates its world: at the game's own pace, several times in each frame, or in
/// lock-step, which is only while a request is waiting for it. It also keeps a server with no client updating.
/// </summary>
/// <remarks>
/// Its frames are hidden from stack traces, so that what an update throws isn't taken for the responder's own. For the same
/// reason no other method of the responder may be on the stack when it runs an update.
/// </remarks>
[StackTraceHidden]
internal sealed class Pacer
{
    private const BindingFlags AnyMember = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance;

    /// <summary>The server's loop sleeps for what is left of this time.</summary>
    private const double FrameMs = 17;

    /// <summary>After a reply the slot is watched closely for this long, then each millisecond, and then once a frame.</summary>
    private const double EagerMs = 5, AttentiveMs = 1_000;

    private const int EmptyServerPollMs = 5, HardmodeStartMs = 100;

    // The server's own loop calls Update, which swallows what an update throws. DoUpdate would not.
    private readonly Action<GameTime> update = (typeof(Main).GetMethod("Update", AnyMember, [typeof(GameTime)])
        ?? throw new MissingMethodException(nameof(Main), "Update")).CreateDelegate<Action<GameTime>>(Main.instance);

    private readonly FieldInfo frameHook = typeof(Main).GetField(nameof(Main.OnTickForThirdPartySoftwareOnly), AnyMember)
        ?? throw new MissingFieldException(nameof(Main), nameof(Main.OnTickForThirdPartySoftwareOnly));

    private readonly Action tellWatchdog = typeof(Main).Assembly.GetType("Terraria.ModLoader.Engine.ServerHangWatchdog")
        ?.GetMethod("Checkin", AnyMember)?.CreateDelegate<Action>();

    private readonly List<Func<bool?>> responders = Responders;
    private volatile bool isLockStep = Session.Flag("-tmlrunheld") != null;
    private int times = 1;
    private bool isRunning, wasHardmode;
    private long activeAt;

    public Pacer(Session session)
    {
        MethodInfo check = typeof(Netplay).GetMethod("UpdateConnectedClients", AnyMember)
            ?? throw new MissingMethodException(nameof(Netplay), "UpdateConnectedClients");
        // The loader undoes this detour when the mod unloads.
        MonoModHooks.Add(check, new Action<Action>(CheckClients));
        Main.OnTickForThirdPartySoftwareOnly += OnFrame;
        session.OnClose(() => Main.OnTickForThirdPartySoftwareOnly -= OnFrame);
        // Lock-step outlasts a reset, or what follows one would not repeat.
        session.Resetting += () => times = 1;
    }

    /// <summary>
    /// Lists a function of each responder in this process, whichever mod carries it. The function serves a waiting request.
    /// It returns true if that needs a world update, false if it has been answered, and null if there was none.
    /// </summary>
    public static List<Func<bool?>> Responders
    {
        get
        {
            const string Key = "tmlrun responders 1";
            if (AppDomain.CurrentDomain.GetData(Key) is not List<Func<bool?>> shared)
                AppDomain.CurrentDomain.SetData(Key, shared = new());
            return shared;
        }
    }

    public bool IsLockStep => isLockStep;

    private static bool HasClient => Array.Exists(Netplay.Clients, static client => client != null && (client.IsActive || client.IsConnected()));

    /// <summary>Sets the number of updates in each frame, or lock-step for null.</summary>
    public void SetSpeed(int? wanted)
    {
        if (wanted != 1 && HasClient)
            throw new Refusal(NeedsEmptyServer);
        (isLockStep, times) = (wanted == null, wanted ?? 1);
    }

    public const string NeedsEmptyServer = "only a server with no client can be fast-forwarded; launch it as server or bot";

    /// <summary>Runs the game's check for clients, on its network thread, if there are any. In lock-step they are kept waiting.</summary>
    private void CheckClients(Action original)
    {
        // With nobody there the original only clears the flag that makes the server update, and its loop would spin.
        if (isLockStep || !HasClient)
        {
            Thread.Sleep(EmptyServerPollMs);
            return;
        }
        original();
        Netplay.HasClients = true;
    }

    /// <summary>Runs the updates that are due before the server's next frame, and says whether that frame has one of its own.</summary>
    private void OnFrame()
    {
        if (isRunning)
            return;
        isRunning = true;
        try
        {
            if (isLockStep)
                ServeInLockStep();
            for (int done = 1; done < times && !Netplay.Disconnect && !HasClient; done++)
                RunUpdate();
        }
        finally
        {
            (isRunning, Netplay.HasClients) = (false, !isLockStep);
        }
    }

    /// <summary>Serves requests, and runs the updates that they need, for so long that the server's loop has no time left to sleep.</summary>
    private void ServeInLockStep()
    {
        long started = Stopwatch.GetTimestamp();
        while (isLockStep && !Netplay.Disconnect)
        {
            bool? needsUpdate = Serve();
            if (needsUpdate != null)
                activeAt = Stopwatch.GetTimestamp();
            if (needsUpdate == true)
            {
                RunUpdate();
                continue;
            }
            double idleMs = Stopwatch.GetElapsedTime(activeAt).TotalMilliseconds;
            if (idleMs > AttentiveMs || Stopwatch.GetElapsedTime(started).TotalMilliseconds > FrameMs)
                return;
            if (idleMs > EagerMs)
                Thread.Sleep(1);
            else
                Pause.Briefly();
        }
    }

    /// <summary>Lets each responder serve, and returns the most that any of them needs.</summary>
    private bool? Serve()
    {
        bool? needsUpdate = null;
        foreach (Func<bool?> serve in responders)
            if (serve() is bool needs)
                needsUpdate = needs || needsUpdate == true;
        return needsUpdate;
    }

    /// <summary>Waits while the game turns the world to hardmode on another thread, so that this takes no ticks.</summary>
    private void AwaitHardmode()
    {
        // That thread sets the flag only once it has started.
        if (Main.hardMode && !wasHardmode)
            SpinWait.SpinUntil(static () => WorldGen.IsGeneratingHardMode, HardmodeStartMs);
        wasHardmode = Main.hardMode;
        for (; WorldGen.IsGeneratingHardMode; Thread.Sleep(1))
            tellWatchdog?.Invoke();
    }

    /// <summary>Does what one turn of the server's loop does, except sleep. The hook includes each responder's frame.</summary>
    private void RunUpdate()
    {
        if (isLockStep)
            AwaitHardmode();
        tellWatchdog?.Invoke();
        Netplay.HasClients = true;
        update(new GameTime());
        ((Action)frameHook.GetValue(null))();
    }
}
