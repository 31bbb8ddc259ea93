using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.Json;

namespace TmlRun;

/// <summary>
/// A row is a JSON object. The serializer is not used, because its caches keep a mod from unloading.
/// </summary>
public sealed class Row : Dictionary<string, object>
{
    private const int MaxDepth = 16;

    /// <summary>Parses a JSON object. Its values come out as null, bool, long, ulong, double, string, object[] or Row.</summary>
    internal static Row Parse(string json)
    {
        using JsonDocument document = JsonDocument.Parse(json, new JsonDocumentOptions { MaxDepth = MaxDepth });
        return (Row)Read(document.RootElement);
    }

    internal static string ToJson(object value)
    {
        using var bytes = new MemoryStream();
        using (var writer = new Utf8JsonWriter(bytes))
            Write(writer, value);
        return Encoding.UTF8.GetString(bytes.GetBuffer(), 0, (int)bytes.Length);
    }

    /// <summary>Copies a mod's value into plain data, which later changes can't reach.</summary>
    internal static object Freeze(object value, int depth = 0) => value switch
    {
        null or bool or string or int or long or double => value,
        byte or sbyte or short or ushort or uint => Convert.ToInt64(value),
        float or decimal or ulong => Convert.ToDouble(value),
        IDictionary map when depth < MaxDepth =>
            Of(map.Keys.Cast<object>().Select(key => (key.ToString(), Freeze(map[key], depth + 1)))),
        IEnumerable items when depth < MaxDepth => items.Cast<object>().Select(item => Freeze(item, depth + 1)).ToArray(),
        _ => value.ToString(),
    };

    /// <summary>Adds another row's fields to this one, and returns this one.</summary>
    public Row With(Row more)
    {
        foreach ((string name, object value) in more)
            this[name] = value;
        return this;
    }

    /// <summary>Makes a row of named values, and throws if a name is given twice.</summary>
    private static Row Of(IEnumerable<(string, object)> fields)
    {
        var row = new Row();
        foreach ((string name, object value) in fields)
            if (!row.TryAdd(name, value))
                throw new JsonException($"the field {Words.Quote(name)} is given twice");
        return row;
    }

    /// <summary>Converts a parsed JSON element to plain values.</summary>
    private static object Read(JsonElement element) => element.ValueKind switch
    {
        JsonValueKind.Object => Of(element.EnumerateObject().Select(field => (field.Name, Read(field.Value)))),
        JsonValueKind.Array => element.EnumerateArray().Select(Read).ToArray(),
        JsonValueKind.Number => element.TryGetInt64(out long whole) ? whole : element.TryGetUInt64(out ulong large) ? large : (object)element.GetDouble(),
        JsonValueKind.String => element.GetString(),
        JsonValueKind.Null => null,
        _ => element.GetBoolean(),
    };

    /// <summary>Writes a value as JSON.</summary>
    private static void Write(Utf8JsonWriter writer, object value)
    {
        switch (value)
        {
            case null:
                writer.WriteNullValue();
                break;
            case bool flag:
                writer.WriteBooleanValue(flag);
                break;
            case string text:
                writer.WriteStringValue(text);
                break;
            case int or long:
                writer.WriteNumberValue(Convert.ToInt64(value));
                break;
            case ulong or decimal:
                writer.WriteNumberValue(Convert.ToDecimal(value));
                break;
            case double number when double.IsFinite(number):
                writer.WriteNumberValue(number);
                break;
            case double number:
                writer.WriteStringValue(FormattableString.Invariant($"{number}"));
                break;
            case Row row:
                writer.WriteStartObject();
                foreach ((string name, object field) in row)
                {
                    writer.WritePropertyName(name);
                    Write(writer, field);
                }
                writer.WriteEndObject();
                break;
            case IEnumerable items and not IDictionary:
                writer.WriteStartArray();
                foreach (object item in items)
                    Write(writer, item);
                writer.WriteEndArray();
                break;
            default:
                Write(writer, Freeze(value));
                break;
        }
    }
}
