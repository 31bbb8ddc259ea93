using System;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.Chat;
using Terraria.ID;
using Terraria.Localization;

namespace TmlRun;

/// <summary>This group has the verbs that read and write chat, and the chat event.</summary>
public sealed partial class Chat : VerbGroup
{
    private const int BaseLines = 25;

    /// <summary>A line has to fit in one packet.</summary>
    private const int MaxBytes = 65_000;

    /// <summary>The game draws this tag as the speaker's name in angle brackets.</summary>
    private static readonly Regex Speaker = new(@"^\[n:((?:\\.|[^\]\\])*)\]");

    private readonly Ring<string> lines = new(2_000);
    private bool isListening;

    internal override void Attach(Session session) => session.Attach("the Chat group", () =>
    {
        void Record(string text) => session.Guard("recording chat", _ => RecordLine(session, text));
        if (Main.dedServ)
            OwnPlayer.BotSeesChat += Record;
        else
            ChatListener.Insert(session, Record);
        session.Events.Watch("chat");
        isListening = true;
    });

    // If the game refuses the detour, `chat` is not served, so that no recipe concludes that nothing was said.
    private protected override bool CanServe(string verb) => verb != "chat" || isListening;

    /// <summary>Keeps a line that this client shows in chat, and records an event for it.</summary>
    private void RecordLine(Session session, string text)
    {
        string shown = Speaker.Replace(text ?? "", tag => $"<{tag.Groups[1].Value.Replace(@"\[", "[").Replace(@"\]", "]")}>");
        lines.Add(shown);
        session.Events.Record("chat", new Row { ["text"] = shown });
    }

    /// <summary>Lists the chat lines after the first <c>since</c>. The base form has only the newest.</summary>
    private Reply HandleChat(Arguments arguments, long since)
    {
        if (!arguments.IsJson)
            since = Math.Max(0, lines.Newest - BaseLines);
        (string[] shown, long missed) = lines.After(since);
        long next = Math.Min(since + missed + shown.Length, lines.Newest);
        return Reply.Ok($"{shown.Length} line(s)", new Row { ["lines"] = shown, ["next"] = next, ["missed"] = missed }, shown);
    }

    /// <summary>Sends a line to chat or, if it starts with /, types it as a command.</summary>
    private Reply HandleSay(Arguments arguments, string text)
    {
        if (Encoding.UTF8.GetByteCount(text) > MaxBytes)
            throw arguments.Wrong("text", $"{MaxBytes} bytes at most");
        if (text.StartsWith('/'))
            return SlashLines.Type(Session, text);
        switch (Main.netMode)
        {
            case NetmodeID.Server when !OwnPlayer.IsBot:
                ChatHelper.BroadcastChatMessage(NetworkText.FromLiteral(text), Color.White);
                // A server shows no chat, and may have no client to show it.
                Session.Mod.Logger.Info($"<Server> {Words.OneLine(text)}");
                return Reply.Ok("sent to every client", new Row());
            case NetmodeID.MultiplayerClient:
                ChatHelper.SendChatMessageFromClient(new ChatMessage(text));
                return Reply.Ok("sent to the server", new Row());
            default:
                Main.NewText(text);
                return Reply.Ok("shown in chat", new Row());
        }
    }
}
