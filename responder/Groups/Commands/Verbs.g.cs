// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Commands
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("command", "Run a mod's command and return what it prints. Write command:line")
        {
            Needs = Needs.Nothing,
            Fields = "line",
            BaseForms = ["line:*"],
            Usage = "line",
            OnlyReads = false,
            Run = arguments => HandleCommand(arguments,
                line: arguments.Text("line")),
        });
        Serve(new Verb("commandlist", "List the mods' commands.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [""],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleCommandlist(arguments),
        });
        Serve(new Verb("typed", "Say how a command ended that a player typed in chat.")
        {
            Needs = Needs.Server,
            Fields = "player text",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleTyped(arguments,
                player: arguments.Text("player"),
                text: arguments.Text("text")),
        });
    }
}
