using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text.Json;
using Terraria;

namespace StandIn;

internal static class ModFinder
{
    public static string ModsFolder => Path.Combine(Program.SavePath, "Mods");

    private static string EnabledPath => Path.Combine(ModsFolder, "enabled.json");

    public static string[] Enabled
    {
        get => File.Exists(EnabledPath) ? JsonDocument.Parse(File.ReadAllText(EnabledPath)).RootElement.EnumerateArray().Select(name => name.GetString()).ToArray() : [];
        set => File.WriteAllText(EnabledPath, JsonSerializer.Serialize(value, new JsonSerializerOptions { WriteIndented = true }));
    }

    /// <summary>The copy of each mod that would load: the highest version, and the local one in a tie.</summary>
    public static Dictionary<string, (TmodFile File, string Path)> Find()
    {
        var best = new Dictionary<string, (TmodFile File, string Path)>();
        foreach (string path in Directory.GetFiles(ModsFolder, "*.tmod").Concat(Subscribed()))
        {
            try
            {
                TmodFile file = TmodFile.Read(path);
                if (!best.TryGetValue(file.Name, out var other) || file.Version > other.File.Version)
                    best[file.Name] = (file, path);
            }
            catch (Exception error)
            {
                Log.Tml.Warn($"Failed to read {path}\n{error}");
            }
        }
        return best;
    }

    private static IEnumerable<string> Subscribed()
    {
        string root = Launch.Value("-steamworkshopfolder");
        if (root != null && !Directory.Exists(root))
            Log.Tml.Warn($"-steamworkshopfolder path not found: {root}");
        if (!Directory.Exists(root))
            root = !Launch.Has("-nosteam") && Directory.Exists("../../workshop") ? "../../workshop" : "steamapps/workshop";
        string content = Path.Combine(root, "content", "1281930");
        return Directory.Exists(content) ? Directory.GetDirectories(content).Select(NewestUsable).Where(path => path != null) : [];
    }

    /// <summary>An item has a folder for each YYYY.M of the loader that it was published for.</summary>
    private static string NewestUsable(string item) => Directory.GetFiles(item, "*.tmod", SearchOption.AllDirectories)
        .Select(path => (Path: path, For: Version.TryParse(Path.GetFileName(Path.GetDirectoryName(path)), out Version version) ? version : new Version()))
        .Where(copy => copy.For <= Terraria.ModLoader.BuildInfo.tMLVersion).OrderByDescending(copy => copy.For).FirstOrDefault().Path;
}
