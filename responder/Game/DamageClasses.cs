using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class names damage classes: a mod's is Mod/Name, and <c>DamageClass.MeleeNoSpeed</c> is melee_no_speed.</summary>
internal static class DamageClasses
{
    private static readonly Dictionary<DamageClass, string> Vanilla = typeof(DamageClass).GetProperties(BindingFlags.Public | BindingFlags.Static)
        .Where(each => each.PropertyType == typeof(DamageClass))
        .ToDictionary(each => (DamageClass)each.GetValue(null), each => Regex.Replace(each.Name, "(?<!^)(?=[A-Z])", "_").ToLowerInvariant());

    public static IEnumerable<DamageClass> All => Vanilla.Keys.Union(ModContent.GetContent<DamageClass>());

    public static string NameOf(DamageClass kind) => kind == null ? "default" : Vanilla.GetValueOrDefault(kind) ?? kind.FullName;

    /// <summary>Returns the damage class with a name, or refuses.</summary>
    public static DamageClass Named(string name) => All.FirstOrDefault(each => NameOf(each) == name)
        ?? throw new Refusal($"unknown damage class {Words.Quote(name)}; the nearest are {Words.Nearest(name, All.Select(NameOf))}");
}
