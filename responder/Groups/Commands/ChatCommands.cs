using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

using Dispatch = Func<string, CommandCaller, bool>;

/// <summary>
/// Follows a line that is typed in chat. The game offers it to the player's own side, and then to the
/// side that owns the world. If no command takes it, it is shown as plain text.
/// </summary>
internal sealed class ChatCommands(Session session, Dispatch dispatch) : TypedCommands
{
    private readonly Dictionary<string, (string Line, Reply Outcome)> lastByPlayer = new();
    private bool watching;

    /// <summary>Detours the game's command dispatcher, to see how each command ends that a player types.</summary>
    /// <remarks>The loader undoes this detour when the mod unloads.</remarks>
    public void WatchPlayersLines()
    {
        MonoModHooks.Add(CommandCall.Dispatcher, new Func<Dispatch, string, CommandCaller, bool>(OnLine));
        watching = true;
    }

    public override Reply RunInChat(string line)
    {
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        return Run(dispatch, line, CommandType.Chat, Main.LocalPlayer, Show);
    }

    public override Reply TakeOutcome(string player, string line)
    {
        if (!watching)
            return Reply.Error("this game doesn't let the responder see how a player's command ends; run it with `command`");
        // A line that never came this far was taken on its way, by a mod's own hook into chat.
        return lastByPlayer.Remove(player, out var last) && last.Line == line ? last.Outcome : Done();
    }

    /// <summary>Runs a command line that reached the game's dispatcher, and keeps its outcome if a player typed it.</summary>
    private bool OnLine(Dispatch original, string line, CommandCaller caller)
    {
        if (caller.CommandType != CommandType.Server || caller.Player == null || !line.StartsWith('/'))
            return original(line, caller);
        Reply outcome = Run(original, line, CommandType.Server, caller.Player, caller.Reply);
        lastByPlayer[caller.Player.name] = (line, outcome ?? Refused(WhyNotTaken(NameIn(line))));
        return outcome != null;
    }

    /// <summary>Runs a line through the game's dispatcher, and returns how it ended, or null if no command took it.</summary>
    private Reply Run(Dispatch through, string line, CommandType type, Player player, Action<string, Color> show)
    {
        string name = NameIn(line);
        ModCommand[] named = CommandNames.Named(name).Where(command => CommandLoader.Matches(command.Type, type)).ToArray();
        var call = new CommandCall(named.Length == 1 ? named[0] : null, type, player, show);
        session.Stage.Reseed();
        if (!call.Run(through, line))
            return null;
        if (named.Length > 1)
            return Refused(CommandNames.Ambiguous(name, named));
        // The game also takes a known command under the wrong mod's name, and only complains of it.
        if (named.Length == 0 && name.Contains(':'))
            return Refused(CommandNames.Unknown(name));
        return call.Failure ?? Done();
    }

    /// <summary>Says why no command took a line that a player typed.</summary>
    private static string WhyNotTaken(string name) => CommandNames.Named(name) is [ModCommand command, ..]
        ? $"{name} is a {command.Type} command, which this player's chat can't run; run it with `command` and `side: server`, on a dedicated server"
        : CommandNames.Unknown(name);

    /// <summary>Returns the command's name in a line that starts with /.</summary>
    private static string NameIn(string line) => line[1..].TrimEnd().Split(' ')[0];

    /// <summary>Shows a command's answer in this client's chat.</summary>
    private static void Show(string text, Color color)
    {
        Color shown = color.Equals(default(Color)) ? Color.White : color;
        foreach (string line in text.Split('\n'))
            Main.NewText(line, shown.R, shown.G, shown.B);
    }

    private static Reply Done() => Reply.Ok("ran as a command", new Row());

    private static Reply Refused(string why) => Reply.Failure("REFUSED", why);
}
