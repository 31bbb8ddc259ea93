// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Resetting
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("reset", "Put back what this side owns, as it was when the world was first entered.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("reset", arguments => HandleReset(arguments)),
        });
        Serve(new Verb("checkpoint", "Copy the state of the game and of every mod, for `rewind`.")
        {
            Needs = Needs.Nothing,
            Fields = "lenient",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("checkpoint", arguments => HandleCheckpoint(arguments,
                lenient: arguments.Has("lenient") ? arguments.Flag("lenient") : null)),
        });
        Serve(new Verb("rewind", "Run the mods' hooks for leaving the world, and go back to the `checkpoint`.")
        {
            Needs = Needs.Nothing,
            Fields = "leave_world",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("rewind", arguments => HandleRewind(arguments,
                leaveWorld: arguments.Has("leave_world") ? arguments.Flag("leave_world") : null)),
        });
        Serve(new Verb("reenter", "Save, leave and enter the world again, in singleplayer or as a bot.")
        {
            Needs = Needs.Client,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("reenter", arguments => HandleReenter(arguments)),
        });
    }
}
