using System;
using System.Collections.Generic;
using System.Linq;

namespace TmlRun;

/// <summary>This class formats text for refusals and errors.</summary>
internal static class Words
{
    private const int Longest = 80;

    /// <summary>Puts a text in quotes, on one line and cut short if it is long.</summary>
    public static string Quote(string text) => $"\"{Cut(OneLine(text), Longest)}\"";

    /// <summary>Shortens a text to a length, with an ellipsis.</summary>
    public static string Cut(string text, int longest) => text.Length > longest ? text[..longest] + "…" : text;

    public static string OneLine(string text) => text.ReplaceLineEndings(" ");

    /// <summary>Joins names with commas.</summary>
    public static string List(IEnumerable<string> names) => string.Join(", ", names);

    /// <summary>Returns the three names most like a wrong one. A modded name also matches without its mod.</summary>
    public static string Nearest(string wrong, IEnumerable<string> names)
    {
        string wanted = Cut(wrong, Longest).ToLowerInvariant();
        int Score(string name) => Math.Min(Distance(wanted, name), Distance(wanted, name[(name.IndexOf('/') + 1)..]));
        return List(names.OrderBy(name => Score(name.ToLowerInvariant())).ThenBy(name => name, StringComparer.Ordinal).Take(3));
    }

    /// <summary>Returns the edit distance between two texts.</summary>
    private static int Distance(string from, string to)
    {
        int[] costs = Enumerable.Range(0, to.Length + 1).ToArray();
        foreach (char letter in from)
        {
            int diagonal = costs[0]++;
            for (int i = 1; i <= to.Length; i++)
            {
                int swap = diagonal + (letter == to[i - 1] ? 0 : 1);
                diagonal = costs[i];
                costs[i] = Math.Min(swap, Math.Min(costs[i], costs[i - 1]) + 1);
            }
        }
        return costs[to.Length];
    }
}
