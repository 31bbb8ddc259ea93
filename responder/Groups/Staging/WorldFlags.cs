using System.Linq;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.Utilities;

namespace TmlRun;

// These verbs set the world's flags and its random seed.
partial class Staging
{
    private static readonly string[] ServerOnlyFields = ["hardmode", "blood_moon", "downed", "natural_spawns", "random_events", "active_town_npcs"];
    private static readonly string[] QuietStageFields = ["holiday", "random_events", "active_town_npcs"];

    /// <summary>Sets whichever of the world's flags are given, after checking them all.</summary>
    private Reply HandleSetWorld(Arguments arguments, bool? hardmode, bool? bloodMoon, string[] downed, bool? naturalSpawns,
        bool? clock, string holiday, bool? randomEvents, bool? activeTownNpcs)
    {
        // Each side runs a clock of its own, and reads its own machine's date.
        if (!Session.OwnsWorld && ServerOnlyFields.Any(arguments.Has))
            throw new Refusal("a multiplayer client can set only its clock and its holiday; ask the server, as port<N>");
        if (QuietStageFields.FirstOrDefault(arguments.Has) is string field)
        {
            Session.RequireManager(field);
            OptionalGroups.Require("QuietStage", field);
        }
        if (naturalSpawns == true && !Stage.HasPlayer)
            throw new Refusal("the game spawns NPCs only around players, and this server has none; join one first");
        if (bloodMoon == true && Main.dayTime)
            throw new Refusal("a blood moon needs night; set the time to dusk or midnight first");
        if (downed != null)
        {
            OptionalGroups.Require("Bosses", "downed");
            OptionalGroups.BossFlags.Downed = downed;
        }
        Stage stage = Session.Stage;
        Main.hardMode = hardmode ?? Main.hardMode;
        Main.bloodMoon = bloodMoon ?? Main.bloodMoon;
        stage.ClockRuns = clock ?? stage.ClockRuns;
        stage.NaturalSpawns = naturalSpawns ?? stage.NaturalSpawns;
        stage.RandomEvents = randomEvents ?? stage.RandomEvents;
        stage.ActiveTownNpcs = activeTownNpcs ?? stage.ActiveTownNpcs;
        if (holiday != null)
            (stage.Holiday, Main.halloween, Main.xMas) = (holiday, holiday == "halloween", holiday == "christmas");
        Stage.Sync(MessageID.WorldData);
        return Reply.Ok(new Row());
    }

    /// <summary>Seeds the random numbers, so that the same requests then roll the same results.</summary>
    private Reply HandleSeed(Arguments arguments, int seed)
    {
        Session.Stage.Seeds = new UnifiedRandom(seed);
        Session.Stage.Reseed();
        return Reply.Ok(new Row());
    }
}

/// <summary>This hook stops the time of day while <c>set_world</c> has stopped the clock.</summary>
[Autoload(false)]
internal sealed class TmlRunClock : ModSystem
{
    public override void ModifyTimeRate(ref double timeRate, ref double tileUpdateRate, ref double eventUpdateRate)
    {
        if (Responder.Running is { Stage.ClockRuns: false })
            timeRate = 0;
    }
}
