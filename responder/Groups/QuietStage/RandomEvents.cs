using System;
using System.Diagnostics;
using System.Linq;
using Terraria;
using Terraria.GameContent.Events;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// This class stops the game from starting events at random. What a recipe or a mod starts runs as usual,
/// because the rates are changed only while the game's own code reads them.
/// </summary>
internal static class RandomEvents
{
    private const double MerchantsMorning = 27_000;

    private delegate void Turn(ref bool stopEvents);

    private delegate void TurnHook(Turn original, ref bool stopEvents);

    public static bool AreOff => Responder.Running is { Stage.RandomEvents: false } && Session.OwnsWorld;

    public static void Attach()
    {
        QuietStage.Detour("UpdateTime", new Action<Action>(UpdateTime));
        QuietStage.Detour(nameof(Main.UpdateTime_StartDay), new TurnHook(StartDayOrNight));
        QuietStage.Detour(nameof(Main.UpdateTime_StartNight), new TurnHook(StartDayOrNight));
    }

    /// <summary>Runs the game's update of the clock, with the chances and timers of random events held back.</summary>
    private static void UpdateTime(Action original)
    {
        if (!AreOff)
        {
            original();
            return;
        }
        // Rain and slime rain start, and end, at this rate. The game works it out anew right after using it.
        if (!Main.raining && !Main.slimeRain)
            Main.desiredWorldEventsUpdateRate = 0;
        // The travelling merchant comes in the morning, unless this says that he is there.
        NPC.travelNPC |= Main.dayTime && Main.time < MerchantsMorning;
        // Town NPCs move in, and cultists gather, when these timers run out.
        Main.checkForSpawns = 0;
        CultistRitual.recheck = double.Max(CultistRitual.recheck, 600);
        // The wind changes when this one does.
        Main.windCounter = int.Max(Main.windCounter, 600);
        // Sandstorms and fairies get this many rolls.
        int rolls = Main.worldEventUpdates;
        Main.worldEventUpdates = 0;
        try
        {
            original();
        }
        finally
        {
            Main.worldEventUpdates = rolls;
        }
    }

    /// <summary>Runs the game's start of a day or night, without the events that it would roll.</summary>
    /// <remarks>Blood moons, eclipses, invasions and bosses heed <c>stopEvents</c>. Meteors don't.</remarks>
    private static void StartDayOrNight(Turn original, ref bool stopEvents)
    {
        bool meteor = WorldGen.spawnMeteor;
        stopEvents |= AreOff;
        original(ref stopEvents);
        if (AreOff)
            WorldGen.spawnMeteor = meteor;
    }
}

/// <summary>These hooks stop stars from falling, and mark the part of an update in which the world changes by itself.</summary>
/// <remarks>Stars fall, plants grow and liquids flow between these two hooks.</remarks>
[Autoload(false)]
internal sealed class TmlRunWorldUpdate : ModSystem
{
    private static float starfall = 1;

    public static bool IsQuiet { get; private set; }

    public override void PreUpdateWorld()
    {
        if (!RandomEvents.AreOff)
            return;
        (starfall, Star.starfallBoost, IsQuiet) = (Star.starfallBoost, 0, true);
    }

    public override void PostUpdateWorld() => End();

    // A mod that throws in the world's update skips PostUpdateWorld.
    public override void PostUpdateEverything() => End();

    /// <summary>Restores the rate of falling stars after the world's update.</summary>
    private static void End()
    {
        if (IsQuiet)
            (Star.starfallBoost, IsQuiet) = (starfall, false);
    }
}

/// <summary>These hooks keep plants and pots that break by themselves from dropping anything.</summary>
/// <remarks>All over a world, wild plants die and pots break now and then, and leave items and critters.</remarks>
[Autoload(false)]
internal sealed class TmlRunPlants : GlobalTile
{
    private static readonly string[] GamesOwnUpdates = ["UpdateWorld_OvergroundTile", "UpdateWorld_UndergroundTile", "PlantAlch", "UpdateLiquid"];

    public override void KillTile(int i, int j, int type, ref bool fail, ref bool effectOnly, ref bool noItem) => noItem |= DiesByItself(type);

    // A pot has several tiles, and so drops its loot whatever noItem says.
    public override bool CanDrop(int i, int j, int type) => !DiesByItself(type);

    /// <summary>Tells whether the tile that is breaking now was broken by the game's own update of the world.</summary>
    private static bool DiesByItself(int type)
    {
        if (!TmlRunWorldUpdate.IsQuiet || type >= TileID.Count || !Main.tileCut[type])
            return false;
        // Wires and mods' hooks run in the world's update too, and may harvest a plant. Only the stack tells them apart.
        string[] callers = new StackTrace().GetFrames().Select(frame => frame.GetMethod()?.Name).ToArray();
        return callers.Intersect(GamesOwnUpdates).Any() && !callers.Contains("RandomUpdate");
    }
}
