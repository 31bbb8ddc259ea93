using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace TmlRun;

/// <summary>A write is one value that was set, with what it replaced, so that it can be looked at again.</summary>
internal sealed record Write(string Label, Func<object> Read, string Old, string New)
{
    public bool Holds => TextOf(Read()) == New;

    public bool IsReverted => Old != New && TextOf(Read()) == Old;

    public static string TextOf(object value) => Row.ToJson(new ValueReader(mayRunCode: false).Report(value));
}

/// <summary>
/// This class writes along paths from one holder. It changes only fields that mods declare. A struct or a collection is
/// replaced by a changed copy, since a mod's field may hold an array or a list that is the game's.
/// </summary>
/// <param name="isTrial">A trial changes nothing, and refuses whatever the real writing would.</param>
internal sealed class ValueWriter(Holder root, bool isTrial)
{
    private const string Part = @"(?:(?:^|\.)(?<name>[^.\[\]]+)|\[(?<index>-?\d{1,9})\]|\['(?<name>[^']*)'\])";

    /// <summary>This is returned for a value that was changed inside, so that its holder needs no writing.</summary>
    private static readonly object ChangedInPlace = new();

    private readonly List<Write> writes = new();

    /// <summary>Writes each value to the path that is its key, such as <c>stats.kills</c> or <c>scores['Ann']</c>.</summary>
    public Write[] WriteAll(IEnumerable<Row> rows)
    {
        foreach ((string path, object value) in rows.SelectMany(row => row))
            WriteMember(root, ParsePath(path), 0, value);
        return [.. writes];
    }

    private static object[] ParsePath(string path) => !Regex.IsMatch(path, $"^{Part}+$")
        ? throw new Refusal($"{Words.Quote(path)} is not a path; write field, field.inner, list[0] or dictionary['key']")
        : Regex.Matches(path, Part).Select(part => part.Groups["index"].Success ? long.Parse(part.Groups["index"].Value) : (object)part.Groups["name"].Value).ToArray();

    private static string LabelOf(object[] path) => string.Concat(path.Select(key => key is long ? $"[{key}]" : $".{key}")).TrimStart('.');

    /// <summary>Writes below the member that the path has at this depth, and tells whether the member itself was replaced.</summary>
    private bool WriteMember(Holder holder, object[] path, int depth, object value)
    {
        // A recipe reads a vector's parts as x and y.
        bool isOfPoint = ValueReader.PointOf(holder.Instance) != null;
        MemberInfo member = holder.Find(isOfPoint ? $"{path[depth]}".ToUpperInvariant() : path[depth]);
        Refusal Refuse(string why) => new($"{LabelOf(path[..(depth + 1)])} can't be written: {why}");
        if (holder.NeedsReload(member))
            throw Refuse("the mod reads it only as it loads; give it under `configs` at launch");
        string whyNot = holder.WhyNotWritable(member);
        // What a readonly field holds may still be changed inside.
        if (whyNot != null && depth + 1 == path.Length && value is not (Row or object[]))
            throw Refuse(whyNot);
        object old = holder.Get(member), changed = Change(old, Holder.TypeOf(member), path, depth + 1, value);
        if (changed == ChangedInPlace)
            return false;
        if (member is FieldInfo { IsInitOnly: true } field && Collection.Of(old) != null)
        {
            if (ReadonlyCollections.WhyNotRefillable(field, old, changed) is string why)
                throw Refuse(why);
            if (!isTrial)
                ReadonlyCollections.Refill(old, changed);
            return false;
        }
        if (whyNot != null)
            throw Refuse(whyNot);
        if (!isTrial)
            holder.Set(member, changed);
        return true;
    }

    /// <summary>Returns what replaces the value that the path has reached at this depth.</summary>
    private object Change(object old, Type type, object[] path, int depth, object value)
    {
        string label = LabelOf(path[..depth]);
        if (depth == path.Length && !(value is Row { Count: > 0 } && Holder.Of(old) != null))
        {
            object converted = ValueConverter.Convert(value, type, label, old);
            writes.Add(new Write(label, () => ReadBack(path), Write.TextOf(ReadBack(path)), Write.TextOf(converted)));
            return converted;
        }
        if (Collection.Of(old) is Collection collection)
            return ChangeItem(collection, path, depth, value);
        // This copies a struct, and gives any other object as it is.
        Holder holder = Holder.Of(RuntimeHelpers.GetObjectValue(old)) ?? throw new Refusal(old == null
            ? $"{label} is null, so nothing inside it can be written"
            : $"{label} is an object of {ValueReader.NameOf(old)}, which no path may enter: only mods' own data can be written");
        bool isReplaced = false;
        if (depth < path.Length)
            isReplaced = WriteMember(holder, path, depth, value);
        else
            foreach ((string name, object inner) in (Row)value)
                isReplaced |= WriteMember(holder, [.. path, name], depth, inner);
        return isReplaced && old is ValueType ? holder.Instance : ChangedInPlace;
    }

    private object ChangeItem(Collection collection, object[] path, int depth, object value)
    {
        (IEnumerable items, string label) = (collection.Items, LabelOf(path[..depth]));
        Type type = items.GetType();
        if (Collection.KindOf(type) == typeof(Dictionary<,>))
        {
            object key = ValueConverter.ConvertKey(Collection.KeyText(path[depth]), type.GenericTypeArguments[0], label);
            object entry = Change(((IDictionary)items)[key], type.GenericTypeArguments[1], path, depth + 1, value);
            return entry == ChangedInPlace ? entry : With(Activator.CreateInstance(type, items, ValueConverter.ComparerOf(items)), copy => ((IDictionary)copy)[key] = entry);
        }
        if (!type.IsSZArray && Collection.KindOf(type) != typeof(List<>))
            throw new Refusal($"{label} is not an array of one dimension, a List or a Dictionary, so it has no item that can be written");
        int position = collection.PositionOf(path[depth]) ?? throw new Refusal($"{label} has {collection.Count} item(s), so there is no item {path[depth]}");
        object item = Change(((IList)items)[position], type.GetElementType() ?? type.GenericTypeArguments[0], path, depth + 1, value);
        return item == ChangedInPlace ? item : With((items as Array)?.Clone() ?? Activator.CreateInstance(type, [items]), copy => ((IList)copy)[position] = item);
    }

    private static object With(object copy, Action<object> change)
    {
        change(copy);
        return copy;
    }

    /// <summary>Returns what a path leads to now, also inside the structs that reading shows as one value.</summary>
    private object ReadBack(object[] path)
    {
        object value = new ValueReader(mayRunCode: true).Follow(root, path, out int followed);
        return followed < path.Length && ValueReader.PointOf(value) is [var x, var y] ? (path[followed] is "x" or "X" ? x : y) : value;
    }
}
