// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Forcing
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("force", "Make a chance event happen some times. A bite and a hit are a client's.")
        {
            Needs = Needs.Nothing,
            Fields = "event at times",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleForce(arguments,
                @event: arguments.Choice("event", "tile_update", "natural_spawn", "town_arrival", "angler_quest", "emote", "projectile_end", "bite", "pvp_hit", "enemy_hit"),
                at: arguments.Has("at") ? Area.ReadPoint(arguments, "at") : null,
                times: arguments.Has("times") ? (int)arguments.Whole("times", 1, 1000) : 1),
        });
        Serve(new Verb("travel", "Ask for the only player to be taken to a pylon.")
        {
            Needs = Needs.Server,
            Fields = "at",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleTravel(arguments,
                at: Area.ReadPoint(arguments, "at")),
        });
    }
}
