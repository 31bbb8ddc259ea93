using System;
using System.IO;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group has the verbs that every responder serves. Those in this file steer the process.</summary>
internal sealed partial class BuiltIn : VerbGroup
{
    private const int LongestTickWaitMs = 250;

    /// <summary>This is a quarter of the ring of events, which the sender empties when it is half full.</summary>
    private const int MostUnreportedEvents = 500;

    /// <summary>Answers once the other sides' changes have arrived.</summary>
    private Reply HandleBarrier(Arguments arguments) => Session.Barrier.Then(() => Reply.Ok(new Row()));

    /// <summary>Lists the events after the one with that id.</summary>
    private Reply HandleEvents(Arguments arguments, long since) => Reply.Ok(Session.Events.Read(since));

    /// <summary>Lists the exceptions that were thrown most recently.</summary>
    private Reply HandleExceptions(Arguments arguments) => Reply.Ok(new Row { ["rows"] = Session.Exceptions.Rows() });

    /// <summary>Makes the game end on the next frame, with or without saving.</summary>
    private Reply HandleQuit(Arguments arguments, bool save)
    {
        Session.Manager.Quit(save);
        return Reply.Ok(new Row());
    }

    /// <summary>Answers once the game has reached a tick, or after a short wait. It answers sooner when the sender must look at the game.</summary>
    private Reply HandleTick(Arguments arguments, long until, string[] watch, bool watchLog)
    {
        if ((watch != null || watchLog) && !Session.IsLockStep)
            throw new Refusal("only a server in lock-step can watch; send speed max first");
        var watched = new Watch(Session, watch ?? [], watchLog);
        long deadline = Environment.TickCount64 + LongestTickWaitMs;
        (long started, long thrown, long events) = (Session.Tick, Session.Exceptions.Total, Session.Events.Newest);
        return Reply.Later(() =>
        {
            bool changed = Session.Tick > started && watched.HasChanged;
            bool mustLook = changed || Session.Exceptions.Total > thrown || Session.Events.Newest > events + MostUnreportedEvents;
            return mustLook || Session.Tick >= until || Environment.TickCount64 >= deadline ? Reply.Ok(new Row { ["changed"] = changed }) : null;
        });
    }

    /// <summary>Sets how many world updates a server with no client runs in each frame, or for null puts it in lock-step.</summary>
    private Reply HandleSpeed(Arguments arguments, int? times)
    {
        if (Session.Manager.Pacer is Pacer pacer)
            pacer.SetSpeed(times);
        else if (times != 1)
            throw new Refusal(Main.dedServ ? "the responder could not take over this server's loop; loaded says why, under degraded" : Pacer.NeedsEmptyServer);
        return Reply.Ok(new Row());
    }

    /// <summary>Reports which process this is, and the mods, world and character that it has loaded.</summary>
    private Reply HandleLoaded(Arguments arguments) => Reply.Ok(new Row
    {
        ["side"] = Session.SideName,
        ["address"] = Session.Mailbox.Address,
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
        ["player"] = OwnPlayer.Exists ? DescribeCharacter() : null,
        ["degraded"] = Session.Degraded,
    }.With(OwnPlayer.Bot == null ? [] : new Row { ["bot"] = OwnPlayer.Bot.Describe() }));

    /// <summary>Returns this side's character's name and file, or refuses if the game couldn't read it.</summary>
    /// <remarks>Only the game's menu keeps an unreadable character out of a world.</remarks>
    private static Row DescribeCharacter() => OwnPlayer.Current.loadStatus == 0
        ? new Row { ["name"] = OwnPlayer.Current.name, ["path"] = Main.ActivePlayerFileData.Path }
        : throw new Refusal($"the game couldn't read {Path.GetFileName(Main.ActivePlayerFileData.Path)}, and plays a blank character; use one that loads in the game's own menu");
}
