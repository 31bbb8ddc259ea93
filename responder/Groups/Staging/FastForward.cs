using System;
using System.Reflection;
using Microsoft.Xna.Framework;
using Terraria;

namespace TmlRun;

// The verb `speed` runs further world updates between a server's own.
partial class Staging
{
    /// <summary>When updates are slow, fewer are run, so that requests are still answered.</summary>
    private const int LongestFrameMs = 100;

    private Action<GameTime> update;

    private static bool HasClient => Array.Exists(Netplay.Clients, static client => client is { IsActive: true });

    /// <summary>Sets how many world updates a server with no client runs in each frame.</summary>
    private Reply HandleSpeed(Arguments arguments, int times)
    {
        if (times > 1 && (!Main.dedServ || HasClient))
            throw new Refusal("only a server with no client can be fast-forwarded; launch it as server");
        // The server's own loop calls Update, which swallows what an update throws. DoUpdate would not.
        update ??= (typeof(Main).GetMethod("Update", BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic, [typeof(GameTime)])
            ?? throw new MissingMethodException(nameof(Main), "Update")).CreateDelegate<Action<GameTime>>(Main.instance);
        Session.Stage.Speed = times;
        return Reply.Ok(new Row());
    }

    /// <summary>Runs the further world updates that <c>speed</c> has asked for in this frame.</summary>
    private void RunExtraUpdates()
    {
        if (Session.Stage.Speed == 1 || HasClient)
            return;
        long end = Environment.TickCount64 + LongestFrameMs;
        var time = new GameTime();
        for (int done = 1; done < Session.Stage.Speed && Environment.TickCount64 < end; done++)
            update(time);
    }
}
