// Generated from tmlrun's protocol/verbs/ by tools/generate_verbs.py. Don't edit it.
namespace TmlRun;

partial class Combat
{
    internal override void ServeVerbs()
    {
        Serve(new Verb("buff_npc", "Give NPCs a buff.")
        {
            Needs = Needs.Server,
            Fields = "npc handles buff ticks",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleBuffNpc(arguments,
                npc: arguments.Is("npc", "all") ? null : ContentKind.Named("npc").ReadId(arguments, "npc"),
                handles: arguments.Has("handles") ? arguments.Texts("handles") : null,
                buff: ContentKind.Named("buff").ReadId(arguments, "buff"),
                ticks: (int)arguments.Whole("ticks", 1, 32767)),
        });
        Serve(new Verb("set_npc", "Set NPCs' life, as a number or a share of the maximum, their AI values and stillness.")
        {
            Needs = Needs.Server,
            Fields = "npc handles life percent still ai",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleSetNpc(arguments,
                npc: arguments.Is("npc", "all") ? null : ContentKind.Named("npc").ReadId(arguments, "npc"),
                handles: arguments.Has("handles") ? arguments.Texts("handles") : null,
                life: arguments.Has("life") ? (int)arguments.Whole("life", 1, 2147483647) : null,
                percent: arguments.Has("percent") ? (int)arguments.Whole("percent", 1, 100) : null,
                still: arguments.Has("still") ? arguments.Flag("still") : null,
                ai: arguments.Has("ai") ? arguments.Numbers("ai", 1, 4) : null),
        });
        Serve(new Verb("shoot", "Make a projectile, on the side that owns it.")
        {
            Needs = Needs.Nothing,
            Fields = "projectile owner at aim speed velocity damage ai",
            BaseForms = [],
            Usage = "",
            OnlyReads = false,
            Run = arguments => HandleShoot(arguments,
                projectile: ContentKind.Named("projectile").ReadId(arguments, "projectile"),
                owner: arguments.Choice("owner", "player", "server"),
                at: arguments.Has("at") ? Area.ReadPoint(arguments, "at") : null,
                aim: arguments.Has("aim") ? Area.ReadPoint(arguments, "aim") : null,
                speed: arguments.Has("speed") ? (int)arguments.Whole("speed", 1, 1000) : 10,
                velocity: arguments.Has("velocity") ? arguments.Numbers("velocity", 2, 2) : null,
                damage: arguments.Has("damage") ? (int)arguments.Whole("damage", 0, 32767) : 10,
                ai: arguments.Has("ai") ? arguments.Numbers("ai", 1, 3) : null),
        });
        Serve(new Verb("damage_class", "Refuse unless a damage class is loaded.")
        {
            Needs = Needs.Nothing,
            Fields = "name",
            BaseForms = [],
            Usage = "",
            OnlyReads = true,
            Run = arguments => HandleDamageClass(arguments,
                name: arguments.Text("name")),
        });
    }
}
