using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The verbs that run mods' own commands, and collect what they print.</summary>
public sealed class Commands : VerbGroup
{
    private static CommandType CallerType => Main.dedServ ? CommandType.Console : CommandType.Chat;

    private static Player[] Online => Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).ToArray();

    internal override void Attach(Session session)
    {
        session.Serve(new Verb("command", "Run a mod's command and return what it prints.")
        {
            Fields = "line", BaseForms = ["line:*"], Usage = "name [arguments]", Run = Run,
        });
        session.Serve(new Verb("commandlist", "List the mods' commands.") { Run = _ => List() });
    }

    private static ModCommand[] All() => ModLoader.Mods.SelectMany(mod => mod.GetContent<ModCommand>())
        .OrderBy(command => command.Command, StringComparer.OrdinalIgnoreCase).ToArray();

    private static Reply List()
    {
        ModCommand[] commands = All();
        var rows = commands.Select(command => new Row
        {
            ["name"] = command.Command,
            ["callers"] = command.Type.ToString().Split(", "),
            ["usage"] = command.Usage,
        });
        return Reply.Ok(
            $"{commands.Length} command(s), for a {CallerType} caller",
            new Row { ["rows"] = rows },
            commands.Select(command => $"  {command.Command} [{command.Type}] {Words.OneLine(command.Usage ?? "")}"));
    }

    private static Reply Run(Arguments arguments)
    {
        string line = arguments.Text("line").Trim();
        line = line.StartsWith('/') ? line[1..] : line;
        string[] words = line.Split(' ');
        ModCommand command = Find(words[0]);
        Listener caller = CallerFor(command);
        try
        {
            command.Action(caller, caller.CommandType == CommandType.Console ? line : "/" + line, words[1..]);
        }
        catch (UsageException)
        {
            throw new Refusal($"{command.Command} did not accept {Words.Quote(line)}; its usage is {command.Usage}");
        }
        catch (Exception error)
        {
            return Reply.Error($"{Words.Quote(command.Command)} threw {error.GetType().Name}: {error.Message}");
        }
        return Reply.Ok($"{Words.Quote(command.Command)} printed {caller.Lines.Count} line(s)", new Row { ["lines"] = caller.Lines }, caller.Lines);
    }

    private static ModCommand Find(string name)
    {
        static string FullName(ModCommand command) => $"{command.Mod.Name}:{command.Command}";
        ModCommand[] all = All();
        ModCommand[] named = all.Where(command => name.Equals(name.Contains(':') ? FullName(command) : command.Command, StringComparison.OrdinalIgnoreCase)).ToArray();
        if (named.Length == 0)
            throw new Refusal($"unknown command {Words.Quote(name)}; "
                + (all.Length == 0 ? "no loaded mod has any" : $"the nearest are {Words.Nearest(name, all.Select(command => command.Command))}"));
        return named.Where(command => CallerFor(command) != null).ToArray() switch
        {
            [ModCommand only] => only,
            [] => throw new Refusal($"{name} is a {named[0].Type} command, and this side calls as {CallerType}; {WhereToRun(named[0])}"),
            var several => throw new Refusal($"several mods have a command {name}; write one of {Words.List(several.Select(FullName))}"),
        };
    }

    /// <summary>A server runs a command that needs a player as its only player. Null if this side can't run it.</summary>
    private static Listener CallerFor(ModCommand command) =>
        CommandLoader.Matches(command.Type, CallerType) ? new Listener(CallerType, Main.dedServ ? null : Main.LocalPlayer)
        : Main.dedServ && CommandLoader.Matches(command.Type, CommandType.Server) && Online is [Player only] ? new Listener(CommandType.Server, only)
        : null;

    private static string WhereToRun(ModCommand command) =>
        command.Type.HasFlag(CommandType.Chat) ? "ask a client, by its player's name"
        : command.Type.HasFlag(CommandType.Console) ? "ask a dedicated server"
        : $"it runs on a server for a player, so ask a server with exactly one, or have a client say /{command.Command}";

    private sealed class Listener(CommandType type, Player player) : CommandCaller
    {
        public List<string> Lines { get; } = new();
        public CommandType CommandType => type;
        public Player Player => player;

        public void Reply(string text, Color color = default) => Lines.AddRange((text ?? "").ReplaceLineEndings("\n").Split('\n'));
    }
}
