using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.ExceptionServices;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// A call is one line on its way through the game's own dispatcher. The game swallows whatever a command throws,
/// and answers the caller in its place. So this stands in for the caller, and watches for that answer.
/// </summary>
/// <param name="command">Null if the line names no single command.</param>
/// <param name="show">Gets each reply.</param>
internal sealed class CommandCall(ModCommand command, CommandType type, Player player, Action<string, Color> show) : CommandCaller
{
    private readonly List<Exception> thrown = new();
    private readonly int thread = Environment.CurrentManagedThreadId;

    /// <summary>Returns the game's private method that runs a command line.</summary>
    public static MethodInfo Dispatcher => typeof(CommandLoader).GetMethod("HandleCommand", BindingFlags.Static | BindingFlags.NonPublic | BindingFlags.Public)
        ?? throw new MissingMethodException(nameof(CommandLoader), "HandleCommand");

    public CommandType CommandType => type;
    public Player Player => player;

    /// <summary>This is the reply for a command that threw, or else null. A UsageException is how a command turns its arguments down.</summary>
    public Reply Failure { get; private set; }

    /// <summary>Runs a line through the game's dispatcher while watching for exceptions, and returns whether it was taken.</summary>
    public bool Run(Func<string, CommandCaller, bool> dispatch, string line)
    {
        AppDomain.CurrentDomain.FirstChanceException += OnThrown;
        try
        {
            return dispatch(line, this);
        }
        finally
        {
            AppDomain.CurrentDomain.FirstChanceException -= OnThrown;
        }
    }

    /// <summary>Shows what the command or the game answers, and notes a failure if that is the answer to an exception.</summary>
    public void Reply(string text, Color color = default)
    {
        Failure = thrown.LastOrDefault(error => IsAnswerTo(error, text)) switch
        {
            null => null,
            UsageException => TmlRun.Reply.Failure("REFUSED", $"the command {command.Command} answered: {text}"),
            Exception error => TmlRun.Reply.Error($"{Words.Quote(command.Command)} threw {error.GetType().Name}: {error.Message}"),
        };
        show(text, color);
    }

    /// <summary>Tells whether a text is what the game answers when the command throws that exception.</summary>
    private bool IsAnswerTo(Exception error, string text)
    {
        if (command == null)
            return false;
        // The text of a UsageException is not its Message.
        FieldInfo message = typeof(UsageException).GetField("msg", BindingFlags.Instance | BindingFlags.NonPublic | BindingFlags.Public);
        if (error is UsageException && message == null)
            return true;
        string ownText = error is UsageException ? message.GetValue(error) as string : null;
        return text == (ownText ?? $"Usage: {command.Usage}");
    }

    private void OnThrown(object sender, FirstChanceExceptionEventArgs seen)
    {
        if (Environment.CurrentManagedThreadId == thread)
            thrown.Add(seen.Exception);
    }
}
