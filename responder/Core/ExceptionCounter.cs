using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Threading;

namespace TmlRun;

/// <summary>Counts every exception that is thrown under a mod's code, caught or not.</summary>
internal sealed class ExceptionCounter : IDisposable
{
    private const int MaxRows = 100;
    private const int MaxMessage = 2_000;

    [ThreadStatic]
    private static bool counting;

    private readonly Dictionary<(Type, string, MethodBase, int), Row> rows = new();
    private readonly ConditionalWeakTable<Exception, Sighting> sightings = new();
    private readonly Func<Assembly, string> modOf;
    private readonly Func<long> tick;
    private readonly EventLog events;
    private long total;

    public ExceptionCounter(Func<Assembly, string> modOf, Func<long> tick, EventLog events)
    {
        (this.modOf, this.tick, this.events) = (modOf, tick, events);
        events.Watch("exception");
        AppDomain.CurrentDomain.FirstChanceException += OnThrown;
    }

    public long Total => Interlocked.Read(ref total);

    public void Dispose() => AppDomain.CurrentDomain.FirstChanceException -= OnThrown;

    public Row[] Rows()
    {
        lock (rows)
            return rows.Values.Select(row => new Row().With(row)).ToArray();
    }

    private void OnThrown(object sender, FirstChanceExceptionEventArgs thrown)
    {
        if (counting)
            return;
        counting = true;
        try
        {
            // An exception that left this handler would end the process.
            Quiet.Catch(() => Count(thrown.Exception), _ => true);
        }
        finally
        {
            counting = false;
        }
    }

    private void Count(Exception error)
    {
        if (error.Source == Refusal.Mark || IsPassedOn(error) || Culprit() is not StackFrame frame)
            return;
        string mod = modOf(frame.GetMethod().Module.Assembly);
        string type = error.GetType().FullName;
        string message = Words.Cut(error.Message ?? "", MaxMessage);
        var place = sightings.TryGetValue(error, out Sighting earlier) ? earlier.Place : (frame.GetMethod(), frame.GetILOffset());
        sightings.AddOrUpdate(error, new Sighting(tick(), place));
        lock (rows)
        {
            var key = (error.GetType(), message, place.Item1, place.Item2);
            if (rows.TryGetValue(key, out Row row))
                row["count"] = (long)row["count"] + 1;
            else if (rows.Count < MaxRows)
                rows[key] = new Row { ["type"] = type, ["message"] = message, ["stack"] = StackText(), ["mod"] = mod, ["count"] = 1L };
        }
        Interlocked.Increment(ref total);
        events.Record("exception", new Row { ["exception"] = type, ["message"] = message, ["mod"] = mod });
    }

    /// <summary>A rethrow or a wrapper of one that was counted in this very tick.</summary>
    private bool IsPassedOn(Exception error) =>
        error != null && ((sightings.TryGetValue(error, out Sighting seen) && seen.Tick == tick()) || IsPassedOn(error.InnerException));

    /// <summary>The innermost frame of a mod, unless that is a responder going about its own work.</summary>
    private StackFrame Culprit()
    {
        StackFrame frame = ThrowingFrames(false).FirstOrDefault(each => each.GetMethod() is MethodBase method && modOf(method.Module.Assembly) != null);
        return frame?.GetMethod().DeclaringType?.Namespace == typeof(ExceptionCounter).Namespace ? null : frame;
    }

    private static string StackText() => new StackTrace(ThrowingFrames(true)).ToString().TrimEnd();

    private static IEnumerable<StackFrame> ThrowingFrames(bool withLines) => new StackTrace(withLines).GetFrames()
        .SkipWhile(frame => frame.GetMethod() is not { Name: nameof(OnThrown) } method || method.DeclaringType != typeof(ExceptionCounter))
        .Skip(1);

    private sealed record Sighting(long Tick, (MethodBase, int) Place);
}
