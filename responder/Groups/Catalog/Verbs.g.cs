// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Catalog
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("list_content", "List the content or the classes of mods, or of Terraria.")
        {
            Needs = Needs.Nothing,
            Fields = "kind mods",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleListContent(arguments,
                kind: arguments.Choice("kind", "npc", "item", "projectile", "buff", "tile", "wall", "prefix", "mount", "biome", "command", "keybind", "system", "player", "config", "tile_entity", "global", "class"),
                mods: arguments.Has("mods") ? arguments.Texts("mods") : null),
        });
    }
}
