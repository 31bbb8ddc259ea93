using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Threading;

namespace TmlRun;

/// <summary>This note says that an exception was thrown while the bot was the local player.</summary>
/// <param name="WhyNeedsClient">This says why no real game would throw it. It is null if one might.</param>
internal sealed record BotNote(string WhyNeedsClient)
{
    public Row Fields => WhyNeedsClient == null ? new Row { ["bot_is_local"] = true } : new Row { ["needs_client"] = WhyNeedsClient };

    public string LogLine => WhyNeedsClient == null ? "That exception came while the bot was the local player" : $"That exception needs a client: {WhyNeedsClient}";
}

/// <summary>
/// Counts exceptions each time they are thrown, since the game logs each only once.
/// It leaves out what the game is told to ignore, and judges nothing: that is the runner's job.
/// </summary>
internal sealed class ExceptionCounter : IDisposable
{
    private const int MaxRows = 100;
    private const int MaxMessage = 2_000;

    [ThreadStatic]
    private static bool counting;

    private readonly Dictionary<(Type, string, MethodBase, int, BotNote), (Row Row, long Last)> rows = new();
    private readonly ConditionalWeakTable<Exception, LastCounted> lastCounted = new();
    private readonly SourceLines sources;
    private readonly Func<long> tick;
    private readonly EventLog events;
    private long total;

    public ExceptionCounter(SourceLines sources, Func<long> tick, EventLog events)
    {
        (this.sources, this.tick, this.events) = (sources, tick, events);
        events.Watch("exception");
        AppDomain.CurrentDomain.FirstChanceException += OnThrown;
    }

    /// <summary>Tells whether the game has just logged an exception. Without it, all count as logged.</summary>
    public Func<Exception, bool> WasLogged { get; set; }

    /// <summary>Returns the note for an exception on the main thread, or null if the bot is not the local player. Only a bot's server has it.</summary>
    public Func<Exception, StackFrame[], BotNote> NoteOf { get; set; }

    /// <summary>This thread updates the world. The game's own exceptions are counted only there.</summary>
    public Thread MainThread { get; set; }

    /// <summary>This is raised on the throwing thread for an exception that the game has just logged, with the mods' frames and any note about the bot.</summary>
    public event Action<string[], BotNote> Logged;

    public SourceLines Sources => sources;

    public long Total => Interlocked.Read(ref total);

    public void Dispose() => AppDomain.CurrentDomain.FirstChanceException -= OnThrown;

    /// <summary>Returns the distinct exceptions that were thrown most recently.</summary>
    public Row[] Rows()
    {
        lock (rows)
            return rows.Values.OrderBy(each => each.Last).TakeLast(MaxRows).Select(each => new Row().With(each.Row)).ToArray();
    }

    /// <summary>Looks at each exception as it is thrown, except refusals and those that counting itself throws.</summary>
    private void OnThrown(object sender, FirstChanceExceptionEventArgs thrown)
    {
        if (counting || thrown.Exception.Source == Refusal.Mark)
            return;
        counting = true;
        try
        {
            // An exception that left this handler would end the process.
            Quiet.Catch(() => Observe(thrown.Exception), _ => true);
        }
        finally
        {
            counting = false;
        }
    }

    /// <summary>Counts an exception if a mod's code threw it, or the game did on its main thread.</summary>
    private void Observe(Exception error)
    {
        StackFrame[] frames = ThrowingFrames();
        bool? logged = WasLogged?.Invoke(error);
        BotNote note = null;
        // An exception that can't be examined is still counted, as a fault.
        if (NoteOf != null && Thread.CurrentThread == MainThread)
            Quiet.Catch(() => note = NoteOf(error, frames), _ => true);
        if (logged == true)
            Logged?.Invoke(frames.Where(frame => sources.ModOf(frame) != null && !IsInResponder(frame)).Select(sources.Describe).ToArray(), note);
        if (IsPassedOn(error) || IsHarmless(error, frames))
            return;
        StackFrame innermost = Array.Find(frames, frame => sources.ModOf(frame) != null);
        if (innermost == null ? Thread.CurrentThread == MainThread : !IsInResponder(innermost))
            Count(error, frames, innermost ?? frames[0], note, isIgnoredIfNew: logged == false);
    }

    /// <summary>Adds one to the row of an exception and its place, and records an event for it.</summary>
    private void Count(Exception error, StackFrame[] frames, StackFrame site, BotNote note, bool isIgnoredIfNew)
    {
        string mod = sources.ModOf(site);
        string type = error.GetType().FullName;
        string message = Words.Cut(error.Message ?? "", MaxMessage);
        var place = lastCounted.TryGetValue(error, out LastCounted earlier) ? earlier.Place : (site.GetMethod(), site.GetILOffset());
        Row mark = note?.Fields ?? [];
        lock (rows)
        {
            var key = (error.GetType(), message, place.Item1, place.Item2, note);
            Row row = rows.GetValueOrDefault(key).Row;
            // The game's record has no lines, so it also stays silent about a second line of a method that has thrown before.
            if (row == null && isIgnoredIfNew && !rows.Keys.Any(each => (each.Item1, each.Item2, each.Item3) == (error.GetType(), message, place.Item1)))
                return;
            row ??= new Row { ["type"] = type, ["message"] = message, ["stack"] = string.Join('\n', frames.Select(sources.Describe)), ["mod"] = mod, ["count"] = 0L }.With(mark);
            row["count"] = (long)row["count"] + 1;
            rows[key] = (row, Interlocked.Increment(ref total));
        }
        lastCounted.AddOrUpdate(error, new LastCounted(tick(), place));
        events.Record("exception", new Row { ["exception"] = type, ["message"] = message, ["mod"] = mod }.With(mark));
    }

    /// <summary>Tells whether an exception is a rethrow, or a wrapper, of one that was counted in this very tick.</summary>
    private bool IsPassedOn(Exception error) =>
        error != null && ((lastCounted.TryGetValue(error, out LastCounted seen) && seen.Tick == tick()) || IsPassedOn(error.InnerException));

    /// <summary>Tells whether an exception is a command's UsageException, or comes from .NET's stack reader.</summary>
    /// <remarks>The runner passes over these too, so they must not show as events.</remarks>
    private static bool IsHarmless(Exception error, StackFrame[] frames) =>
        error.GetType().FullName == "Terraria.ModLoader.UsageException"
        || frames.Any(frame => frame.GetMethod()?.DeclaringType?.FullName == "System.Diagnostics.StackTraceSymbols");

    /// <summary>Tells whether a stack frame is in the responder's own code.</summary>
    private static bool IsInResponder(StackFrame frame) => frame.GetMethod()?.DeclaringType?.Namespace == typeof(ExceptionCounter).Namespace;

    /// <summary>Returns the current stack, from the method that threw outwards, without the hooks that the responder hides.</summary>
    private static StackFrame[] ThrowingFrames() => new StackTrace().GetFrames()
        .SkipWhile(frame => frame.GetMethod() is not { Name: nameof(OnThrown) } method || method.DeclaringType != typeof(ExceptionCounter))
        .Skip(1)
        .Where(frame => !IsInResponder(frame) || !frame.GetMethod().DeclaringType.IsDefined(typeof(StackTraceHiddenAttribute)))
        .ToArray();

    /// <summary>This records in which tick an exception was last counted, and where it was first thrown.</summary>
    private sealed record LastCounted(long Tick, (MethodBase, int) Place);
}
