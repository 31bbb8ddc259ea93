using System;
using System.Collections.Generic;
using System.Linq;
using System.Text.RegularExpressions;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;

namespace TmlRun;

/// <summary>This class makes the arguments of Mod.Call. A bare value has the type of the same literal in C#; <c>{type: value}</c> has that type.</summary>
internal static class CallArguments
{
    private static readonly Dictionary<string, Type> Types = new()
    {
        ["bool"] = typeof(bool), ["string"] = typeof(string), ["char"] = typeof(char),
        ["sbyte"] = typeof(sbyte), ["byte"] = typeof(byte), ["short"] = typeof(short), ["ushort"] = typeof(ushort),
        ["int"] = typeof(int), ["uint"] = typeof(uint), ["long"] = typeof(long), ["ulong"] = typeof(ulong),
        ["float"] = typeof(float), ["double"] = typeof(double), ["decimal"] = typeof(decimal),
        ["Vector2"] = typeof(Vector2), ["Point"] = typeof(Point), ["Point16"] = typeof(Point16), ["Color"] = typeof(Color),
    };

    private static readonly string[] ContentKinds = ["npc", "item", "projectile", "tile", "buff", "prefix"];

    public static object Read(object value, string label) => value switch
    {
        long whole and >= int.MinValue and <= int.MaxValue => (int)whole,
        object[] items => items.Select((item, index) => Read(item, $"{label}[{index}]")).ToArray(),
        Row { Count: 1 } typed => ReadTyped(typed, label),
        Row => throw UnknownType(label),
        _ => value,
    };

    private static object ReadTyped(Row typed, string label)
    {
        (string type, object value) = typed.Single();
        var fields = new Arguments(typed, json: true);
        return type switch
        {
            "Mod" => ClassNames.ModNamed(fields.Text(type)),
            "Player" => Main.player.Take(Main.maxPlayers).FirstOrDefault(player => player is { active: true } && player.name == fields.Text(type))
                ?? throw new Refusal($"there is no player {Words.Quote(fields.Text(type))}"),
            "entity" => EntityHandles.Find(fields.Text(type)),
            "Dictionary" when value is Row entries => entries.ToDictionary(entry => entry.Key, entry => Read(entry.Value, $"{label}['{entry.Key}']")),
            _ when ContentKinds.Contains(type) => ContentKind.Named(type).ReadId(fields, type),
            _ => ValueConverter.Convert(value, TypeNamed(type) ?? throw UnknownType(label), label),
        };
    }

    private static Type TypeNamed(string name)
    {
        if (name.EndsWith("[]", StringComparison.Ordinal))
            return Types.GetValueOrDefault(name[..^2])?.MakeArrayType();
        Match list = Regex.Match(name, @"^List<(\w+)>$");
        return list.Success && Types.TryGetValue(list.Groups[1].Value, out Type item) ? typeof(List<>).MakeGenericType(item) : Types.GetValueOrDefault(name);
    }

    private static Refusal UnknownType(string label) => new(
        $"unknown type of {label}; write {{type: value}} with one of {Words.List(Types.Keys)}, T[] or List<T> of those, Dictionary, Mod, Player, "
        + $"or {Words.List(ContentKinds)} for an id");
}
