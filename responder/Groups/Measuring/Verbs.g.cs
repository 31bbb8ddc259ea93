// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Measuring
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("measure", "Start to time some updates, after others that warm up.")
        {
            Needs = Needs.Nothing,
            Fields = "ticks warm_up",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleMeasure(arguments,
                ticks: (int)arguments.Whole("ticks", 10, 216000),
                warmUp: (int)arguments.Whole("warm_up", 0, 216000)),
        });
        Serve(new Verb("measured", "Report the timed updates.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleMeasured(arguments),
        });
    }
}
