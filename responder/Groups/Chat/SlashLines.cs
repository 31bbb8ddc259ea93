using System.Collections;
using System.IO;
using System.Linq;
using System.Reflection;
using Terraria;
using Terraria.Chat;
using Terraria.UI.Chat;

namespace TmlRun;

/// <summary>This class sends a line that starts with / the way that the game's chat box does.</summary>
internal static class SlashLines
{
    private const string PlainText = "Say";

    /// <summary>Enters a line that starts with / as the chat box would, and refuses one that comes to nothing.</summary>
    public static Reply Type(Session session, string line)
    {
        if (!OwnPlayer.Exists)
            throw new Refusal("a server has no chat box, so a line that starts with / would run nothing; use `command`, or have a client say it");
        if (TypedCommands.Current is not TypedCommands commands)
            return Reply.Error("a line that starts with / needs the Commands group, which is off");
        if (commands.RunInChat(line) is Reply outcome)
            return outcome;
        session.Stage.Reseed();
        ChatMessage message = ChatManager.Commands.CreateOutgoingMessage(line);
        string id = NameOf(message.CommandId);
        if (WhyNoEffect(id, message) is string reason)
            throw new Refusal($"{Words.Quote(line)} does nothing: {reason}");
        if (!Session.OwnsWorld)
        {
            ChatHelper.SendChatMessageFromClient(message);
            // Only the server knows its own mods' commands, and how one ended. Its verb `typed` tells.
            return id == PlainText
                ? Reply.Ok("sent to the server, as a command", new Row { ["for_server"] = true })
                : Reply.Ok("sent to the server", new Row());
        }
        ChatManager.Commands.ProcessIncomingMessage(message, OwnPlayer.Current.whoAmI);
        return id == PlainText ? commands.TakeOutcome(OwnPlayer.Current.name, line) : Reply.Ok("ran as a command", new Row());
    }

    /// <summary>Says why one of vanilla's chat commands would do nothing with a message, or returns null.</summary>
    /// <remarks>These of vanilla's commands drop a line without a word, or only complain in chat.</remarks>
    private static string WhyNoEffect(string id, ChatMessage message) => id switch
    {
        "Party" when OwnPlayer.Current.team == 0 => "the player is in no team",
        "Party" or "Emote" when message.Text == "" => "write the command in lower case, and some text after it",
        "Emoji" when !IsEmoji(message) => $"there is no emoji {Words.Quote(message.Text)}",
        _ => null,
    };

    /// <summary>Tells whether the text of an /emoji message names an emoji that exists.</summary>
    private static bool IsEmoji(ChatMessage message)
    {
        // The game leaves the message unconsumed for a number that is out of range, but not for an unknown name.
        if (int.TryParse(message.Text, out _))
            return message.IsConsumed;
        FieldInfo names = typeof(ChatMessage).Assembly.GetType("Terraria.Chat.Commands.EmojiCommand")?.GetField("_byName", BindingFlags.Static | BindingFlags.NonPublic);
        return names?.GetValue(null) is not IDictionary known || known.Keys.Cast<object>().Any(name => name.ToString() == message.Text);
    }

    /// <summary>Returns the name of a chat command's id.</summary>
    /// <remarks>An id shows its name only by writing it.</remarks>
    private static string NameOf(ChatCommandId id)
    {
        using var bytes = new MemoryStream();
        id.Serialize(new BinaryWriter(bytes));
        bytes.Position = 0;
        return new BinaryReader(bytes).ReadString();
    }
}
