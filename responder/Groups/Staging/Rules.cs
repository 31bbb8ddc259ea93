using System.Linq;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.Utilities;

namespace TmlRun;

internal static class Rules
{
    private static readonly string[] ServersOwn = ["hardmode", "blood_moon", "downed", "natural_spawns", "random_events", "active_town_npcs"];
    private static readonly string[] OfTheQuietStage = ["holiday", "random_events", "active_town_npcs"];

    public static Reply Set(Session session, Arguments arguments)
    {
        Stage stage = session.Stage;
        // Each side runs a clock of its own, and reads its own machine's date.
        if (!Session.OwnsWorld && ServersOwn.Any(arguments.Has))
            throw new Refusal("a multiplayer client can set only its clock and its holiday; ask the server, as port<N>");
        if (OfTheQuietStage.FirstOrDefault(arguments.Has) is string field)
        {
            session.ManagerFor(field);
            Optional.Require("QuietStage", field);
        }
        string holiday = arguments.Has("holiday") ? arguments.Choice("holiday", "none", "halloween", "christmas") : null;
        bool events = arguments.Flag("random_events", stage.RandomEvents), town = arguments.Flag("active_town_npcs", stage.ActiveTownNpcs);
        if (arguments.Flag("natural_spawns", otherwise: false) && !Stage.HasPlayer)
            throw new Refusal("the game spawns NPCs only around players, and this server has none; join one first");
        bool hardmode = arguments.Flag("hardmode", Main.hardMode), bloodMoon = arguments.Flag("blood_moon", Main.bloodMoon);
        bool clock = arguments.Flag("clock", stage.ClockRuns);
        bool? spawns = arguments.Has("natural_spawns") ? arguments.Flag("natural_spawns") : stage.NaturalSpawns;
        if (arguments.Has("blood_moon") && bloodMoon && Main.dayTime)
            throw new Refusal("a blood moon needs night; set the time to dusk or midnight first");
        if (arguments.Has("downed"))
            SetDowned(arguments);
        (Main.hardMode, Main.bloodMoon, stage.ClockRuns, stage.NaturalSpawns) = (hardmode, bloodMoon, clock, spawns);
        (stage.RandomEvents, stage.ActiveTownNpcs) = (events, town);
        if (holiday != null)
            (stage.Holiday, Main.halloween, Main.xMas) = (holiday, holiday == "halloween", holiday == "christmas");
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
