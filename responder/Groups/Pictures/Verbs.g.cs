// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Pictures
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("shot", "Save a picture of the window, or of a 640x360 corner of it. Write shot:topleft|topright|bottomleft|bottomright|full")
        {
            Needs = Needs.Window,
            Fields = "region",
            BaseForms = ["region"],
            Usage = "topleft|topright|bottomleft|bottomright|full",
            OnlyReads = false,
            Run = arguments => HandleShot(arguments,
                region: arguments.Choice("region", "topleft", "topright", "bottomleft", "bottomright", "full")),
        });
        Serve(new Verb("capture", "Save a picture in Captures.")
        {
            Needs = Needs.Window,
            Fields = "",
            BaseForms = [""],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleCapture(arguments),
        });
    }
}
