using System;
using System.Collections.Generic;
using System.Linq;

namespace TmlRun;

/// <summary>A verb's answer in both forms. The request's form decides which is sent.</summary>
public sealed class Reply
{
    private Reply()
    {
    }

    internal string Text { get; private init; }

    /// <summary>Null if the reply is text in either form.</summary>
    internal Row Fields { get; private init; }

    internal Func<Reply> Poll { get; private init; }

    /// <summary>A base request gets <c>OK: summary</c> and the lines, a JSON request the fields.</summary>
    public static Reply Ok(string summary, Row fields, IEnumerable<string> lines = null) =>
        new() { Text = string.Join('\n', (lines ?? []).Prepend($"OK: {summary}")), Fields = fields };

    /// <summary>For a verb that takes only the JSON form.</summary>
    public static Reply Ok(Row fields) => new() { Fields = fields };

    /// <summary>A base request gets this very text, a JSON request gets it as <c>text</c>.</summary>
    public static Reply Plain(string text) => new() { Text = text, Fields = new Row { ["text"] = text } };

    /// <summary>The function is called on each frame, this one included, until it returns a reply.</summary>
    public static Reply Later(Func<Reply> poll) => new() { Poll = poll };

    public static Reply Error(string why) => Failure("ERROR", why);

    internal static Reply InFile(string kind, string path) =>
        new() { Text = $"{kind}: {path}", Fields = new Row { ["path"] = path } };

    internal static Reply Failure(string kind, string why) => new() { Text = $"{kind}: {Words.OneLine(why)}" };
}

/// <summary>Thrown by a verb, before it changes anything, to answer <c>REFUSED</c>.</summary>
public sealed class Refusal : Exception
{
    /// <summary>Tells a refusal from a bug, for the game's log and for every copy of the responder.</summary>
    internal const string Mark = "TmlRun.Refusal";

    public Refusal(string why) : base(why) => Source = Mark;
}
