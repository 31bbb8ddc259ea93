// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Searching
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("search", "Count the places that have one of these tiles, walls and liquids, and list the nearest.")
        {
            Needs = Needs.Nothing,
            Fields = "tile wall liquid area near limit",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleSearch(arguments,
                tile: arguments.Has("tile") ? arguments.Texts("tile") : null,
                wall: arguments.Has("wall") ? arguments.Texts("wall") : null,
                liquid: arguments.Has("liquid") ? arguments.Texts("liquid", "water", "lava", "honey", "shimmer", "all", "none") : null,
                area: arguments.Has("area") ? Area.Read(arguments, "area") : null,
                near: arguments.Has("near") ? Area.ReadPoint(arguments, "near") : null,
                limit: arguments.Has("limit") ? (int)arguments.Whole("limit", 0, 1000) : 0),
        });
        Serve(new Verb("landmark", "Find a building, a biome or a layer.")
        {
            Needs = Needs.Server,
            Fields = "name",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleLandmark(arguments,
                name: arguments.Choice("name", "dungeon", "temple", "jungle", "snow", "desert", "mushroom", "corruption", "crimson", "hallow", "shimmer", "left_ocean", "right_ocean", "space", "surface", "underground", "caverns", "underworld")),
        });
    }
}
