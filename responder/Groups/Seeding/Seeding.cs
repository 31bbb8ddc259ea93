using System;
using System.Diagnostics;
using System.Reflection;
using Terraria;
using Terraria.IO;
using Terraria.ModLoader;
using Terraria.Utilities;

namespace TmlRun;

/// <summary>This group makes all that a managed game leaves to chance follow from the scenario's seed.</summary>
internal sealed partial class Seeding : VerbGroup
{
    internal override void Attach(Session session)
    {
        if (session.Manager == null)
            return;
        session.Mod.AddContent(new TmlRunSeededUpdates());
        if (Session.Flag("-tmlrunseed") is not string seed)
            return;
        RandomNumbers.BeginStart(int.Parse(seed));
        // Scenarios that share a game have its first updates in common, so those have a seed of their own.
        SetSeed(int.Parse(Session.Flag("-tmlrunlaunchseed") ?? seed));
        // When the mods are reloaded, the next responder must go on with new numbers.
        session.OnClose(() => Program.LaunchParameters["-tmlrunseed"] = Program.LaunchParameters["-tmlrunlaunchseed"] = $"{RandomNumbers.ScenarioSeeds.Next()}");
        session.Attach("seeding the loading of a world", () => Detour(typeof(WorldFile).GetMethod(nameof(WorldFile.LoadWorld)), new Action<Action<bool>, bool>(LoadWorld)));
        session.Attach("seeding the fireflies", () => Detour(typeof(NPC).GetMethod("setFireFlyChance"), new Action<Action>(SetFireflyChance)));
        session.Attach("seeding the wind", () => Detour(typeof(Main).GetMethod(nameof(Main.ResetWindCounter)), new Action<Action<bool>, bool>(ResetWindCounter)));
        // A WeightedRandom makes one of these, and that is how most mods choose what a town NPC says.
        session.Attach("seeding new generators", () => Detour(typeof(UnifiedRandom).GetConstructor([]), new Action<Action<UnifiedRandom>, UnifiedRandom>(Construct)));
    }

    /// <summary>Seeds all that follows, and reports whether the game's start has drawn from the seed of -tmlrunseed.</summary>
    private Reply HandleSeedScenario(Arguments arguments, int seed)
    {
        SetSeed(seed);
        // The game rolled this timer before any mod had loaded.
        Main.AmbienceServer?.ResetSpawnTime();
        return Reply.Ok(new Row { ["start_used_seed"] = RandomNumbers.EndStart() });
    }

    private void SetSeed(int seed)
    {
        RandomNumbers.ScenarioSeeds = new UnifiedRandom(seed);
        Session.Stage.Reseed();
    }

    private static void Detour(MethodBase method, Delegate hook) => MonoModHooks.Add(method ?? throw new MissingMethodException(), hook);

    // It is hidden so that what a mod throws while the world loads isn't taken for the responder's own.
    [StackTraceHidden]
    private static void LoadWorld(Action<bool> original, bool fromCloud)
    {
        using IDisposable seeded = RandomNumbers.SeedEntering();
        original(fromCloud);
    }

    /// <summary>Keeps the game's only use of <c>Main.rand</c> in loading a world from counting as a mod's.</summary>
    private static void SetFireflyChance(Action original)
    {
        UnifiedRandom rand = Main.rand;
        Main.rand = WorldGen.genRand;
        original();
        Main.rand = rand;
    }

    /// <summary>Rolls when the wind changes next, in the ranges of the game, which uses a generator that can't be seeded.</summary>
    private static void ResetWindCounter(Action<bool> original, bool resetExtreme)
    {
        Main.windCounter = WorldGen.genRand.Next(900, 2701);
        if (resetExtreme)
            Main.extremeWindCounter = WorldGen.genRand.Next(10, 31);
    }

    private static void Construct(Action<UnifiedRandom> original, UnifiedRandom generator)
    {
        original(generator);
        RandomNumbers.SeedNew(generator);
    }
}

/// <summary>This hook reseeds the game in each update, after the weather and before players, NPCs and the world.</summary>
[Autoload(false)]
internal sealed class TmlRunSeededUpdates : ModSystem
{
    public override void PreUpdateEntities() => Responder.Running?.Guard("seeding an update", static session => session.Stage.ReseedUpdate());
}
