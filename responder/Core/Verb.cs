using System;
using System.Globalization;
using System.Linq;

namespace TmlRun;

/// <summary>This says which sides can carry a verb out. Singleplayer is a server and a client, and so is a server with a bot.</summary>
public enum Needs
{
    Nothing,
    Server,
    Client,

    /// <summary>A client that draws, which a bot is not.</summary>
    Window,
}

/// <summary>A verb is one kind of request that a responder serves.</summary>
public sealed class Verb(string name, string summary)
{
    public string Name { get; } = name.ToLowerInvariant();
    public string Summary { get; } = summary;
    public Needs Needs { get; init; }

    /// <summary>These are the names of the fields that a request may have, with spaces between.</summary>
    public string Fields { get; init; } = "";

    /// <summary>
    /// These are the ways to spell the base argument, each naming the fields that its parts fill:
    /// "" is no argument, "npc,count" two parts, "area:4" a list of four, and "line:*" the whole text.
    /// A verb with none takes only the JSON form.
    /// </summary>
    public string[] BaseForms { get; init; } = [""];

    /// <summary>This is the base argument as a refusal should show it, such as <c>id[,count]</c>.</summary>
    public string Usage { get; init; } = "";

    /// <summary>Tells whether it changes nothing and needs no world update, so that it can be repeated after each tick.</summary>
    internal bool OnlyReads { get; init; }

    public Func<Arguments, Reply> Run { get; init; }

    /// <summary>Returns the verb's line in the command list.</summary>
    internal string Listing => $"{Name}\t{(BaseForms.Contains("") ? "noarg" : "arg")}\t{Words.OneLine(Summary)}\n";

    /// <summary>Parses a request's argument, in either form, into its fields.</summary>
    internal Arguments Read(string argument) =>
        argument?.StartsWith('{') == true ? new Arguments(ReadJson(argument), true) : new Arguments(ReadBase(argument), false);

    /// <summary>Parses a JSON argument, and refuses bad JSON and unknown fields.</summary>
    private Row ReadJson(string json)
    {
        Row fields = null;
        // Bad syntax, a lone surrogate and a number out of range each have their own exception type.
        if (Quiet.Catch(() => fields = Row.Parse(json), _ => true) is Exception error)
            throw new Refusal($"the argument of {Name} is not one JSON object: {error.Message}");
        string[] known = [.. Fields.Split(' ', StringSplitOptions.RemoveEmptyEntries), "barrier"];
        if (fields.Keys.FirstOrDefault(field => !known.Contains(field)) is string unknown)
            throw new Refusal($"{Name} has no field {Words.Quote(unknown)}; it takes {Words.List(known)}");
        return fields;
    }

    /// <summary>Parses a base argument by the first of the verb's forms that fits, or refuses it.</summary>
    private Row ReadBase(string argument)
    {
        if (BaseForms.Select(form => Fill(form, argument)).FirstOrDefault(fields => fields != null) is Row filled)
            return filled;
        string given = argument == null ? "was given no argument" : $"can't use {Words.Quote(argument)}";
        string right = BaseForms switch
        {
            [] => $"it takes only a JSON object, as in {Name}:{{}}",
            [""] => "it takes no argument",
            _ => $"write {Name}:{(Usage == "" ? string.Join(" or ", BaseForms) : Usage)}",
        };
        throw new Refusal($"{Name} {given}; {right}");
    }

    /// <summary>Returns the fields that a base argument gives under one form, or null if it doesn't fit that form.</summary>
    private static Row Fill(string form, string argument)
    {
        if (form == "" || argument == null)
            return form == "" && argument == null ? new Row() : null;
        if (form.EndsWith(":*", StringComparison.Ordinal))
            return new Row { [form[..^2]] = argument };
        object[] parts = argument.Split(',', StringSplitOptions.TrimEntries).Select(NumberOrWord).ToArray();
        var fields = new Row();
        int used = 0;
        foreach (string[] field in form.Split(',').Select(spec => spec.Split(':')))
        {
            int width = field.Length == 1 ? 1 : int.Parse(field[1]);
            if (used + width > parts.Length)
                return null;
            fields[field[0]] = width == 1 ? parts[used] : parts[used..(used + width)];
            used += width;
        }
        return used == parts.Length ? fields : null;
    }

    private static object NumberOrWord(string part) =>
        long.TryParse(part, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long number) ? number : part;
}
