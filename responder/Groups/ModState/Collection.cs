using System;
using System.Collections;
using System.Collections.Generic;
using System.Linq;

namespace TmlRun;

/// <summary>A collection is an array or one of .NET's lists, sets, queues and dictionaries. Going through one runs no mod's code.</summary>
internal sealed record Collection(IEnumerable Items)
{
    private static readonly Type[] Kinds =
    [
        typeof(List<>), typeof(HashSet<>), typeof(SortedSet<>), typeof(Queue<>), typeof(Stack<>), typeof(LinkedList<>),
        typeof(Dictionary<,>), typeof(SortedDictionary<,>), typeof(SortedList<,>), typeof(ArrayList), typeof(Hashtable),
        typeof(System.Collections.Concurrent.ConcurrentDictionary<,>), typeof(System.Collections.Concurrent.ConcurrentQueue<>),
    ];

    /// <summary>Returns the value as a collection, or null if it is anything else, such as a lazy sequence.</summary>
    public static Collection Of(object value) => value switch
    {
        Array { Rank: > 1 } grid => new(new GridRow(grid, [])),
        IEnumerable items when value is Array or GridRow || IsKnown(value.GetType()) => new(items),
        _ => null,
    };

    public static Type KindOf(Type type) => type.IsGenericType ? type.GetGenericTypeDefinition() : type;

    public int Count => (Items as ICollection)?.Count ?? Items.Cast<object>().Count();

    /// <summary>Lists a dictionary's entries, or returns null for any other collection.</summary>
    public IEnumerable<DictionaryEntry> Entries => Items is IDictionary dictionary ? EntriesOf(dictionary) : null;

    public IEnumerable<object> Values => Items.Cast<object>();

    /// <summary>Returns a dictionary's key as a recipe writes it, or null for a key that text can't stand for.</summary>
    public static string KeyText(object key) => key switch
    {
        string or char or Enum => key.ToString(),
        _ when ValueReader.PlainValue(key) is { } plain => plain as string ?? Row.ToJson(plain),
        _ => ValueReader.PointOf(key) is { } point ? string.Join(',', point.Select(Row.ToJson)) : null,
    };

    /// <summary>Returns the position of an index, which counts from the end if it is negative, or null if there is no such item.</summary>
    public int? PositionOf(object index) => index is long number && number >= -Count && number < Count ? (int)(number < 0 ? number + Count : number) : null;

    /// <summary>A mod's class that derives from a collection is one too, unless it brings code of its own to go through it.</summary>
    private static bool IsKnown(Type type) => Kinds.Contains(KindOf(type)) || (ModTypes.Owner(type) != null && IsKnown(type.BaseType)
        && new[] { typeof(IEnumerable), typeof(ICollection), typeof(IDictionary) }.Where(each => each.IsAssignableFrom(type))
            .All(each => type.GetInterfaceMap(each).TargetMethods.All(method => ModTypes.Owner(method.DeclaringType) == null)));

    private static IEnumerable<DictionaryEntry> EntriesOf(IDictionary dictionary)
    {
        for (IDictionaryEnumerator entries = dictionary.GetEnumerator(); entries.MoveNext();)
            yield return entries.Entry;
    }
}

/// <summary>A grid row is the part of an array with several dimensions that has these first indexes. It is a list itself.</summary>
internal sealed class GridRow(Array grid, int[] indexes) : IEnumerable
{
    public IEnumerator GetEnumerator() => Enumerable.Range(grid.GetLowerBound(indexes.Length), grid.GetLength(indexes.Length))
        .Select(index => indexes.Length + 1 == grid.Rank ? grid.GetValue((int[])[.. indexes, index]) : new GridRow(grid, [.. indexes, index])).GetEnumerator();
}
