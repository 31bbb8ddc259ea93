using System;
using System.Linq;

namespace TmlRun;

/// <summary>A request's fields, from either form. Each reader refuses what it can't use.</summary>
public sealed class Arguments
{
    private readonly Row fields;

    internal Arguments(Row fields, bool json) => (this.fields, IsJson) = (fields, json);

    public bool IsJson { get; }

    public bool Has(string name) => fields.ContainsKey(name);

    /// <summary>The value as it came: null, bool, long, double, string, object[] or Row.</summary>
    public object Raw(string name) => fields.TryGetValue(name, out object value) ? value : null;

    public bool Is(string name, string word) => Raw(name) is string text && text.Equals(word, Casing);

    public string Text(string name) => Raw(name) is string { Length: > 0 } text ? text : throw Wrong(name, "some text");

    public bool Flag(string name) => Raw(name) is bool flag ? flag : throw Wrong(name, "true or false");

    public bool Flag(string name, bool otherwise) => Has(name) ? Flag(name) : otherwise;

    public long Whole(string name, long least, long most = long.MaxValue) =>
        Raw(name) is long number && number >= least && number <= most
            ? number
            : throw Wrong(name, most == long.MaxValue ? $"a whole number, {least} or more" : $"a whole number from {least} to {most}");

    public string Choice(string name, params string[] choices) =>
        choices.FirstOrDefault(choice => Is(name, choice)) ?? throw Wrong(name, $"one of {Words.List(choices)}");

    /// <summary>A list of whole numbers with as many as <paramref name="parts"/> names.</summary>
    public int[] Wholes(string name, params string[] parts) =>
        Raw(name) is object[] items && items.Length == parts.Length && items.All(item => item is long and >= int.MinValue and <= int.MaxValue)
            ? items.Select(item => (int)(long)item).ToArray()
            : throw Wrong(name, $"the whole numbers [{Words.List(parts)}]");

    public Refusal Wrong(string name, string right) => new(Has(name)
        ? $"{name} can't be {Words.Cut(Row.ToJson(Raw(name)), 80)}; it must be {right}"
        : $"the field {name} is missing; it must be {right}");

    private StringComparison Casing => IsJson ? StringComparison.Ordinal : StringComparison.OrdinalIgnoreCase;
}
