// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Characters
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("makeplayer", "Create a character.")
        {
            Needs = Needs.Server,
            Fields = "name journey",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("makeplayer", arguments => HandleMakeplayer(arguments,
                name: arguments.Text("name", 20),
                journey: arguments.Has("journey") ? arguments.Flag("journey") : false)),
        });
    }
}
