// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Tooltips
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("tooltip", "List the lines of an item's tooltip.")
        {
            Needs = Needs.Client,
            Fields = "item",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleTooltip(arguments,
                item: ContentKind.Named("item").ReadId(arguments, "item")),
        });
    }
}
