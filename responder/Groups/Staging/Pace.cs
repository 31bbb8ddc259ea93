using System;
using System.Reflection;
using Microsoft.Xna.Framework;
using Terraria;

namespace TmlRun;

/// <summary>Runs further world updates between a server's own.</summary>
internal sealed class Pace
{
    private const int Fastest = 256;

    /// <summary>When updates are slow, fewer are run, so that requests are still answered.</summary>
    private const int LongestFrameMs = 100;

    private readonly Session session;
    private Action<GameTime> update;

    public Pace(Session session) => (this.session = session).Framing += Hurry;

    private static bool HasClient => Array.Exists(Netplay.Clients, static client => client is { IsActive: true });

    public Reply Set(Arguments arguments)
    {
        int times = (int)arguments.Whole("times", 1, Fastest);
        session.ManagerFor("speed");
        if (times > 1 && (!Main.dedServ || HasClient))
            throw new Refusal("only a server with no client can be fast-forwarded; launch it as server");
        // The server's own loop calls Update, which swallows what an update throws. DoUpdate would not.
        update ??= (typeof(Main).GetMethod("Update", BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic, [typeof(GameTime)])
            ?? throw new MissingMethodException(nameof(Main), "Update")).CreateDelegate<Action<GameTime>>(Main.instance);
        session.Stage.Speed = times;
        return Reply.Ok(new Row());
    }

    private void Hurry()
    {
        if (session.Stage.Speed == 1 || HasClient)
            return;
        long end = Environment.TickCount64 + LongestFrameMs;
        var time = new GameTime();
        for (int done = 1; done < session.Stage.Speed && Environment.TickCount64 < end; done++)
            update(time);
    }
}
