// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class BuiltIn
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("diag", "Report this side's state.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [""],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleDiag(arguments),
        });
        Serve(new Verb("players", "List the players in the world.")
        {
            Needs = Needs.Nothing,
            Fields = "details",
            BaseForms = [""],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandlePlayers(arguments,
                details: arguments.Has("details") ? arguments.Flag("details") : false),
        });
        Serve(new Verb("tiles", "Count the tiles of each type in an area. Write tiles:x,y,w,h")
        {
            Needs = Needs.Nothing,
            Fields = "area",
            BaseForms = ["area:4"],
            Usage = "x,y,w,h",
            OnlyReads = true,
            Run = arguments => HandleTiles(arguments,
                area: Area.Read(arguments, "area", arguments.IsJson ? long.MaxValue : 16384)),
        });
        Serve(new Verb("entities", "Count the NPCs, items or projectiles of each type. Write entities:npc|item|projectile[,x,y,w,h]")
        {
            Needs = Needs.Nothing,
            Fields = "kind area",
            BaseForms = ["kind", "kind,area:4"],
            Usage = "npc|item|projectile[,x,y,w,h]",
            OnlyReads = true,
            Run = arguments => HandleEntities(arguments,
                kind: arguments.Choice("kind", "npc", "item", "projectile"),
                area: arguments.Has("area") ? Area.Read(arguments, "area") : null),
        });
        Serve(new Verb("find", "List NPCs, items or projectiles one by one. Write find:npc|item|projectile[,id]")
        {
            Needs = Needs.Nothing,
            Fields = "kind content area details handles fields",
            BaseForms = ["kind", "kind,content"],
            Usage = "npc|item|projectile[,id]",
            OnlyReads = true,
            Run = arguments => HandleFind(arguments,
                kind: arguments.Choice("kind", "npc", "item", "projectile"),
                content: arguments.Has("content") ? ContentKind.Named(arguments.Text("kind")).ReadId(arguments, "content") : null,
                area: arguments.Has("area") ? Area.Read(arguments, "area") : null,
                details: arguments.Has("details") ? arguments.Flag("details") : false,
                handles: arguments.Has("handles") ? arguments.Texts("handles") : null,
                fields: arguments.Has("fields") ? arguments.Texts("fields") : null),
        });
        Serve(new Verb("content", "Give the id and name of loaded content.")
        {
            Needs = Needs.Nothing,
            Fields = "kind content",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleContent(arguments,
                kind: arguments.Choice("kind", "npc", "item", "projectile", "tile", "buff", "prefix", "wall"),
                content: ContentKind.Named(arguments.Text("kind")).ReadId(arguments, "content")),
        });
        Serve(new Verb("loaded", "Say which mods, world and character have loaded.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleLoaded(arguments),
        });
        Serve(new Verb("tick", "Wait briefly for a world update.")
        {
            Needs = Needs.Nothing,
            Fields = "until watch watch_log",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleTick(arguments,
                until: arguments.Has("until") ? arguments.Whole("until", 0) : 0,
                watch: arguments.Has("watch") ? arguments.Texts("watch") : null,
                watchLog: arguments.Has("watch_log") ? arguments.Flag("watch_log") : false),
        });
        Serve(new Verb("speed", "Fast-forward a server that has no client, or put it in lock-step.")
        {
            Needs = Needs.Server,
            Fields = "times",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("speed", arguments => HandleSpeed(arguments,
                times: arguments.Is("times", "max") ? null : (int)arguments.Whole("times", 1, 256))),
        });
        Serve(new Verb("barrier", "Wait until the other sides' changes have arrived.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleBarrier(arguments),
        });
        Serve(new Verb("events", "List what has happened since the event with an id.")
        {
            Needs = Needs.Nothing,
            Fields = "since",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleEvents(arguments,
                since: arguments.Has("since") ? arguments.Whole("since", 0) : 0),
        });
        Serve(new Verb("exceptions", "List the 100 distinct exceptions that were thrown last.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleExceptions(arguments),
        });
        Serve(new Verb("quit", "End the game, with or without saving.")
        {
            Needs = Needs.Nothing,
            Fields = "save",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("quit", arguments => HandleQuit(arguments,
                save: arguments.Flag("save"))),
        });
    }
}
