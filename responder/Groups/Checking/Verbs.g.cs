// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Checking
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("round_trip", "Save and send all that is alive, or one class, and read that back.")
        {
            Needs = Needs.Nothing,
            Fields = "name",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleRoundTrip(arguments,
                name: arguments.Has("name") ? arguments.Text("name") : null),
        });
        Serve(new Verb("check_content", "Check the textures, ids and loot of a mod, or of its content with one name.")
        {
            Needs = Needs.Nothing,
            Fields = "name",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleCheckContent(arguments,
                name: arguments.Text("name")),
        });
    }
}
