// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class ModState
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("state", "Report the fields of a mod's class, or one part of them.")
        {
            Needs = Needs.Nothing,
            Fields = "name entity player path run_code if_owner",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleState(arguments,
                name: arguments.Has("name") ? arguments.Text("name") : null,
                entity: arguments.Has("entity") ? arguments.Text("entity") : null,
                player: arguments.Has("player") ? arguments.Text("player") : null,
                path: arguments.Has("path") ? arguments.Values("path") : null,
                runCode: arguments.Has("run_code") ? arguments.Flag("run_code") : false,
                ifOwner: arguments.Has("if_owner") ? arguments.Flag("if_owner") : false),
        });
        Serve(new Verb("set_state", "Write fields of a mod's class.")
        {
            Needs = Needs.Nothing,
            Fields = "name entity player values if_owner",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleSetState(arguments,
                name: arguments.Text("name"),
                entity: arguments.Has("entity") ? arguments.Text("entity") : null,
                player: arguments.Has("player") ? arguments.Text("player") : null,
                values: arguments.Values("values"),
                ifOwner: arguments.Has("if_owner") ? arguments.Flag("if_owner") : false),
        });
        Serve(new Verb("reverted", "List the fields of a class that the first update after set_state put back.")
        {
            Needs = Needs.Nothing,
            Fields = "name",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleReverted(arguments,
                name: arguments.Text("name")),
        });
        Serve(new Verb("call", "Call a mod's Mod.Call.")
        {
            Needs = Needs.Nothing,
            Fields = "mod args",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleCall(arguments,
                mod: arguments.Text("mod"),
                args: arguments.Has("args") ? arguments.Values("args") : null),
        });
    }
}
