using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;
using Newtonsoft.Json.Serialization;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace TmlRun;

/// <summary>
/// Finds where a loaded config is not what its JSON asked for. Keys are matched and values are read by
/// the game's own serializer, so any spelling that the game accepts for a value is equal to that value.
/// </summary>
internal sealed class ConfigComparison
{
    /// <summary>A property that converts a float on its way in and out may be off in the last digit.</summary>
    private const double FloatTolerance = 1e-6;

    private readonly JsonSerializer reader = JsonSerializer.Create(ConfigManager.serializerSettings);

    /// <summary>The game's settings would leave out every value that is a default.</summary>
    private readonly JsonSerializer writer = new()
    {
        ContractResolver = new DefaultContractResolver(),
        ReferenceLoopHandling = ReferenceLoopHandling.Ignore,
        Converters = { new Newtonsoft.Json.Converters.StringEnumConverter() },
    };

    private readonly List<JObject> found = new();

    /// <summary>Returns a row for each place where a loaded config is not what its JSON asked for.</summary>
    public static List<JObject> Differences(JToken asked, ModConfig loaded)
    {
        var comparison = new ConfigComparison();
        comparison.CompareMembers((JObject)asked, loaded, loaded.GetType());
        return comparison.found;
    }

    /// <summary>Compares one JSON value with the loaded value of its type, and reports what differs.</summary>
    private void Compare(JToken asked, object loaded, Type type, JsonConverter converter = null, JsonConverter itemConverter = null)
    {
        JsonContract contract = reader.ContractResolver.ResolveContract(type);
        int before = found.Count;
        switch (asked, (converter ?? contract.Converter) is { CanRead: true } ? null : contract)
        {
            case (JObject members, JsonObjectContract):
                CompareMembers(members, loaded, loaded?.GetType() ?? type);
                break;
            case (JObject entries, JsonDictionaryContract dictionary):
                CompareEntries(entries, loaded, dictionary, itemConverter);
                break;
            case (JArray items, JsonArrayContract { IsMultidimensionalArray: false } list):
                CompareItems(items, loaded, list, itemConverter);
                break;
            default:
                if (TryRead(asked, type, converter, out object expected) && (IsRounded(asked, expected) || !AreSame(expected, loaded)))
                    Report("changed", asked, loaded);
                break;
        }
        if (found.Count > before)
            return;
        if (loaded == null && asked is JContainer)
            Report("changed", asked, null);
        else if (IsMisspelt(loaded))
            Report("unknown_content", asked, loaded);
    }

    /// <summary>Compares a JSON object with a loaded object's members, and reports keys that are unknown or can't be set.</summary>
    private void CompareMembers(JObject asked, object loaded, Type type)
    {
        // The whole of such a config is read by the mod's own code, which may not use its members' names.
        if (reader.ContractResolver.ResolveContract(type) is not JsonObjectContract contract)
            return;
        foreach ((string key, JToken value) in asked)
        {
            if (contract.Properties.GetClosestMatchProperty(key) is not JsonProperty member)
            {
                Report("unknown_key", value, null, contract.Properties.Where(each => !each.Ignored && each.Writable).Select(each => each.PropertyName));
                continue;
            }
            // The game writes a definition's display name, in the player's language, and never reads it.
            if (!member.Readable || (loaded is EntityDefinition && !member.Writable))
                continue;
            if (loaded == null)
            {
                TryRead(value, member.PropertyType, member.Converter, out _);
                continue;
            }
            int before = found.Count;
            object held = member.ValueProvider.GetValue(loaded);
            Compare(value, held, member.PropertyType, member.Converter, member.ItemConverter);
            if (found.Count > before && (member.Ignored || !member.Writable))
            {
                found.RemoveRange(before, found.Count - before);
                Report(member.Ignored ? "ignored" : "read_only", value, held);
            }
        }
    }

    /// <summary>Compares a JSON object with a loaded dictionary's entries.</summary>
    private void CompareEntries(JObject asked, object loaded, JsonDictionaryContract contract, JsonConverter converter)
    {
        Type keyType = contract.DictionaryKeyType ?? typeof(string);
        Type valueType = contract.DictionaryValueType ?? typeof(object);
        var unasked = new Dictionary<string, object>();
        foreach (object entry in loaded as IEnumerable ?? Array.Empty<object>())
            unasked[TextOf(entry.GetType().GetProperty("Key").GetValue(entry))] = entry.GetType().GetProperty("Value").GetValue(entry);
        bool complete = true;
        foreach ((string name, JToken value) in asked)
        {
            // A key has its own rules of conversion, which only a dictionary can apply.
            Type lookup = typeof(Dictionary<,>).MakeGenericType(keyType, typeof(int));
            if (Quiet.Catch(() => Read(new JObject { [name] = 0 }, lookup, null), _ => true) != null)
            {
                Report("unreadable_key", value, null, ChoicesOf(keyType));
                continue;
            }
            object key = ((IDictionary)Read(new JObject { [name] = 0 }, lookup, null)).Keys.Cast<object>().Single();
            if (IsMisspelt(key))
                Report("unknown_content", value, key);
            if (unasked.Remove(TextOf(key), out object held))
                Compare(value, held, valueType, converter);
            else if (TryRead(value, valueType, converter, out _))
                complete = false;
        }
        if (!complete || unasked.Count > 0)
            Report("changed", asked, loaded);
    }

