using System;
using System.Linq;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class finds mods' commands by name as the game does: in any case, and with or without <c>Mod:</c>.</summary>
internal static class CommandNames
{
    public static ModCommand[] All() => ModLoader.Mods.SelectMany(mod => mod.GetContent<ModCommand>())
        .OrderBy(command => command.Command, StringComparer.OrdinalIgnoreCase).ToArray();

    /// <summary>Returns the commands that a name may mean.</summary>
    public static ModCommand[] Named(string name) => All()
        .Where(command => name.Equals(name.Contains(':') ? FullName(command) : command.Command, StringComparison.OrdinalIgnoreCase))
        .ToArray();

    /// <summary>Returns the message for a command that no mod has, with the nearest names.</summary>
    public static string Unknown(string name)
    {
        ModCommand[] all = All();
        string hint = all.Length == 0 ? "no loaded mod has any" : $"the nearest are {Words.Nearest(name, all.Select(command => command.Command).Distinct())}";
        return $"unknown command {Words.Quote(name)}; {hint}";
    }

    /// <summary>Returns the message for a command that several mods have.</summary>
    public static string Ambiguous(string name, ModCommand[] several) =>
        $"several mods have a command {name}; write one of {Words.List(several.Select(FullName))}";

    private static string FullName(ModCommand command) => $"{command.Mod.Name}:{command.Command}";
}
