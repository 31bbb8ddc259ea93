using System;
using System.Collections.Generic;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This mod lets other mods add diag lines and events through Mod.Call. See README.md.</summary>
public sealed class CompanionMod : Mod
{
    private const string Usage = """
        the calls are ("diag", Mod, key, Func<object>), ("declare", Mod, type) and ("event", Mod, type, name, value, ...)
        """;

    /// <summary>These calls came from mods that load before this one. It is null once this one has loaded.</summary>
    private List<object[]> early = new();

    /// <summary>Carries out the calls that came before this mod had loaded.</summary>
    public override void Load()
    {
        (List<object[]> calls, early) = (early, null);
        calls.ForEach(call => Call(call));
    }

    /// <summary>Carries out another mod's call, and returns whether it was accepted. A wrong one is logged as an error, never thrown.</summary>
    public override object Call(params object[] args)
    {
        if (early == null)
            return Responder.Running?.Guard("answering Mod.Call", session => Answer(session, args)) ?? false;
        early.Add(args);
        return Responder.IsWanted(this);
    }

    /// <summary>Adds the diag line, event type or event that a Mod.Call asks for.</summary>
    private static void Answer(Session session, object[] args)
    {
        switch (args)
        {
            case ["diag", Mod, string key, Func<object> read]:
                session.Diag.Add(key, read);
                break;
            case ["declare", Mod, string type]:
                session.Events.Declare(type);
                break;
            case ["event", Mod from, string type, .. var pairs] when pairs.Length % 2 == 0:
                var fields = new Row();
                for (int i = 0; i < pairs.Length; i += 2)
                    fields[pairs[i] as string ?? throw new ArgumentException(Usage)] = pairs[i + 1];
                session.Events.Push(from.Name, type, fields);
                break;
            default:
                throw new ArgumentException(Usage);
        }
    }
}
