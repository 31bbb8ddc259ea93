using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text.Json;
using System.Threading;
using Terraria;

// The third part is the branch, which the game shows after its version.
[assembly: AssemblyInformationalVersion("1.4.4.9+2024.08.3.0|2024.08|stand-in|Stable|unknown|5250332722427387904")]
[assembly: AssemblyFileVersion("1.4.4.9")]

namespace StandIn;

internal static class Launch
{
    public static bool Has(string flag) => Program.LaunchParameters.ContainsKey(flag);

    public static string Value(params string[] flags) => flags.Select(Program.LaunchParameters.GetValueOrDefault).FirstOrDefault(value => value != null);

    private static int Main(string[] args)
    {
        Thread.CurrentThread.Name = "Main Thread";
        Parse(args.Concat(File.Exists("cli-argsConfig.txt") ? File.ReadAllLines("cli-argsConfig.txt").SelectMany(line => line.Split(' ', 2)) : []));
        if (!Directory.Exists("Libraries"))
            return Refuse("the working directory must be the install, as for the game");
        // The game would fall back on the user's own saves, which a stand-in must never touch.
        if (Value("-tmlsavedirectory") is not { Length: > 0 } saves)
            return Refuse("give -tmlsavedirectory");
        Program.SavePath = Path.GetFullPath(saves);
        if (Has("-standinapi"))
            return ApiList.Print();
        Directory.CreateDirectory(ModFinder.ModsFolder);
        if (Value("-build") is string source)
            return Builder.Run(source);
        Log.Open(Has("-server"), args);
        try
        {
            return Has("-server") ? Server.Run() : Client.Run();
        }
        catch (Exception error)
        {
            Log.Tml.Fatal($"Main engine crash\n{error}");
            Environment.Exit(1);
            throw;
        }
    }

    private static int Refuse(string why)
    {
        Console.Error.WriteLine($"tModLoader stand-in: {why}");
        return 1;
    }

    /// <summary>Whatever starts with - or + begins a flag, and the words up to the next are its value.</summary>
    private static void Parse(IEnumerable<string> args)
    {
        string flag = null;
        foreach (string arg in args.Where(arg => arg != ""))
        {
            if (arg[0] is '-' or '+')
                Program.LaunchParameters[flag = arg.ToLowerInvariant()] = "";
            else if (flag != null)
                Program.LaunchParameters[flag] += (Program.LaunchParameters[flag] == "" ? "" : " ") + arg;
        }
    }
}

/// <summary>What install.py put beside the dll.</summary>
internal static class Install
{
    private static readonly Lazy<JsonElement> names = new(() => Read("vanilla.json"));

    public static string SdkFolder(string which) => Read("sdk.json").GetProperty(which).GetString();

    public static IEnumerable<(string, int)> VanillaNames(string kind) =>
        names.Value.GetProperty(kind).EnumerateObject().Select(entry => (entry.Name, entry.Value.GetInt32()));

    private static JsonElement Read(string name) =>
        JsonDocument.Parse(File.ReadAllBytes(Path.Combine(AppContext.BaseDirectory, "Libraries", "StandIn", name))).RootElement;
}
