using System;
using System.Diagnostics;
using System.Reflection;
using System.Runtime.ExceptionServices;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group times the game's updates. Its detours are made at the first request, so they cost other scenarios nothing.</summary>
/// <remarks>They are hidden from stack traces, so that what is thrown under them isn't taken for the responder's.</remarks>
[StackTraceHidden]
public sealed partial class Measuring : VerbGroup
{
    private static Measurement measurement;

    /// <summary>This is the measurement during each update that counts, and otherwise null.</summary>
    private static Measurement timing;

    private bool isDetoured;

    private delegate void GameUpdate(Main game, ref GameTime time);

    private delegate void GameUpdateHook(GameUpdate original, Main game, ref GameTime time);

    internal override void Attach(Session session)
    {
        session.Resetting += () => measurement = null;
        session.OnClose(() => AppDomain.CurrentDomain.FirstChanceException -= OnThrown);
    }

    /// <summary>Starts to time some updates, after others that warm up.</summary>
    private Reply HandleMeasure(Arguments arguments, int ticks, int warmUp)
    {
        if (!isDetoured)
        {
            // Callees come before their callers: a changed method is compiled at once, and may inline what it calls.
            EntityUpdates.Time();
            MonoModHooks.Add(MethodOfMain("DoUpdate"), new GameUpdateHook(TimeUpdate));
            AppDomain.CurrentDomain.FirstChanceException += OnThrown;
            isDetoured = true;
        }
        measurement = new Measurement(ticks, warmUp);
        return Reply.Ok(new Row());
    }

    /// <summary>Reports the measurement, or how many updates it still needs.</summary>
    private static Reply HandleMeasured(Arguments arguments) =>
        Reply.Ok((measurement ?? throw new Refusal("nothing is being measured; send measure first")).Describe());

    internal static MethodInfo MethodOfMain(string name) =>
        typeof(Main).GetMethod(name, BindingFlags.Instance | BindingFlags.NonPublic) ?? throw new MissingMethodException(nameof(Main), name);

    /// <summary>Times one whole update, with every mod's hooks in it. One in which the world stood still doesn't count.</summary>
    private static void TimeUpdate(GameUpdate original, Main game, ref GameTime time)
    {
        if (measurement is not { TicksLeft: > 0 } running)
        {
            original(game, ref time);
            return;
        }
        long tick = Responder.Running.Tick;
        (timing, Cost.IsMeasuring) = (running, true);
        Cost before = Cost.SoFar;
        try
        {
            original(game, ref time);
        }
        finally
        {
            Cost spent = Cost.SoFar - before;
            (timing, Cost.IsMeasuring) = (null, false);
            if (Responder.Running?.Tick > tick)
                running.AddUpdate(spent);
        }
    }

    internal static void TimeNpc(Action<NPC, int> original, NPC npc, int slot)
    {
        if (timing == null)
        {
            original(npc, slot);
            return;
        }
        (int type, Cost before) = (npc.type, Cost.SoFar);
        original(npc, slot);
        timing.Npcs.Add(type, Cost.SoFar - before);
    }

    internal static void TimeProjectile(Action<Projectile, int> original, Projectile projectile, int slot)
    {
        if (timing == null)
        {
            original(projectile, slot);
            return;
        }
        (int type, Cost before) = (projectile.type, Cost.SoFar);
        original(projectile, slot);
        timing.Projectiles.Add(type, Cost.SoFar - before);
    }

    /// <summary>Notes every exception in a timed update, also one that is caught or that the game is told to ignore.</summary>
    private static void OnThrown(object sender, FirstChanceExceptionEventArgs thrown)
    {
        if (Cost.IsMeasuring)
            timing?.NoteException(thrown.Exception);
    }
}
