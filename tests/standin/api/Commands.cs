using System;
using System.Linq;
using Microsoft.Xna.Framework;
using StandIn;
using Terraria.ID;

namespace Terraria.ModLoader;

[Flags]
public enum CommandType
{
    Chat = 1,
    Server = 2,
    Console = 4,
    World = 8,
}

public interface CommandCaller
{
    CommandType CommandType { get; }
    Player Player { get; }

    void Reply(string text, Color color = default);
}

public abstract class ModCommand : ModType
{
    public abstract string Command { get; }
    public abstract CommandType Type { get; }
    public virtual string Usage => "/" + Command;
    public virtual string Description => "";

    public abstract void Action(CommandCaller caller, string input, string[] args);
}

/// <summary>As in the game, its text is not the exception's Message.</summary>
public class UsageException : Exception
{
    internal string msg;

    public UsageException()
    {
    }

    public UsageException(string msg) => this.msg = msg;
}

public static class CommandLoader
{
    public static bool Matches(CommandType commandType, CommandType callerType)
    {
        CommandType world = Main.netMode switch { NetmodeID.Server => CommandType.Server, NetmodeID.SinglePlayer => CommandType.Chat, _ => 0 };
        return (callerType & (commandType | (commandType.HasFlag(CommandType.World) ? world : 0))) != 0;
    }

    internal static bool HandleCommand(string input, CommandCaller caller) => ChatDetours.HandleCommand(input, caller);

    /// <summary>As in the game, whatever a command throws is swallowed, and answered with a line about its usage.</summary>
    internal static bool RunCommand(string input, CommandCaller caller)
    {
        string[] words = input.TrimEnd().Split(' ');
        bool typedInChat = caller.CommandType != CommandType.Console;
        if (typedInChat && !input.StartsWith('/'))
            return false;
        string[] name = (typedInChat ? words[0][1..] : words[0]).Split(':');
        ModCommand[] named = Loaded.All<ModCommand>()
            .Where(command => command.Command.Equals(name[^1], StringComparison.OrdinalIgnoreCase) && Matches(command.Type, caller.CommandType))
            .ToArray();
        if (named.Length == 0)
            return false;
        if (named.Where(command => name.Length == 1 || command.Mod.Name.Equals(name[0], StringComparison.OrdinalIgnoreCase)).ToArray() is not [ModCommand only])
        {
            caller.Reply(name.Length == 1 ? $"Multiple definitions of command /{name[0]}. Try:" : $"Unknown Mod: {name[0]}");
            return true;
        }
        try
        {
            only.Action(caller, input, words[1..]);
        }
        catch (Exception error)
        {
            caller.Reply((error as UsageException)?.msg ?? $"Usage: {only.Usage}");
        }
        return true;
    }
}
