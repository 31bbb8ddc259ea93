using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This class makes the <c>key: value</c> report of this side's state.</summary>
internal sealed class Diag
{
    private const int MaxRecords = 25;
    private const string NoPlayer = "N/A (a server has no player)";

    private readonly Dictionary<string, Func<object>> lines;

    public Diag(Session session) => lines = new()
    {
        ["side"] = () => $"{Session.SideName} netmode={Main.netMode}",
        ["world"] = () => Main.worldName,
        ["world-width"] = () => Main.maxTilesX,
        ["world-height"] = () => Main.maxTilesY,
        ["spawn"] = () => $"{Main.spawnTileX},{Main.spawnTileY}",
        ["day"] = () => Main.dayTime,
        ["raining"] = () => Main.raining,
        ["player"] = () => OwnPlayer.Current?.name ?? NoPlayer,
        ["player-tile"] = () => OwnPlayer.Current is Player own ? $"{(int)(own.Bottom.X / 16)},{(int)(own.Bottom.Y / 16)}" : null,
        ["inventory-slots"] = () => Carried()?.Count(),
        ["inventory-stacks"] = () => Carried()?.Sum(item => item.stack),
        ["npcs"] = () => session.Stage.Npcs.DescribeDeparture(id: null) is string departure
            ? $"N/A ({departure})"
            : EntityInfo.All(ContentKind.Npcs).Select(npc => new Row { ["idx"] = npc.Slot, ["id"] = npc.Type, ["name"] = npc.DisplayName }),
        ["items"] = () => EntityInfo.All(ContentKind.Items).Select(item =>
            new Row { ["idx"] = item.Slot, ["id"] = item.Type, ["stack"] = item.Details["stack"], ["name"] = item.DisplayName }),
        ["mutations"] = () => session.Serves("Mutations") ? "on" : "off",
    };

    /// <summary>Adds a mod's own line to the report. Its key must be valid and new.</summary>
    public void Add(string key, Func<object> read)
    {
        if (string.IsNullOrEmpty(key) || !key.All(letter => char.IsAsciiLetterOrDigit(letter) || letter is '_' or '-'))
            throw new ArgumentException($"the diag key {Words.Quote(key ?? "")} must be made of letters, digits, _ and -");
        if (!lines.TryAdd(key, read))
            throw new ArgumentException($"diag already has the key {key}; give yours another name");
    }

    /// <summary>Returns the whole report as text.</summary>
    public string Report() => string.Concat(lines.Select(line => $"{line.Key}: {Read(line.Value)}\n"));

    /// <summary>Lists the items in this side's own player's inventory, or returns null if it has no player.</summary>
    private static IEnumerable<Item> Carried() => OwnPlayer.Current?.inventory.Where(item => item is { IsAir: false });

    /// <summary>Returns the text of one line's value, or N/A if reading it throws.</summary>
    /// <remarks>A line that throws costs only itself. The exception is counted against its mod.</remarks>
    private static string Read(Func<object> read)
    {
        try
        {
            object value = read();
            return value is IEnumerable<Row> rows ? Records(rows.ToArray()) : Format(value);
        }
        catch (Exception error)
        {
            return $"N/A (threw {error.GetType().Name})";
        }
    }

    /// <summary>Formats rows as a count, and the first of them on indented lines.</summary>
    private static string Records(Row[] rows) =>
        $"active={rows.Length} listed={Math.Min(rows.Length, MaxRecords)}" + string.Concat(rows.Take(MaxRecords).Select(row => $"\n  {Format(row)}"));

    /// <summary>Formats a value on one line, and a row as field=value pairs.</summary>
    private static string Format(object value) => value switch
    {
        null => "NONE",
        Row row => string.Join(' ', row.Select(field => $"{field.Key}={Format(field.Value)}")),
        _ => Words.OneLine(Convert.ToString(value, CultureInfo.InvariantCulture)),
    };
}
