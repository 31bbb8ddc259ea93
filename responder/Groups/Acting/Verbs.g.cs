// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Acting
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("press", "Hold keys down.")
        {
            Needs = Needs.Client,
            Fields = "hold keys ticks",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandlePress(arguments,
                hold: arguments.Whole("hold", 0),
                keys: arguments.Texts("keys"),
                ticks: arguments.Whole("ticks", 1)),
        });
        Serve(new Verb("use", "Hold a mouse button down with an item in hand.")
        {
            Needs = Needs.Client,
            Fields = "hold item at button ticks",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleUse(arguments,
                hold: arguments.Whole("hold", 0),
                item: arguments.Has("item") ? ContentKind.Named("item").ReadId(arguments, "item") : null,
                at: arguments.Has("at") ? Area.ReadPoint(arguments, "at") : null,
                button: arguments.Has("button") ? arguments.Choice("button", "left", "right") : "left",
                ticks: arguments.Whole("ticks", 1)),
        });
        Serve(new Verb("fight", "Attack the nearest such NPC from where the player stands, until released.")
        {
            Needs = Needs.Client,
            Fields = "hold npc slots item button",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleFight(arguments,
                hold: arguments.Whole("hold", 0),
                npc: arguments.Is("npc", "all") ? null : ContentKind.Named("npc").ReadId(arguments, "npc"),
                slots: arguments.Has("slots") ? arguments.Numbers("slots", 1, 200) : null,
                item: arguments.Has("item") ? ContentKind.Named("item").ReadId(arguments, "item") : null,
                button: arguments.Has("button") ? arguments.Choice("button", "left", "right") : "left"),
        });
        Serve(new Verb("foes", "Start to follow the NPCs of a fight, if any are named, and report on them.")
        {
            Needs = Needs.Server,
            Fields = "npc handles",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleFoes(arguments,
                npc: arguments.Has("npc") ? ContentKind.Named("npc").ReadId(arguments, "npc") : null,
                handles: arguments.Has("handles") ? arguments.Texts("handles") : null),
        });
        Serve(new Verb("interact", "Right-click a tile.")
        {
            Needs = Needs.Client,
            Fields = "hold at",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleInteract(arguments,
                hold: arguments.Whole("hold", 0),
                at: Area.ReadPoint(arguments, "at")),
        });
        Serve(new Verb("click", "Click a pixel of the window.")
        {
            Needs = Needs.Window,
            Fields = "hold pixel button",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleClick(arguments,
                hold: arguments.Whole("hold", 0),
                pixel: arguments.Wholes("pixel", "x", "y"),
                button: arguments.Has("button") ? arguments.Choice("button", "left", "right") : "left"),
        });
        Serve(new Verb("held", "Wait briefly for held input to run out.")
        {
            Needs = Needs.Client,
            Fields = "hold",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleHeld(arguments,
                hold: arguments.Whole("hold", 0)),
        });
        Serve(new Verb("release", "Let go of held input, by default all.")
        {
            Needs = Needs.Client,
            Fields = "hold",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleRelease(arguments,
                hold: arguments.Has("hold") ? arguments.Whole("hold", 0) : null),
        });
        Serve(new Verb("open", "Right-click an item in the inventory.")
        {
            Needs = Needs.Client,
            Fields = "item",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleOpen(arguments,
                item: ContentKind.Named("item").ReadId(arguments, "item")),
        });
        Serve(new Verb("drop", "Throw items from the inventory.")
        {
            Needs = Needs.Client,
            Fields = "item count at delay",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleDrop(arguments,
                item: ContentKind.Named("item").ReadId(arguments, "item"),
                count: arguments.Has("count") ? (int)arguments.Whole("count", 1, 9999) : 1,
                at: arguments.Has("at") ? Area.ReadPoint(arguments, "at") : null,
                delay: arguments.Has("delay") ? (int)arguments.Whole("delay", 0, 100) : 100),
        });
    }
}
