// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Wires
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("wire", "Lay a wire or actuators over an area, or take them all away.")
        {
            Needs = Needs.Server,
            Fields = "area kind",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleWire(arguments,
                area: Area.Read(arguments, "area", 16384),
                kind: arguments.Has("kind") ? arguments.Choice("kind", "red", "blue", "green", "yellow", "actuator", "none") : "red"),
        });
        Serve(new Verb("trip", "Send a signal through the wires at a tile.")
        {
            Needs = Needs.Server,
            Fields = "at",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleTrip(arguments,
                at: Area.ReadPoint(arguments, "at")),
        });
    }
}