    /// <summary>Compares a JSON array with a loaded list or set.</summary>
    private void CompareItems(JArray asked, object loaded, JsonArrayContract contract, JsonConverter converter)
    {
        Type itemType = contract.CollectionItemType ?? typeof(object);
        object[] held = (loaded as IEnumerable)?.Cast<object>().ToArray() ?? [];
        bool isSet = loaded != null && loaded.GetType().GetInterfaces().Any(each => each.IsGenericType && each.GetGenericTypeDefinition() == typeof(ISet<>));
        if (!isSet && held.Length == asked.Count)
        {
            for (int i = 0; i < held.Length; i++)
                Compare(asked[i], held[i], itemType, converter);
            return;
        }
        // No item has a known counterpart here. Each is held against a fresh reading of itself, which finds wrong keys.
        var expected = new HashSet<string>();
        foreach (JToken item in asked)
        {
            if (!TryRead(item, itemType, converter, out object fresh))
                return;
            Compare(item, fresh, itemType, converter);
            expected.Add(TextOf(fresh));
        }
        if (!isSet || !expected.SetEquals(held.Select(TextOf)))
            Report("changed", asked, loaded);
    }

    /// <summary>Deserializes a JSON value as a type, and reports it as unreadable if that fails.</summary>
    private bool TryRead(JToken asked, Type type, JsonConverter converter, out object value)
    {
        object read = null;
        bool readable = Quiet.Catch(() => read = Read(asked, type, converter), _ => true) == null;
        if (!readable)
            Report("unreadable", asked, null, ChoicesOf(type), type);
        value = read;
        return readable;
    }

    /// <summary>Deserializes a JSON value as a type, with the game's settings.</summary>
    /// <remarks>It reads from text, as the game does: a reader of tokens would round where that one refuses.</remarks>
    private object Read(JToken asked, Type type, JsonConverter converter)
    {
        using var text = new JsonTextReader(new StringReader(asked.ToString(Formatting.None)));
        if (converter is not { CanRead: true })
            return reader.Deserialize(text, type);
        text.Read();
        return converter.ReadJson(text, type, null, reader);
    }

    /// <summary>Tells whether reading a JSON number has changed its value.</summary>
    /// <remarks>Json.NET quietly makes 2 of 2.5 for most kinds of whole number, and true of any number but 0.</remarks>
    private static bool IsRounded(JToken asked, object expected) =>
        asked.Type is JTokenType.Integer or JTokenType.Float
        && expected is bool or byte or sbyte or short or ushort or int or uint or long or ulong
        && Convert.ToDouble(expected) != (double)asked;

    /// <summary>Tells whether two values are equal, as floats within a tolerance, or else as JSON.</summary>
    private bool AreSame(object expected, object loaded)
    {
        if (Equals(expected, loaded))
            return true;
        if (expected is float or double && loaded is float or double)
            return Math.Abs(Convert.ToDouble(expected) - Convert.ToDouble(loaded)) <= Math.Abs(Convert.ToDouble(expected)) * FloatTolerance;
        return TextOf(expected) == TextOf(loaded);
    }

    /// <summary>Tells whether a value is a content definition whose name must be a mistake.</summary>
    /// <remarks>
    /// The game keeps a definition that names nothing, since its mod may be switched off. That is no
    /// excuse if the mod is loaded, or if one that is loaded has content of that very name.
    /// </remarks>
    private static bool IsMisspelt(object value)
    {
        if (value is not EntityDefinition { IsUnloaded: true } definition)
            return false;
        string[] mods = ["Terraria", .. ModLoader.Mods.Select(mod => mod.Name)];
        if (mods.Contains(definition.Mod))
            return true;
        if (definition.GetType().GetConstructor(Type.EmptyTypes)?.Invoke(null) is not EntityDefinition other)
            return false;
        return mods.Any(mod =>
        {
            (other.Mod, other.Name) = (mod, definition.Name);
            return !other.IsUnloaded;
        });
    }

    /// <summary>Returns the names of an enum type's values, and none for any other type.</summary>
    private static string[] ChoicesOf(Type type) => (Nullable.GetUnderlyingType(type) ?? type) is { IsEnum: true } choices ? Enum.GetNames(choices) : [];

    /// <summary>Returns a value as compact JSON text.</summary>
    private string TextOf(object value) => JsonOf(value).ToString(Formatting.None);

    private JToken JsonOf(object value)
    {
        if (value is null or EntityDefinition)
            return new JValue(value?.ToString());
        if (value is IEnumerable<EntityDefinition> definitions)
            return new JArray(definitions.Select(JsonOf));
        return JToken.FromObject(value, writer);
    }

    /// <summary>Adds one difference to those that were found.</summary>
    private void Report(string kind, JToken asked, object loaded, IEnumerable<string> choices = null, Type type = null) => found.Add(new JObject
    {
        ["kind"] = kind,
        ["path"] = new JArray(PathOf(asked)),
        ["loaded"] = JsonOf(loaded),
        ["choices"] = new JArray(choices ?? []),
        ["type"] = type == null ? null : (Nullable.GetUnderlyingType(type) ?? type).Name.Split('`')[0],
    });

    /// <summary>Returns the keys and indexes that lead to a value, below the config's name.</summary>
    private static IEnumerable<object> PathOf(JToken value) => value.AncestorsAndSelf().Reverse()
        .Select<JToken, object>(each => each is JProperty key ? key.Name : (each.Parent as JArray)?.IndexOf(each))
        .Where(step => step != null)
        .Skip(1);
}
