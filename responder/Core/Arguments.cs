using System;
using System.Linq;

namespace TmlRun;

/// <summary>This class holds a request's fields, from either form. Each reader refuses a value that it can't use.</summary>
public sealed class Arguments
{
    private readonly Row fields;

    internal Arguments(Row fields, bool json) => (this.fields, IsJson) = (fields, json);

    public bool IsJson { get; }

    public bool Has(string name) => fields.ContainsKey(name);

    /// <summary>Returns a field as it came: null, bool, long, ulong, double, string, object[] or Row.</summary>
    public object Raw(string name) => fields.TryGetValue(name, out object value) ? value : null;

    /// <summary>Tells whether a field is that word. The base form ignores case.</summary>
    public bool Is(string name, string word) => Raw(name) is string text && text.Equals(word, Casing);

    /// <summary>Reads a text that is not empty.</summary>
    public string Text(string name) => Raw(name) is string { Length: > 0 } text ? text : throw Wrong(name, "some text");

    /// <summary>Reads a text that is not empty, and has at most so many characters.</summary>
    public string Text(string name, int mostCharacters) =>
        Text(name).Length <= mostCharacters ? Text(name) : throw Wrong(name, $"up to {mostCharacters} characters");

    /// <summary>Reads a list of texts. If there are choices, each must be one of them.</summary>
    public string[] Texts(string name, params string[] choices) =>
        Raw(name) is object[] items && items.All(item => item is string text && (choices.Length == 0 || choices.Contains(text)))
            ? items.Cast<string>().ToArray()
            : throw Wrong(name, choices.Length == 0 ? "a list of texts" : $"a list from {Words.List(choices)}");

    /// <summary>Reads a list of any values.</summary>
    public object[] Values(string name) => Raw(name) as object[] ?? throw Wrong(name, "a list");

    /// <summary>Reads true or false.</summary>
    public bool Flag(string name) => Raw(name) is bool flag ? flag : throw Wrong(name, "true or false");

    /// <summary>Reads true or false, or returns <paramref name="otherwise"/> if the field is missing.</summary>
    public bool Flag(string name, bool otherwise) => Has(name) ? Flag(name) : otherwise;

    /// <summary>Reads a whole number within the limits.</summary>
    public long Whole(string name, long least, long most = long.MaxValue) =>
        Raw(name) is long number && number >= least && number <= most
            ? number
            : throw Wrong(name, most == long.MaxValue ? $"a whole number, {least} or more" : $"a whole number from {least} to {most}");

    /// <summary>Reads a word that must be one of the choices.</summary>
    public string Choice(string name, params string[] choices) =>
        choices.FirstOrDefault(choice => Is(name, choice)) ?? throw Wrong(name, $"one of {Words.List(choices)}");

    /// <summary>Reads a list of whole numbers, one for each of the names in <paramref name="parts"/>.</summary>
    public int[] Wholes(string name, params string[] parts) =>
        Raw(name) is object[] items && items.Length == parts.Length && items.All(item => item is long and >= int.MinValue and <= int.MaxValue)
            ? items.Select(item => (int)(long)item).ToArray()
            : throw Wrong(name, $"the whole numbers [{Words.List(parts)}]");

    /// <summary>Reads a list of so many numbers, each of which a float can hold.</summary>
    public double[] Numbers(string name, int least, int most) =>
        Raw(name) is object[] items && items.Length >= least && items.Length <= most && items.All(item => item is long or double and >= float.MinValue and <= float.MaxValue)
            ? items.Select(Convert.ToDouble).ToArray()
            : throw Wrong(name, $"a list of {(least == most ? $"{most}" : $"{least} to {most}")} numbers");

    /// <summary>Returns the refusal that says what a wrong or missing field must be.</summary>
    public Refusal Wrong(string name, string right) => new(Has(name)
        ? $"{name} can't be {Words.Cut(Row.ToJson(Raw(name)), 80)}; it must be {right}"
        : $"the field {name} is missing; it must be {right}");

    private StringComparison Casing => IsJson ? StringComparison.Ordinal : StringComparison.OrdinalIgnoreCase;
}
