using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group has the verbs that run mods' own commands, and collect what they print.</summary>
public sealed partial class Commands : VerbGroup
{
    private Func<string, CommandCaller, bool> dispatch;
    private ChatCommands typed;

    private static CommandType CallerType => Main.dedServ ? CommandType.Console : CommandType.Chat;

    private static Player[] Online => Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).ToArray();

    internal override void Attach(Session session)
    {
        dispatch = CommandCall.Dispatcher.CreateDelegate<Func<string, CommandCaller, bool>>();
        typed = new ChatCommands(session, dispatch);
        TypedCommands.Current = typed;
        session.OnClose(() => TypedCommands.Current = null);
        session.Attach("watching the commands that players type", typed.WatchPlayersLines);
    }

    /// <summary>Says how the command ended that a player last typed in chat.</summary>
    private Reply HandleTyped(Arguments arguments, string player, string text) => typed.TakeOutcome(player, text);

    /// <summary>Lists the mods' commands.</summary>
    private static Reply HandleCommandlist(Arguments arguments)
    {
        ModCommand[] commands = CommandNames.All();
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

    /// <summary>Runs a mod's command, and answers with what it printed.</summary>
    private Reply HandleCommand(Arguments arguments, string line)
    {
        line = line.Trim();
        line = line.StartsWith('/') ? line[1..] : line;
        ModCommand command = Find(line.Split(' ')[0]);
        (CommandType type, Player player) = CallerFor(command).Value;
        var lines = new List<string>();
        var call = new CommandCall(command, type, player, (text, _) => lines.AddRange((text ?? "").ReplaceLineEndings("\n").Split('\n')));
        Session.Stage.Reseed();
        using OwnPlayer.Scope scope = type == CommandType.Chat ? OwnPlayer.AsLocal() : default;
        if (!call.Run(dispatch, type == CommandType.Console ? AsFromConsole(line) : "/" + line))
            throw new Refusal($"the game did not take {Words.Quote(line)} for a command");
        return call.Failure ?? Reply.Ok($"{Words.Quote(command.Command)} printed {lines.Count} line(s)", new Row { ["lines"] = lines }, lines);
    }

    /// <summary>Puts a line into lower case if this build's console would.</summary>
    /// <remarks>
    /// Until 2025 the console put each line into lower case, and chat didn't. Builds that have
    /// ModCommand.IsCaseSensitive leave that to their dispatcher, for both.
    /// </remarks>
    private static string AsFromConsole(string line) => typeof(ModCommand).GetProperty("IsCaseSensitive") == null ? line.ToLower() : line;

    /// <summary>Returns the one command with that name which this side can run, or refuses.</summary>
    private static ModCommand Find(string name)
    {
        ModCommand[] named = CommandNames.Named(name);
        if (named.Length == 0)
            throw new Refusal(CommandNames.Unknown(name));
        return named.Where(command => CallerFor(command) != null).ToArray() switch
        {
            [ModCommand only] => only,
            [] => throw new Refusal($"{name} is a {named[0].Type} command, and this side calls as {CallerType}; {WhereToRun(named[0])}"),
            var several => throw new Refusal(CommandNames.Ambiguous(name, several)),
        };
    }

    /// <summary>
    /// Returns the type of caller and the player that this side would run a command as, or null if it can't. A world's owner uses
    /// its only player.
    /// </summary>
    private static (CommandType, Player)? CallerFor(ModCommand command)
    {
        // A bot stands in for singleplayer, where a command that anyone may call has a player.
        if (OwnPlayer.IsBot && CommandLoader.Matches(command.Type, CommandType.Chat))
            return (CommandType.Chat, OwnPlayer.Current);
        if (OwnPlayer.IsBot && CommandLoader.Matches(command.Type, CommandType.Server))
            return (CommandType.Server, OwnPlayer.Current);
        if (CommandLoader.Matches(command.Type, CallerType))
            return (CallerType, Main.dedServ ? null : Main.LocalPlayer);
        if (Session.OwnsWorld && CommandLoader.Matches(command.Type, CommandType.Server) && Online is [Player only])
            return (CommandType.Server, only);
        return null;
    }

    /// <summary>Returns advice on where to run a command that this side can't.</summary>
    private static string WhereToRun(ModCommand command)
    {
        if (command.Type.HasFlag(CommandType.Chat))
            return "it needs a player, so launch singleplayer or multiplayer, and ask a client";
        if (command.Type.HasFlag(CommandType.Console))
            return "ask a dedicated server, with `side: server`";
        string say = $"have a client `say: /{command.Command}`";
        if (!Main.dedServ)
            return $"it runs on the server, so add `side: server`, or {say}";
        return Online.Length == 0
            ? $"it needs a player, and this server has none; launch singleplayer, or launch multiplayer and {say}"
            : $"it needs exactly one player, and this server has {Online.Length}; {say}";
    }
}
