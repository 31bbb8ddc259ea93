// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Seeding
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("seed_scenario", "Seed every later act and update. Unlike that of seed, this outlasts a reset.")
        {
            Needs = Needs.Nothing,
            Fields = "seed",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = IfManaged("seed_scenario", arguments => HandleSeedScenario(arguments,
                seed: (int)arguments.Whole("seed", 0, 2147483647))),
        });
    }
}
