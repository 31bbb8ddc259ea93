using System;
using Microsoft.Xna.Framework;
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

public class UsageException(string msg) : Exception;

public static class CommandLoader
{
    public static bool Matches(CommandType commandType, CommandType callerType)
    {
        CommandType world = Main.netMode switch { NetmodeID.Server => CommandType.Server, NetmodeID.SinglePlayer => CommandType.Chat, _ => 0 };
        return (callerType & (commandType | (commandType.HasFlag(CommandType.World) ? world : 0))) != 0;
    }
}
