// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Configs
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("configs", "Compare the loaded configs with a file.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleConfigs(arguments),
        });
        Serve(new Verb("window", "Report the window's size and scale.")
        {
            Needs = Needs.Window,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleWindow(arguments),
        });
    }
}
