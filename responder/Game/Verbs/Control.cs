using System;
using System.IO;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The verbs that a runner uses to know where it stands. They take only the JSON form.</summary>
internal static class Control
{
    private const int LongestTickWaitMs = 250;

    public static void Attach(Session session)
    {
        void Serve(string name, string summary, string fields, Func<Arguments, Reply> run) =>
            session.Serve(name, summary, Needs.Nothing, fields, run);

        Serve("loaded", "Say which mods, world and character have loaded.", "", _ => Reply.Ok(Loaded(session)));
        Serve("tick", "Wait briefly for a world update.", "until", arguments => AwaitTick(session, arguments));
        Serve("barrier", "Wait until the other sides' changes have arrived.", "", _ => session.Barrier.Then(() => Reply.Ok(new Row())));
        Serve("events", "List what has happened since an event.", "since", arguments =>
            Reply.Ok(session.Events.Read(arguments.Has("since") ? arguments.Whole("since", 0) : 0)));
        Serve("exceptions", "List the exceptions that were thrown most recently.", "", _ => Reply.Ok(new Row { ["rows"] = session.Exceptions.Rows() }));
        Serve("quit", "End a managed game, with or without saving.", "save", arguments =>
        {
            session.ManagerFor("quit").Quit(arguments.Flag("save"));
            return Reply.Ok(new Row());
        });
    }

    private static Reply AwaitTick(Session session, Arguments arguments)
    {
        long until = arguments.Has("until") ? arguments.Whole("until", 0) : 0;
        long deadline = Environment.TickCount64 + LongestTickWaitMs;
        return Reply.Later(() => session.Tick >= until || Environment.TickCount64 >= deadline ? Reply.Ok(new Row()) : null);
    }

    private static Row Loaded(Session session) => new()
    {
        ["side"] = Session.SideName,
        ["address"] = session.Mailbox.Address,
        ["pid"] = Environment.ProcessId,
        ["simulated"] = false,
        // Past the number, this names any build that is not a stable release.
        ["game_version"] = BuildInfo.versionedName.Replace("tModLoader v", ""),
        ["save_dir"] = Main.SavePath,
        ["mods"] = ModLoader.Mods.Where(mod => mod.Name != "ModLoader").Select(mod => new Row { ["name"] = mod.Name, ["version"] = mod.Version.ToString() }),
        ["world"] = new Row
        {
            ["name"] = Main.worldName,
            ["path"] = Session.OwnsWorld ? Main.worldPathName : null,
            ["width"] = Main.maxTilesX,
            ["height"] = Main.maxTilesY,
            ["spawn"] = new[] { Main.spawnTileX, Main.spawnTileY },
            ["evil"] = WorldGen.crimson ? "crimson" : "corruption",
        },
        ["player"] = Main.dedServ ? null : Character(),
        ["degraded"] = session.Degraded,
    };

    /// <summary>Only the game's menu keeps an unreadable character out of a world.</summary>
    private static Row Character() => Main.LocalPlayer.loadStatus == 0
        ? new Row { ["name"] = Main.LocalPlayer.name, ["path"] = Main.ActivePlayerFileData.Path }
        : throw new Refusal($"the game couldn't read {Path.GetFileName(Main.ActivePlayerFileData.Path)}, and plays a blank character; use one that loads in the game's own menu");
}
