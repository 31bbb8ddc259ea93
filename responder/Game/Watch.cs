using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>A watch tells whether some reads would now be answered otherwise than when it was made, or the log has grown.</summary>
internal sealed class Watch
{
    private static FileStream log;

    private readonly Func<string>[] probes;
    private readonly string[] first;

    /// <param name="reads">Each is a JSON object: a <c>verb</c>, its <c>fields</c>, and perhaps the <c>only</c> fields of its reply that count.</param>
    public Watch(Session session, string[] reads, bool includesLog)
    {
        probes = [.. reads.Select(read => ProbeOf(session, read))];
        if (includesLog)
            probes = [.. probes, () => LogLength(session).ToString()];
        first = [.. probes.Select(probe => probe())];
    }

    public bool HasChanged => probes.Where((probe, i) => probe() is not string now || now != first[i]).Any();

    /// <summary>Returns a function that gives what counts of a read's reply, or null if there is no reply at once.</summary>
    private static Func<string> ProbeOf(Session session, string text)
    {
        Row parsed = null;
        if (Quiet.Catch(() => parsed = Row.Parse(text), _ => true) != null || parsed.GetValueOrDefault("fields") is not Row fields)
            throw new Refusal($"can't watch {Words.Quote(text)}; write a JSON object with a verb and its fields");
        var read = new Arguments(parsed, json: true);
        string[] only = read.Has("only") ? read.Texts("only") : null;
        Func<Row> run = session.PrepareRead(read.Text("verb"), fields);
        return () => run() is Row reply ? Row.ToJson(only == null ? reply : Narrow(reply, only)) : null;
    }

    /// <summary>Returns the values of some fields of a reply, and of each of its rows if they are wanted.</summary>
    private static object[] Narrow(Row reply, string[] only) => only.Select(name =>
        name == "rows" && reply.GetValueOrDefault(name) is System.Collections.IEnumerable rows
            ? rows.Cast<Row>().Select(row => only.Select(field => row.GetValueOrDefault(field)))
            : reply.GetValueOrDefault(name)).ToArray();

    private static long LogLength(Session session)
    {
        // On Windows only an open handle gives the current length of a file that is being written.
        if (log == null)
        {
            log = new FileStream(Logging.LogPath, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, 0);
            session.OnClose(log.Dispose);
        }
        return log.Length;
    }
}
