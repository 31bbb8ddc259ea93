using System;
using System.Collections.Generic;
using System.Linq;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>A mod's class is named <c>Mod/Class</c>, with as much of its namespace or outer class as tells it from the others.</summary>
internal static class ClassNames
{
    /// <summary>Returns the loaded mod with exactly that name, or refuses.</summary>
    public static Mod ModNamed(string name) => Array.Find(ModLoader.Mods, mod => mod.Name == name) ?? throw new Refusal(
        $"unknown mod {Words.Quote(name)}; this side has loaded {Words.List(ModLoader.Mods.Where(mod => ClassesOf(mod).Any()).Select(mod => mod.Name))}");

    /// <summary>Lists the classes and structs that a mod's source declares, less the generic ones, which have no state until they are given their types.</summary>
    public static IEnumerable<Type> ClassesOf(Mod mod) => ModTypes.Of(mod).Where(type =>
        !type.IsInterface && !type.IsEnum && !type.ContainsGenericParameters && !type.IsSubclassOf(typeof(Delegate))
        && !type.FullName.Contains('<') && type.Namespace?.Split('.')[0] is not ("System" or "Microsoft"));

    /// <summary>Returns the shortest name of each of a mod's classes that names no other.</summary>
    public static Dictionary<Type, string> Of(Mod mod) => ClassesOf(mod).GroupBy(type => type.Name)
        .SelectMany(alike => alike.Select(type => (Type: type, Name: Endings(type).FirstOrDefault(name => alike.Count(other => Endings(other).Contains(name)) == 1))))
        .ToDictionary(each => each.Type, each => $"{mod.Name}/{each.Name ?? Endings(each.Type).Last()}");

    /// <summary>Lists the ways to name a class: <c>C</c>, <c>B.C</c> and <c>A.B.C</c>.</summary>
    public static IEnumerable<string> Endings(Type type)
    {
        string[] parts = type.FullName.Split('.', '+');
        return Enumerable.Range(1, parts.Length).Select(count => string.Join('.', parts[^count..]));
    }

    /// <summary>Tells whether a type derives from one of the game's classes with these names.</summary>
    public static bool IsA(Type type, params string[] names) =>
        type != null && ((type.Assembly == typeof(Mod).Assembly && names.Contains(type.Name)) || IsA(type.BaseType, names));
}
