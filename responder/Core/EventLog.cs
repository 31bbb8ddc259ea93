using System;
using System.Collections.Generic;
using System.Linq;

namespace TmlRun;

/// <summary>This log keeps the newest events of this side. Any thread may record one.</summary>
internal sealed class EventLog(Func<long> tick)
{
    private const int Capacity = 2_000;

    private static readonly string[] ReservedFields = ["id", "tick", "type", "mod"];

    private readonly Ring<(long Tick, string Type, Row Fields)> ring = new(Capacity);
    private readonly List<string> builtIn = new();
    private readonly SortedSet<string> fromMods = new(StringComparer.Ordinal);

    public long Newest => ring.Newest;

    /// <summary>Lists types that the responder itself watches for, so that a reader can trust their absence.</summary>
    public void Watch(params string[] types) => builtIn.AddRange(types);

    public void Record(string type, Row fields) => ring.Add((tick(), type, fields));

    /// <summary>Lists a type of event that a mod may push. It can't be a built-in type.</summary>
    public void Declare(string type)
    {
        if (string.IsNullOrWhiteSpace(type) || builtIn.Contains(type))
            throw new ArgumentException($"a mod's event can't be called {Words.Quote(type ?? "")}; it needs a name other than {Words.List(builtIn)}");
        lock (fromMods)
            fromMods.Add(type);
    }

    /// <summary>Records a mod's own event, with a copy of its fields.</summary>
    public void Push(string mod, string type, Row fields)
    {
        if (fields.Keys.FirstOrDefault(ReservedFields.Contains) is string taken)
            throw new ArgumentException($"the event {type} can't have a field called {taken}; every event has {Words.List(ReservedFields)}");
        Declare(type);
        Record(type, new Row { ["mod"] = mod }.With((Row)Row.Freeze(fields)));
    }

    /// <summary>Returns the reply of <c>events</c>: those after an id, how many were missed, and the known types.</summary>
    public Row Read(long since)
    {
        var (events, missed) = ring.After(since);
        Row[] rows = events
            .Select((each, i) => new Row { ["id"] = since + missed + i + 1, ["tick"] = each.Tick, ["type"] = each.Type }.With(each.Fields))
            .ToArray();
        lock (fromMods)
            return new Row { ["rows"] = rows, ["missed"] = missed, ["types"] = builtIn.Concat(fromMods).ToArray() };
    }
}
