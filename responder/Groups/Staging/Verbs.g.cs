// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Staging
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("arena", "Clear a flat floor at the world's spawn.")
        {
            Needs = Needs.Server,
            Fields = "width height",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleArena(arguments,
                width: arguments.Has("width") ? (int)arguments.Whole("width", 1, 400) : 80,
                height: arguments.Has("height") ? (int)arguments.Whole("height", 3, 100) : 30),
        });
        Serve(new Verb("place", "Place a whole object, with its tile entity.")
        {
            Needs = Needs.Server,
            Fields = "tile at style support",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandlePlace(arguments,
                tile: ContentKind.Named("tile").ReadId(arguments, "tile"),
                at: Area.ReadPoint(arguments, "at"),
                style: arguments.Has("style") ? (int)arguments.Whole("style", 0, 1000) : 0,
                support: arguments.Has("support") ? arguments.Flag("support") : false),
        });
        Serve(new Verb("break", "Break a tile, with its drops.")
        {
            Needs = Needs.Server,
            Fields = "at",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleBreak(arguments,
                at: Area.ReadPoint(arguments, "at")),
        });
        Serve(new Verb("liquid", "Fill an area with a liquid, or drain it.")
        {
            Needs = Needs.Server,
            Fields = "kind area",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleLiquid(arguments,
                kind: arguments.Choice("kind", "water", "lava", "honey", "shimmer", "none"),
                area: Area.Read(arguments, "area", 16384)),
        });
        Serve(new Verb("strike", "Hit NPCs, except invulnerable ones.")
        {
            Needs = Needs.Server,
            Fields = "npc handles damage",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleStrike(arguments,
                npc: arguments.Is("npc", "all") ? null : ContentKind.Named("npc").ReadId(arguments, "npc"),
                handles: arguments.Has("handles") ? arguments.Texts("handles") : null,
                damage: (int)arguments.Whole("damage", 1, 1000000000)),
        });
        Serve(new Verb("kill", "Kill NPCs, with their loot.")
        {
            Needs = Needs.Server,
            Fields = "npc handles",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleKill(arguments,
                npc: arguments.Is("npc", "all") ? null : ContentKind.Named("npc").ReadId(arguments, "npc"),
                handles: arguments.Has("handles") ? arguments.Texts("handles") : null),
        });
        Serve(new Verb("set_world", "Set progress, what happens by itself, and whether the clock runs.")
        {
            Needs = Needs.Nothing,
            Fields = "hardmode blood_moon downed natural_spawns clock holiday random_events active_town_npcs",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleSetWorld(arguments,
                hardmode: arguments.Has("hardmode") ? arguments.Flag("hardmode") : null,
                bloodMoon: arguments.Has("blood_moon") ? arguments.Flag("blood_moon") : null,
                downed: arguments.Has("downed") ? arguments.Texts("downed", "KingSlime", "EyeofCthulhu", "EaterofWorldsHead", "BrainofCthulhu", "QueenBee", "SkeletronHead", "Deerclops", "QueenSlimeBoss", "TheDestroyer", "Retinazer", "Spazmatism", "SkeletronPrime", "Plantera", "Golem", "DukeFishron", "HallowBoss", "CultistBoss", "MoonLordCore") : null,
                naturalSpawns: arguments.Has("natural_spawns") ? arguments.Flag("natural_spawns") : null,
                clock: arguments.Has("clock") ? arguments.Flag("clock") : null,
                holiday: arguments.Has("holiday") ? arguments.Choice("holiday", "none", "halloween", "christmas") : null,
                randomEvents: arguments.Has("random_events") ? arguments.Flag("random_events") : null,
                activeTownNpcs: arguments.Has("active_town_npcs") ? arguments.Flag("active_town_npcs") : null),
        });
        Serve(new Verb("seed", "Seed the random numbers.")
        {
            Needs = Needs.Nothing,
            Fields = "seed",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleSeed(arguments,
                seed: (int)arguments.Whole("seed", 0, 2147483647)),
        });
    }
}
