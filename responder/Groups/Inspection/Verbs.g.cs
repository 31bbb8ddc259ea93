// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Inspection
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("world", "Report the clock, the weather and progress.")
        {
            Needs = Needs.Nothing,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleWorld(arguments),
        });
        Serve(new Verb("player", "Report a player, by default this side's own or a server's only one.")
        {
            Needs = Needs.Nothing,
            Fields = "name damage_class fields",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandlePlayer(arguments,
                name: arguments.Has("name") ? arguments.Text("name") : null,
                damageClass: arguments.Has("damage_class") ? arguments.Text("damage_class") : null,
                fields: arguments.Has("fields") ? arguments.Texts("fields") : null),
        });
        Serve(new Verb("biomes", "List the biomes that the player is in.")
        {
            Needs = Needs.Client,
            Fields = "",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleBiomes(arguments),
        });
        Serve(new Verb("tile", "Report one tile, with its tile entity.")
        {
            Needs = Needs.Nothing,
            Fields = "at fields",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleTile(arguments,
                at: Area.ReadPoint(arguments, "at"),
                fields: arguments.Has("fields") ? arguments.Texts("fields") : null),
        });
        Serve(new Verb("saved", "Report what a ModPlayer or ModSystem, given as Mod/Name, would save.")
        {
            Needs = Needs.Nothing,
            Fields = "name",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleSaved(arguments,
                name: arguments.Text("name")),
        });
        Serve(new Verb("chests", "List the chests.")
        {
            Needs = Needs.Server,
            Fields = "item",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleChests(arguments,
                item: arguments.Has("item") ? ContentKind.Named("item").ReadId(arguments, "item") : null),
        });
        Serve(new Verb("crafting", "List the recipes that make an item.")
        {
            Needs = Needs.Nothing,
            Fields = "item",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleCrafting(arguments,
                item: arguments.Has("item") ? ContentKind.Named("item").ReadId(arguments, "item") : null),
        });
        Serve(new Verb("loot", "List the drop rules of NPCs and bags. It needs at least one field.")
        {
            Needs = Needs.Nothing,
            Fields = "npc item drops",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleLoot(arguments,
                npc: arguments.Has("npc") ? ContentKind.Named("npc").ReadId(arguments, "npc") : null,
                item: arguments.Has("item") ? ContentKind.Named("item").ReadId(arguments, "item") : null,
                drops: arguments.Has("drops") ? ContentKind.Named("item").ReadId(arguments, "drops") : null),
        });
        Serve(new Verb("shop", "List what NPCs sell.")
        {
            Needs = Needs.Nothing,
            Fields = "npc item",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleShop(arguments,
                npc: arguments.Has("npc") ? ContentKind.Named("npc").ReadId(arguments, "npc") : null,
                item: arguments.Has("item") ? ContentKind.Named("item").ReadId(arguments, "item") : null),
        });
        Serve(new Verb("info", "Report the defaults of some content.")
        {
            Needs = Needs.Nothing,
            Fields = "kind content fields",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleInfo(arguments,
                kind: arguments.Choice("kind", "item", "npc", "projectile", "buff", "tile"),
                content: ContentKind.Named(arguments.Text("kind")).ReadId(arguments, "content"),
                fields: arguments.Has("fields") ? arguments.Texts("fields") : null),
        });
    }
}
