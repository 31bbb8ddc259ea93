using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This class collects the faults that one request finds, as rows like those of <c>exceptions</c>.</summary>
internal sealed class Faults(ExceptionCounter counter)
{
    private readonly Dictionary<(string, string), Row> rows = new();

    public Row[] Rows => [.. rows.Values];

    /// <summary>Adds a fault that is no exception, at a member of a mod's class.</summary>
    public void Add(string kind, Type type, string member, string message) =>
        Add($"{nameof(TmlRun)}.{kind}", message, counter.Sources.Describe(type, member), []);

    /// <summary>Runs a mod's code, and returns whether it ended without an exception. One that it throws is a fault.</summary>
    /// <param name="isClients">It tells that only a client runs this code in a real game.</param>
    public bool Run(Type type, string member, Action code, bool isClients = false)
    {
        // The game's log would leave out an exception that it has seen before, or is told to ignore.
        if (Quiet.Catch(code, _ => true) is not Exception error)
            return true;
        StackFrame[] frames = new StackTrace(error).GetFrames().TakeWhile(frame => frame.GetMethod()?.DeclaringType?.Namespace != nameof(TmlRun)).ToArray();
        IEnumerable<string> stack = frames.Select(counter.Sources.Describe);
        if (frames.All(frame => counter.Sources.ModOf(frame) == null))
            stack = stack.Append(counter.Sources.Describe(type, member));
        Add(error.GetType().FullName, error.Message, string.Join('\n', stack), isClients && Main.dedServ ? NoteOnClientCode(error, frames, $"{type.Name}.{member}") : []);
        return false;
    }

    /// <summary>Says whether a client's code threw only because it ran on a server. Only a bot's server can examine the statement.</summary>
    private Row NoteOnClientCode(Exception error, StackFrame[] frames, string method)
    {
        var inDoubt = new BotNote($"only a client runs {method}, and it may use what a server doesn't load");
        return error switch
        {
            NullReferenceException => (counter.NoteOf?.Invoke(error, frames) ?? inDoubt).Fields,
            KeyNotFoundException when frames.Any(frame => frame.GetMethod() is { Name: "Find" } find && find.Module == typeof(Main).Module) => inDoubt.Fields,
            _ => [],
        };
    }

    private void Add(string type, string message, string stack, Row note) =>
        rows.TryAdd((message, stack), new Row { ["type"] = type, ["message"] = Words.Cut(message, 2_000), ["stack"] = stack }.With(note));
}
