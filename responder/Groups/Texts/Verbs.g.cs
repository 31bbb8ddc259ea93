// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Texts
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("text", "Give a key's value in a language, by default the game's.")
        {
            Needs = Needs.Nothing,
            Fields = "key language",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleText(arguments,
                key: arguments.Text("key"),
                language: arguments.Has("language") ? arguments.Text("language") : null),
        });
        Serve(new Verb("texts", "List a mod's keys with their values in a language.")
        {
            Needs = Needs.Nothing,
            Fields = "mod language",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleTexts(arguments,
                mod: arguments.Text("mod"),
                language: arguments.Has("language") ? arguments.Text("language") : null),
        });
    }
}
