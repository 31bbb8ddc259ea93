using System;
using Terraria;
using Terraria.Utilities;

namespace TmlRun;

/// <summary>This class decides what the game's random generators give, from the seeds that it has been handed.</summary>
/// <remarks>
/// Each action and each world update starts from a seed of its own. So what one of them draws, which may depend on the
/// weather or on how long a request took, changes nothing for the next.
/// </remarks>
internal static class RandomNumbers
{
    /// <summary>Each action draws its seeds from this, unless a <c>seed</c> step is in force. It outlasts a reset, so that trials differ.</summary>
    public static UnifiedRandom ScenarioSeeds { get; set; }

    /// <summary>Mods draw from this while the world loads and the bot enters. It is null once the scenario has begun.</summary>
    private static UnifiedRandom start;

    private static int firstOfStart;
    private static bool wasStartUsed;

    /// <summary>This seeds each generator that is made without a seed. It is null on the threads that are not seeded.</summary>
    [ThreadStatic]
    private static UnifiedRandom seedsOfNew;

    /// <summary>Gives the generators of this thread new seeds from a source.</summary>
    public static void Reseed(UnifiedRandom source)
    {
        // In place, since a mod may hold on to Main.rand.
        Main.rand.SetSeed(source.Next());
        WorldGen.genRand.SetSeed(source.Next());
    }

    /// <summary>Makes the generators that this thread creates without a seed take one from a source.</summary>
    public static void SeedNewGeneratorsFrom(UnifiedRandom source) => seedsOfNew = source;

    /// <summary>Seeds a generator that was just made without a seed, and so has taken the time for one.</summary>
    public static void SeedNew(UnifiedRandom generator)
    {
        if (seedsOfNew != null)
            generator.SetSeed(seedsOfNew.Next());
    }

    /// <summary>Sets the seed that mods draw from until <see cref="EndStart"/>.</summary>
    public static void BeginStart(int seed) => (start, firstOfStart) = (new UnifiedRandom(seed), new UnifiedRandom(seed).Next());

    /// <summary>Puts the scenario's seed in force on this thread while a world loads or the bot enters, until the result is disposed.</summary>
    public static IDisposable SeedEntering() => ScenarioSeeds == null ? null : new Scope(start ?? new UnifiedRandom(ScenarioSeeds.Next()));

    /// <summary>Ends the start, and returns whether anything has drawn from the scenario's seed in it.</summary>
    public static bool EndStart()
    {
        wasStartUsed |= start != null && start.Next() != firstOfStart;
        start = null;
        return wasStartUsed;
    }

    private sealed class Scope : IDisposable
    {
        private readonly (UnifiedRandom Rand, UnifiedRandom SeedsOfNew) before = (Main.rand, seedsOfNew);

        public Scope(UnifiedRandom rand)
        {
            // The game itself uses the other generators here, so they follow the launch's seed, which scenarios share.
            (Main.rand, seedsOfNew) = (rand, new UnifiedRandom(ScenarioSeeds.Next()));
            WorldGen.genRand.SetSeed(ScenarioSeeds.Next());
        }

        public void Dispose() => (Main.rand, seedsOfNew) = before;
    }
}
