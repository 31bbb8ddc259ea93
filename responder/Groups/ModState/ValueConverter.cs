using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria.DataStructures;

namespace TmlRun;

/// <summary>This class converts a request's value to a .NET type. It refuses whatever it would have to guess, round or cut.</summary>
internal static class ValueConverter
{
    private static readonly Dictionary<Type, (decimal Least, decimal Most)> WholeRanges = new()
    {
        [typeof(sbyte)] = (sbyte.MinValue, sbyte.MaxValue),
        [typeof(byte)] = (0, byte.MaxValue),
        [typeof(short)] = (short.MinValue, short.MaxValue),
        [typeof(ushort)] = (0, ushort.MaxValue),
        [typeof(int)] = (int.MinValue, int.MaxValue),
        [typeof(uint)] = (0, uint.MaxValue),
        [typeof(long)] = (long.MinValue, long.MaxValue),
        [typeof(ulong)] = (0, ulong.MaxValue),
    };

    /// <summary>Above this, a number with a decimal point may not be the whole number that was meant.</summary>
    private const double LargestExactDouble = 1L << 53;

    /// <summary>Returns the value as that type. A new collection gets the type and the comparer of the <paramref name="old"/> one.</summary>
    public static object Convert(object value, Type type, string label, object old = null)
    {
        Type plain = Nullable.GetUnderlyingType(type) ?? type;
        if (value == null && (plain != type || !type.IsValueType))
            return null;
        // The value is left out of a refusal, since it may be a secret.
        Refusal Wrong(string right) => new($"{label} is of type {plain.Name.Split('`')[0]}, which takes {right}");
        if (WholeRanges.TryGetValue(plain, out var range))
            return WholeOf(value) is decimal whole && whole >= range.Least && whole <= range.Most
                ? System.Convert.ChangeType(whole, plain)
                : throw Wrong($"a whole number from {range.Least} to {range.Most}");
        if (plain == typeof(float) || plain == typeof(double) || plain == typeof(decimal))
            return Fraction(value, plain) ?? throw Wrong("a number within its range");
        if (plain == typeof(bool))
            return value as bool? ?? throw Wrong("true or false");
        if (plain == typeof(string))
            return value as string ?? throw Wrong("text; put a number in quotes");
        if (plain == typeof(char))
            return value is string and [char only] ? only : throw Wrong("one character");
        if (plain.IsEnum)
            return Member(value, plain) ?? throw Wrong($"one of {Words.Cut(Words.List(Enum.GetNames(plain)), 600)}");
        if (plain == typeof(Vector2) || plain == typeof(Point) || plain == typeof(Point16))
            return value is object[] { Length: 2 } pair ? Pair(pair, plain, label) : throw Wrong("[x, y]");
        if (plain == typeof(Color))
            return value is object[] { Length: 4 } && Convert(value, typeof(byte[]), label) is byte[] and [var r, var g, var b, var a] ? new Color(r, g, b, a) : throw Wrong("[r, g, b, a]");
        Type made = plain.IsInterface && old != null ? old.GetType() : plain;
        if (made.IsSZArray || Collection.KindOf(made) == typeof(List<>) || Collection.KindOf(made) == typeof(HashSet<>))
            return value is object[] items ? Sequence(items, made, label, old) : throw Wrong("a list");
        if (Collection.KindOf(made) == typeof(Dictionary<,>))
            return value is Row entries ? Mapping(entries, made, label, old) : throw Wrong("a mapping");
        throw Wrong(Holder.Of(old) != null ? "a mapping of its fields" : type.IsValueType ? "no value that a recipe can make" : "only null, as a recipe can't make one");
    }

    /// <summary>Converts a dictionary's key, which a recipe can write only as text.</summary>
    public static object ConvertKey(string key, Type type, string label)
    {
        static object Parse(string text) => text switch
        {
            "true" or "false" => text == "true",
            _ when long.TryParse(text, NumberStyles.AllowLeadingSign, CultureInfo.InvariantCulture, out long whole) => whole,
            _ => double.TryParse(text, CultureInfo.InvariantCulture, out double number) ? number : text,
        };
        bool isText = type == typeof(string) || type == typeof(char) || type.IsEnum;
        return Convert(isText ? key : key.Contains(',') ? key.Split(',').Select(Parse).ToArray() : Parse(key), type, $"a key of {label}");
    }

    public static object ComparerOf(object collection) => collection.GetType().GetProperty("Comparer").GetValue(collection);

    private static decimal? WholeOf(object value) => value switch
    {
        long whole => whole,
        ulong whole => whole,
        double number when double.IsInteger(number) && Math.Abs(number) <= LargestExactDouble => (long)number,
        _ => null,
    };

    /// <summary>Returns a number as a float, double or decimal, or null. Reading gives NaN and the infinities as text.</summary>
    private static object Fraction(object value, Type type)
    {
        if (value is not (long or ulong or double or "NaN" or "Infinity" or "-Infinity"))
            return null;
        double number = System.Convert.ToDouble(value, CultureInfo.InvariantCulture);
        bool fits = type == typeof(decimal) ? Math.Abs(number) < (double)decimal.MaxValue : value is string || type == typeof(double) || float.IsFinite((float)number);
        return fits ? System.Convert.ChangeType(value, type, CultureInfo.InvariantCulture) : null;
    }

    /// <summary>Returns an enum's member by its name, or flags by a list of names, or null.</summary>
    private static object Member(object value, Type type)
    {
        object[] names = value is object[] flags && type.IsDefined(typeof(FlagsAttribute), false) ? flags : [value];
        return names.All(Enum.GetNames(type).Contains) ? Enum.Parse(type, names is [] ? "0" : string.Join(',', names)) : null;
    }

    private static object Pair(object[] pair, Type type, string label)
    {
        T Part<T>(int index) => (T)Convert(pair[index], typeof(T), $"{label}[{index}]");
        if (type == typeof(Vector2))
            return new Vector2(Part<float>(0), Part<float>(1));
        return type == typeof(Point) ? new Point(Part<int>(0), Part<int>(1)) : new Point16(Part<short>(0), Part<short>(1));
    }

    private static object Sequence(object[] items, Type type, string label, object old)
    {
        Type itemType = type.GetElementType() ?? type.GenericTypeArguments[0];
        var array = Array.CreateInstance(itemType, items.Length);
        for (int index = 0; index < items.Length; index++)
            array.SetValue(Convert(items[index], itemType, $"{label}[{index}]"), index);
        bool hasComparer = Collection.KindOf(type) == typeof(HashSet<>) && old?.GetType() == type;
        return type.IsArray ? array : Activator.CreateInstance(type, hasComparer ? [array, ComparerOf(old)] : [array]);
    }

    private static object Mapping(Row entries, Type type, string label, object old)
    {
        var made = (IDictionary)Activator.CreateInstance(type, old?.GetType() == type ? [ComparerOf(old)] : []);
        foreach ((string key, object value) in entries)
            made[ConvertKey(key, type.GenericTypeArguments[0], label)] = Convert(value, type.GenericTypeArguments[1], $"{label}['{key}']");
        return made;
    }
}
