using System;
using System.IO;
using System.Linq;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;
using Terraria;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace TmlRun;

/// <summary>This group has the verbs that say what the game made of the settings that it was started with.</summary>
public sealed partial class Configs : VerbGroup
{
    /// <summary>Compares the loaded configs with those in a file, and replaces the file with the differences.</summary>
    private Reply HandleConfigs(Arguments arguments)
    {
        // Configs hold passwords, and a runner keeps every request and reply. So the values travel in a file.
        string path = Path.Combine(Main.SavePath, $"{Session.Mod.Name.ToLowerInvariant()}-tmlrun-configs.json");
        if (!File.Exists(path))
            throw new Refusal($"write the configs to compare with to {path} first");
        var asked = JsonConvert.DeserializeObject<JObject>(File.ReadAllText(path), new JsonSerializerSettings { DateParseHandling = DateParseHandling.None });
        var differences = new JObject();
        foreach ((string name, JToken fields) in asked)
        {
            string[] parts = name.Split('/', 2);
            if (!ModLoader.TryGetMod(parts[0], out Mod mod))
                continue;
            ModConfig config = null;
            // The game throws for a name that it doesn't have, unless the mod has no config at all.
            Quiet.Catch(() => config = mod.GetConfig(parts[1]), error => error is InvalidOperationException);
            differences[name] = config == null ? JValue.CreateNull() : new JArray(ConfigComparison.Differences(fields, config));
        }
        Files.Publish(path, differences.ToString());
        return Reply.Ok(new Row());
    }

    /// <summary>Reports the window's size and the interface's scale.</summary>
    private static Reply HandleWindow(Arguments arguments)
    {
        var size = Main.graphics.GraphicsDevice.PresentationParameters;
        return Reply.Ok(new Row { ["size"] = new[] { size.BackBufferWidth, size.BackBufferHeight }, ["ui_scale"] = Main.UIScale });
    }
}
