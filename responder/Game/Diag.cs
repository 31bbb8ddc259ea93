using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>The <c>key: value</c> report of this side's state.</summary>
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
        ["player"] = () => Main.dedServ ? NoPlayer : Main.LocalPlayer.name,
        ["player-tile"] = () => Main.dedServ ? null : $"{(int)(Main.LocalPlayer.Bottom.X / 16)},{(int)(Main.LocalPlayer.Bottom.Y / 16)}",
        ["inventory-slots"] = () => Main.dedServ ? null : Carried().Count(),
        ["inventory-stacks"] = () => Main.dedServ ? null : Carried().Sum(item => item.stack),
        ["npcs"] = () => session.Stage.Npcs.Departure(id: null) is string departure
            ? $"N/A ({departure})"
            : Sighting.All(Catalogue.Npcs).Select(npc => new Row { ["idx"] = npc.Slot, ["id"] = npc.Type, ["name"] = npc.DisplayName }),
        ["items"] = () => Sighting.All(Catalogue.Items).Select(item =>
            new Row { ["idx"] = item.Slot, ["id"] = item.Type, ["stack"] = item.Details["stack"], ["name"] = item.DisplayName }),
        ["mutations"] = () => session.Serves("Mutations") ? "on" : "off",
    };

    public void Add(string key, Func<object> read)
    {
        if (string.IsNullOrEmpty(key) || !key.All(letter => char.IsAsciiLetterOrDigit(letter) || letter is '_' or '-'))
            throw new ArgumentException($"the diag key {Words.Quote(key ?? "")} must be made of letters, digits, _ and -");
        if (!lines.TryAdd(key, read))
            throw new ArgumentException($"diag already has the key {key}; give yours another name");
    }

    public string Report() => string.Concat(lines.Select(line => $"{line.Key}: {Read(line.Value)}\n"));

    private static IEnumerable<Item> Carried() => Main.LocalPlayer.inventory.Where(item => item is { IsAir: false });

    /// <summary>A line that throws costs only itself. The exception is counted against its mod.</summary>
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

    private static string Records(Row[] rows) =>
        $"active={rows.Length} listed={Math.Min(rows.Length, MaxRecords)}" + string.Concat(rows.Take(MaxRecords).Select(row => $"\n  {Format(row)}"));

    private static string Format(object value) => value switch
    {
        null => "NONE",
        Row row => string.Join(' ', row.Select(field => $"{field.Key}={Format(field.Value)}")),
        _ => Words.OneLine(Convert.ToString(value, CultureInfo.InvariantCulture)),
    };
}
