// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Mutations
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("time", "Set the clock. Write time:dawn|noon|dusk|midnight")
        {
            Needs = Needs.Server,
            Fields = "to",
            BaseForms = ["to"],
            Usage = "dawn|noon|dusk|midnight",
            OnlyReads = false,
            Run = arguments => HandleTime(arguments,
                to: arguments.Choice("to", "dawn", "noon", "dusk", "midnight")),
        });
        Serve(new Verb("weather", "Set the weather. Write weather:clear|rain|storm")
        {
            Needs = Needs.Server,
            Fields = "to",
            BaseForms = ["to"],
            Usage = "clear|rain|storm",
            OnlyReads = false,
            Run = arguments => HandleWeather(arguments,
                to: arguments.Choice("to", "clear", "rain", "storm")),
        });
        Serve(new Verb("spawn", "Spawn NPCs, by default at the world's spawn. Write spawn:id[,count]")
        {
            Needs = Needs.Server,
            Fields = "npc count at still life",
            BaseForms = ["npc", "npc,count"],
            Usage = "id[,count]",
            OnlyReads = false,
            Run = arguments => HandleSpawn(arguments,
                npc: ContentKind.Named("npc").ReadId(arguments, "npc"),
                count: arguments.Has("count") ? (int)arguments.Whole("count", 1, arguments.IsJson ? 200 : 50) : 1,
                at: arguments.Has("at") ? Area.ReadPoint(arguments, "at") : null,
                still: arguments.Has("still") ? arguments.Flag("still") : null,
                life: arguments.Has("life") ? (int)arguments.Whole("life", 1, 2147483647) : null),
        });
        Serve(new Verb("despawn", "Remove the NPCs with an id, or all but town NPCs. Write despawn:id|all")
        {
            Needs = Needs.Server,
            Fields = "npc handles",
            BaseForms = ["npc"],
            Usage = "id|all",
            OnlyReads = false,
            Run = arguments => HandleDespawn(arguments,
                npc: arguments.Is("npc", "all") ? null : ContentKind.Named("npc").ReadId(arguments, "npc"),
                handles: arguments.Has("handles") ? arguments.Texts("handles") : null),
        });
        Serve(new Verb("settile", "Fill an area with one type of tile. Write settile:x,y,w,h,type")
        {
            Needs = Needs.Server,
            Fields = "area tile",
            BaseForms = ["area:4,tile"],
            Usage = "x,y,w,h,type",
            OnlyReads = false,
            Run = arguments => HandleSettile(arguments,
                area: Area.Read(arguments, "area", 16384),
                tile: ContentKind.Named("tile").ReadId(arguments, "tile")),
        });
        Serve(new Verb("cleartile", "Remove the tiles in an area. Write cleartile:x,y,w,h")
        {
            Needs = Needs.Server,
            Fields = "area",
            BaseForms = ["area:4"],
            Usage = "x,y,w,h",
            OnlyReads = false,
            Run = arguments => HandleCleartile(arguments,
                area: Area.Read(arguments, "area", 16384)),
        });
        Serve(new Verb("give", "Give the player items. Write give:id[,count]")
        {
            Needs = Needs.Client,
            Fields = "item count prefix slot",
            BaseForms = ["item", "item,count"],
            Usage = "id[,count]",
            OnlyReads = false,
            Run = arguments => HandleGive(arguments,
                item: ContentKind.Named("item").ReadId(arguments, "item"),
                count: arguments.Has("count") ? (int)arguments.Whole("count", 1, arguments.IsJson ? 9999 : 50) : 1,
                prefix: arguments.Has("prefix") ? ContentKind.Named("prefix").ReadId(arguments, "prefix") : null,
                slot: arguments.Has("slot") ? (int)arguments.Whole("slot", 0, 49) : null),
        });
        Serve(new Verb("teleport", "Move the player. Write teleport:x,y|spawn")
        {
            Needs = Needs.Client,
            Fields = "to",
            BaseForms = ["to", "to:2"],
            Usage = "x,y|spawn",
            OnlyReads = false,
            Run = arguments => HandleTeleport(arguments,
                to: arguments.Is("to", "spawn") ? null : Area.ReadPoint(arguments, "to", orWord: "spawn")),
        });
    }
}
