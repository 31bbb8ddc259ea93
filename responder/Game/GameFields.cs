using System;
using System.Linq;
using System.Reflection;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class reads the game's own public fields and properties of an object, by the names that mods use.</summary>
internal static class GameFields
{
    private const BindingFlags Public = BindingFlags.Public | BindingFlags.Instance;

    /// <summary>Returns what reads these names, such as <c>localAI</c> or <c>mount.Active</c>. It refuses a name that the type lacks.</summary>
    public static Func<object, Row> Reader(Type type, string[] names)
    {
        MemberInfo[][] paths = (names ?? []).Select(name => Resolve(type, name)).ToArray();
        return owner =>
        {
            var fields = new Row();
            foreach (MemberInfo[] path in paths)
            {
                Row row = fields;
                foreach (MemberInfo part in path[..^1])
                    row = (Row)(row[part.Name] = (row.TryGetValue(part.Name, out object made) ? made as Row : null) ?? new Row());
                row[path[^1].Name] = ToPlainData(path.Aggregate(owner, Get));
            }
            return fields;
        };
    }

    /// <summary>Returns the named fields of one object.</summary>
    public static Row Of(object owner, string[] names) => Reader(owner.GetType(), names)(owner);

    /// <summary>Marks a name with its kind, so that the runner can refuse to compare it with a misspelt one.</summary>
    public static Row Name(string kind, string name) => new() { ["$name"] = name, ["of"] = kind };

    private static MemberInfo[] Resolve(Type type, string name)
    {
        string[] parts = name.Split('.');
        var path = new MemberInfo[parts.Length];
        for (int i = 0; i < parts.Length; i++)
        {
            // A mod's classes can override the game's getters, so they are not entered.
            if (type.IsAssignableTo(typeof(ModType)) || type.Assembly != typeof(Main).Assembly && !type.IsValueType)
                throw new Refusal($"{Words.Quote(name)} goes into {type.Name}, which is not the game's own data; `state` reads a mod's classes");
            MemberInfo[] members = [.. type.GetFields(Public), .. type.GetProperties(Public).Where(each => each.GetMethod is { IsPublic: true } && each.GetIndexParameters().Length == 0)];
            path[i] = members.FirstOrDefault(each => each.Name == parts[i]) ?? throw new Refusal(
                $"{type.Name} has no field {Words.Quote(parts[i])}; the nearest are {Words.Nearest(parts[i], members.Select(each => each.Name))}");
            type = path[i] is FieldInfo field ? field.FieldType : ((PropertyInfo)path[i]).PropertyType;
            type = type.IsByRef ? type.GetElementType() : type;
        }
        return IsPlain(type) ? path : throw new Refusal($"{Words.Quote(name)} is a {type.Name}, and no plain value; name one of its fields, after a dot");
    }

    private static bool IsPlain(Type type) => type.IsSZArray ? IsPlain(type.GetElementType())
        : (type.IsValueType && !type.IsByRefLike) || type == typeof(string) || type == typeof(Item) || type == typeof(DamageClass);

    private static object Get(object owner, MemberInfo member) =>
        owner == null ? null : member is FieldInfo field ? field.GetValue(owner) : ((PropertyInfo)member).GetValue(owner);

    private static object ToPlainData(object value) => value switch
    {
        float number => RowNumbers.Number(number),
        Array items => items.Cast<object>().Select(ToPlainData).ToArray(),
        Item item => Name("item", item.IsAir ? "" : ContentKind.Items.NameOf(item.type)),
        DamageClass kind => Name("damage_class", DamageClasses.NameOf(kind)),
        Enum member => Name(member.GetType().Name, member.ToString()).With(new Row { ["among"] = Enum.GetNames(member.GetType()) }),
        ValueType when !value.GetType().IsPrimitive => FieldsOfStruct(value),
        _ => Row.Freeze(value),
    };

    /// <summary>Returns all that a struct holds, with an automatic property under its own name.</summary>
    private static Row FieldsOfStruct(object value)
    {
        var row = new Row();
        foreach (FieldInfo field in value.GetType().GetFields(Public | BindingFlags.NonPublic).Where(each => IsPlain(each.FieldType)))
            row[field.Name.TrimStart('<').Split('>')[0]] = ToPlainData(field.GetValue(value));
        return row;
    }
}
