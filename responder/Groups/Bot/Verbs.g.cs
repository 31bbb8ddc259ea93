// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Bot
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("join_bot", "Bring a character from Players into the world, as the bot.")
        {
            Needs = Needs.Server,
            Fields = "character",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleJoinBot(arguments,
                character: arguments.Text("character")),
        });
        Serve(new Verb("prove_bot", "Try the bot's abilities with vanilla content. It wrecks the world and the character.")
        {
            Needs = Needs.Server,
            Fields = "abilities",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleProveBot(arguments,
                abilities: arguments.Has("abilities") ? arguments.Texts("abilities", "update", "move", "use_item", "shoot", "swing", "right_click", "build", "interact", "equip", "buff", "pickup", "open", "teleport", "hurt", "respawn", "contact", "hostile_projectile", "kill_credit", "boss_bag", "biome", "natural_spawns", "chat", "craft", "talk", "save") : ["update", "move", "use_item", "shoot", "swing", "right_click", "build", "interact", "equip", "buff", "pickup", "open", "teleport", "hurt", "respawn", "contact", "hostile_projectile", "kill_credit", "boss_bag", "biome", "natural_spawns", "chat", "craft", "talk", "save"]),
        });
    }
}
