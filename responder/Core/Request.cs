using System;
using System.Text.RegularExpressions;

namespace TmlRun;

/// <summary>A request is the parsed text of the slot: <c>verb[:argument][@address][#r-id]</c>.</summary>
internal sealed record Request(string Id, string Verb, string Argument, string Address)
{
    public const int MaxBytes = 64 * 1024;

    private static readonly Regex Tag = new(@"#r-[0-9a-f]{4,32}\z", RegexOptions.RightToLeft);

    public bool Malformed => Verb == "" || Argument == "" || Address == "";

    /// <summary>Tells whether it is over the size limit, so that only its two ends were read.</summary>
    public bool Oversized { get; init; }

    public static Request Parse(string text)
    {
        text = text.TrimStart('\uFEFF').Trim();
        Match tag = Tag.Match(text);
        string id = tag.Success ? tag.Value : null;
        text = tag.Success ? text[..tag.Index].Trim() : text;
        if (text == "")
            return new Request(id, "capture", null, null);
        (string command, string address) = Split(text, '@');
        (string verb, string argument) = Split(command, ':');
        return new Request(id, verb.ToLowerInvariant(), argument, address);
    }

    /// <summary>Tells whether the side with that address should answer it.</summary>
    /// <remarks>A malformed request has no address to trust, so it is for whoever looks first.</remarks>
    public bool IsFor(string address) =>
        Malformed || Address == null || Address.Equals(address, StringComparison.OrdinalIgnoreCase);

    private static (string, string) Split(string text, char mark)
    {
        string[] halves = text.Split(mark, 2, StringSplitOptions.TrimEntries);
        return (halves[0], halves.Length == 2 ? halves[1] : null);
    }
}
