// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Worlds
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("enter", "Save and leave the world, and enter another in Worlds. With a name, generate it first.")
        {
            Needs = Needs.Server,
            Fields = "file name size seed evil difficulty",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("enter", arguments => HandleEnter(arguments,
                file: arguments.Text("file"),
                name: arguments.Has("name") ? arguments.Text("name", 27) : null,
                size: arguments.Has("size") ? arguments.Choice("size", "small", "medium", "large") : "small",
                seed: arguments.Has("seed") ? arguments.Text("seed", 40) : "tmlrun",
                evil: arguments.Has("evil") ? arguments.Choice("evil", "random", "corruption", "crimson") : "random",
                difficulty: arguments.Has("difficulty") ? arguments.Choice("difficulty", "classic", "expert", "master", "journey") : "classic")),
        });
        Serve(new Verb("reload_mods", "Save and leave the world, unload and load every mod, and enter it again.")
        {
            Needs = Needs.Server,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("reload_mods", arguments => HandleReloadMods(arguments)),
        });
    }
}
