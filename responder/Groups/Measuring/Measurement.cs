using System;
using System.Diagnostics;
using System.Linq;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>A measurement holds what some updates cost. It allocates nothing while they run.</summary>
/// <remarks>The warm-up is timed like the rest and then dropped, so that the timing code is warm too.</remarks>
internal sealed class Measurement(int ticks, int warmUp)
{
    /// <summary>The reply has at most so many points to plot, however long the measurement is.</summary>
    private const int MostPoints = 120;

    private readonly Cost[] updates = new Cost[ticks];
    private long firstEndedAt, lastEndedAt;
    private Exception exception;

    public int TicksLeft { get; private set; } = ticks + warmUp;
    public CostByType Npcs { get; } = new(ContentKind.Npcs, NPCLoader.NPCCount);
    public CostByType Projectiles { get; } = new(ContentKind.Projectiles, ProjectileLoader.ProjectileCount);

    public void AddUpdate(Cost cost)
    {
        int index = ticks - TicksLeft--;
        if (index == -1)
        {
            Npcs.Clear();
            Projectiles.Clear();
        }
        if (index < 0)
            return;
        (updates[index], lastEndedAt) = (cost, Stopwatch.GetTimestamp());
        if (index == 0)
            firstEndedAt = lastEndedAt;
    }

    /// <summary>Keeps the last exception, since the game's logger throws and catches others before the one that it logs comes here.</summary>
    public void NoteException(Exception thrown)
    {
        if (TicksLeft <= ticks)
            exception = thrown;
    }

    /// <summary>Returns the reply of <c>measured</c>, which has figures only once all updates have run with no exception.</summary>
    public Row Describe()
    {
        if (exception != null)
            return new Row { ["left"] = 0, ["exception"] = $"{exception.GetType().Name}: {Words.Cut(exception.Message, 200)}" };
        if (TicksLeft > 0)
            return new Row { ["left"] = TicksLeft };
        double[] ms = updates.Select(each => each.Ms).ToArray(), bytes = updates.Select(each => (double)each.Bytes).ToArray();
        return new Row
        {
            ["left"] = 0,
            ["ticks"] = ticks,
            ["ticks_per_second"] = Math.Round((ticks - 1) / Stopwatch.GetElapsedTime(firstEndedAt, lastEndedAt).TotalSeconds, 1),
            ["ms"] = Summarize(ms),
            ["bytes"] = Summarize(bytes),
            ["npcs"] = Npcs.Describe(ticks),
            ["projectiles"] = Projectiles.Describe(ticks),
            ["plot"] = new Row { ["ms"] = Plot(ms), ["bytes"] = Plot(bytes) },
        };
    }

    /// <summary>Rounds a figure to four decimals, which for milliseconds is about what the stopwatch can tell.</summary>
    public static double Round(double figure) => Math.Round(figure, 4);

    private static Row Summarize(double[] figures)
    {
        double[] sorted = figures.Order().ToArray();
        return new Row
        {
            ["mean"] = Round(sorted.Average()),
            ["p50"] = Percentile(sorted, 50),
            ["p95"] = Percentile(sorted, 95),
            ["p99"] = Percentile(sorted, 99),
            ["max"] = Percentile(sorted, 100),
        };
    }

    /// <summary>Returns the smallest figure that so many percent of all do not exceed.</summary>
    private static double Percentile(double[] sorted, int percent) => Round(sorted[(sorted.Length * percent + 99) / 100 - 1]);

    /// <summary>Splits the figures into equal runs, and returns the median and the largest of each.</summary>
    private static Row Plot(double[] figures)
    {
        int points = Math.Min(MostPoints, figures.Length);
        double[][] runs = Enumerable.Range(0, points)
            .Select(run => figures[(run * figures.Length / points)..((run + 1) * figures.Length / points)].Order().ToArray()).ToArray();
        return new Row { ["p50"] = runs.Select(run => Percentile(run, 50)), ["max"] = runs.Select(run => Percentile(run, 100)) };
    }
}

/// <summary>This class adds up what the updates of each type of NPC or projectile cost.</summary>
internal sealed class CostByType(ContentKind kind, int types)
{
    private readonly (Cost Cost, long Updates)[] totals = new (Cost, long)[types];

    public void Add(int type, Cost cost)
    {
        if ((uint)type < totals.Length)
            totals[type] = (totals[type].Cost + cost, totals[type].Updates + 1);
    }

    public void Clear() => Array.Clear(totals);

    /// <summary>Returns a row for each type that was updated, the costliest first, with its means for one tick.</summary>
    public Row[] Describe(int ticks) => Enumerable.Range(0, totals.Length)
        .Where(type => totals[type].Updates > 0).OrderByDescending(type => totals[type].Cost.Time)
        .Select(type => new Row
        {
            ["name"] = kind.NameOf(type),
            ["count"] = Measurement.Round((double)totals[type].Updates / ticks),
            ["ms"] = Measurement.Round(totals[type].Cost.Ms / ticks),
            ["bytes"] = Measurement.Round((double)totals[type].Cost.Bytes / ticks),
        }).ToArray();
}
