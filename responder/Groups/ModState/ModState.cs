using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace TmlRun;

/// <summary>This group reads and writes the fields of mods' classes by name, and calls Mod.Call.</summary>
public sealed partial class ModState : VerbGroup
{
    /// <summary>tmlrun gives this flag only to a game that runs a trusted recipe in throw-away saves.</summary>
    private const string WriteFlag = "-tmlrunwrite";

    /// <summary>These are the latest writes to each class, until an update has followed them.</summary>
    private readonly Dictionary<string, (Write[] Writes, long Tick)> watched = new();

    private readonly Dictionary<string, string[]> reverted = new();

    internal override void Attach(Session session)
    {
        session.FrameStarted += NoteReverted;
        session.Resetting += watched.Clear;
    }

    /// <summary>Refuses unless this game may be written to and called into.</summary>
    internal static void RequireWritable(string what)
    {
        if (Session.Flag(WriteFlag) == null)
            throw new Refusal($"{what} is allowed only in throw-away saves, and for a recipe of your own project or with --trust");
    }

    /// <summary>Reports a class's fields, or the part of them that a path leads to.</summary>
    private static Reply HandleState(Arguments arguments, string name, string entity, string player, object[] path, bool runCode, bool ifOwner)
    {
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        var target = new Target(name, entity, player);
        var reply = new Row { ["owner"] = target.Owner };
        if (ifOwner && !target.IsOwnedHere)
            return Reply.Ok(reply);
        var reader = new ValueReader(runCode);
        object value = reader.Follow(target.Open(), path ??= [], out int followed);
        return Reply.Ok(reply.With(reader.Report(value)).With(new Row { ["class"] = target.Type.Name, ["path"] = path[..followed] }));
    }

    /// <summary>Writes fields of a class, all or none, and reports those that don't read back as written.</summary>
    private Reply HandleSetState(Arguments arguments, string name, string entity, string player, object[] values, bool ifOwner)
    {
        RequireWritable("set_state");
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        var target = new Target(name, entity, player);
        var reply = new Row { ["owner"] = target.Owner };
        if (ifOwner && !target.IsOwnedHere)
            return Reply.Ok(reply);
        if (values is [] || !values.All(each => each is Row { Count: > 0 }))
            throw new Refusal("values must be a list of objects, each of fields with their new values");
        Holder holder = target.Open();
        new ValueWriter(holder, isTrial: true).WriteAll(values.Cast<Row>());
        Write[] writes = new ValueWriter(holder, isTrial: false).WriteAll(values.Cast<Row>());
        (watched[name], reverted[name]) = ((writes, Session.Tick), []);
        (holder.Instance as ModConfig)?.OnChanged();
        return Reply.Ok(reply.With(new Row { ["differing"] = writes.Where(write => !write.Holds).Select(write => write.Label).ToArray() }));
    }

    /// <summary>Lists the fields of a class that had their old values again one update after the last set_state.</summary>
    private Reply HandleReverted(Arguments arguments, string name)
    {
        NoteReverted();
        return Reply.Ok(new Row { ["fields"] = reverted.GetValueOrDefault(name, []) });
    }

    private void NoteReverted()
    {
        if (watched.Count == 0)
            return;
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        foreach ((string name, (Write[] writes, _)) in watched.Where(each => each.Value.Tick < Session.Tick).ToArray())
        {
            watched.Remove(name);
            reverted[name] = writes.Where(write => write.IsReverted).Select(write => write.Label).ToArray();
        }
    }

    /// <summary>Calls a mod's Mod.Call, and reports what it returns.</summary>
    private static Reply HandleCall(Arguments arguments, string mod, object[] args)
    {
        RequireWritable("call");
        Mod called = ClassNames.ModNamed(mod);
        // The game's own Call returns null, which would look like success.
        bool IsOverride(MethodInfo method) => method.Name == nameof(Mod.Call) && method.GetBaseDefinition().DeclaringType == typeof(Mod);
        if (!ModTypes.WithBases(called.GetType()).SelectMany(type => type.GetMethods(ModTypes.Declared | BindingFlags.Instance)).Any(IsOverride))
            throw new Refusal($"{mod} has no Mod.Call that a recipe can use");
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        object result = called.Call((args ?? []).Select((each, index) => CallArguments.Read(each, $"args[{index}]")).ToArray());
        if (result is Exception error)
            throw new Refusal($"{mod}'s Call returned {error.GetType().Name}: {error.Message}");
        // By custom the first argument names what is asked for, which tells whether the result is a secret.
        return Reply.Ok(new ValueReader(mayRunCode: false).Report(result).With(new Row { ["path"] = (args ?? []).Take(1).OfType<string>() }));
    }
}
