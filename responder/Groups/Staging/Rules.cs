using System.Linq;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.Utilities;

namespace TmlRun;

internal static class Rules
{
    public static Reply Set(Stage stage, Arguments arguments)
    {
        // Each side runs a clock of its own.
        if (!Session.OwnsWorld && new[] { "hardmode", "blood_moon", "downed", "natural_spawns" }.Any(arguments.Has))
            throw new Refusal("a multiplayer client can set only its clock; ask the server, as port<N>");
        bool hardmode = arguments.Flag("hardmode", Main.hardMode), bloodMoon = arguments.Flag("blood_moon", Main.bloodMoon);
        bool clock = arguments.Flag("clock", stage.ClockRuns);
        bool? spawns = arguments.Has("natural_spawns") ? arguments.Flag("natural_spawns") : stage.NaturalSpawns;
        if (arguments.Has("blood_moon") && bloodMoon && Main.dayTime)
            throw new Refusal("a blood moon needs night; set the time to dusk or midnight first");
        if (arguments.Has("downed"))
            SetDowned(arguments);
        (Main.hardMode, Main.bloodMoon, stage.ClockRuns, stage.NaturalSpawns) = (hardmode, bloodMoon, clock, spawns);
        Stage.Sync(MessageID.WorldData);
        return Reply.Ok(new Row());
    }

    public static Reply Seed(Stage stage, Arguments arguments)
    {
        stage.Seeds = new UnifiedRandom((int)arguments.Whole("seed", 0, int.MaxValue));
        stage.Reseed();
        return Reply.Ok(new Row());
    }

    private static void SetDowned(Arguments arguments)
    {
        Optional.Require("Bosses", "downed");
        IBossFlags bosses = Optional.BossFlags;
        bosses.Downed = arguments.Raw("downed") is object[] names && names.All(name => bosses.Names.Contains(name as string))
            ? names.Cast<string>().ToArray()
            : throw arguments.Wrong("downed", $"a list from {Words.List(bosses.Names)}");
    }
}

[Autoload(false)]
internal sealed class TmlRunClock : ModSystem
{
    public override void ModifyTimeRate(ref double timeRate, ref double tileUpdateRate, ref double eventUpdateRate)
    {
        if (Responder.Running is { Stage.ClockRuns: false })
            timeRate = 0;
    }
}
