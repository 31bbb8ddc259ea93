using System;
using System.Text;
using System.Text.RegularExpressions;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.Chat;
using Terraria.ID;
using Terraria.Localization;

namespace TmlRun;

/// <summary>The verbs that read and write chat, and the chat event.</summary>
public sealed class Chat : VerbGroup
{
    private const int BaseLines = 25;

    /// <summary>A line has to fit in one packet.</summary>
    private const int MaxBytes = 65_000;

    /// <summary>The game draws this tag as the speaker's name in angle brackets.</summary>
    private static readonly Regex Speaker = new(@"^\[n:((?:\\.|[^\]\\])*)\]");

    private readonly Ring<string> lines = new(2_000);

    internal override void Attach(Session session)
    {
        session.Serve(new Verb("say", "Write a line to chat.") { Fields = "text", BaseForms = ["text:*"], Usage = "text", Run = arguments => Say(session, arguments) });
        // If the game refuses the tap, nothing below is served, so no recipe takes a deaf client for a silent chat.
        if (!Main.dedServ)
            ChatTap.Insert(session, text => session.Guard("recording chat", _ => Hear(session, text)));
        session.Events.Watch("chat");
        session.Serve(new Verb("chat", "List the chat lines that this client has shown.") { Needs = Needs.Client, Fields = "since", Run = Read });
    }

    private void Hear(Session session, string text)
    {
        string shown = Speaker.Replace(text ?? "", tag => $"<{tag.Groups[1].Value.Replace(@"\[", "[").Replace(@"\]", "]")}>");
        lines.Add(shown);
        session.Events.Record("chat", new Row { ["text"] = shown });
    }

    private Reply Read(Arguments arguments)
    {
        long since = !arguments.IsJson ? Math.Max(0, lines.Newest - BaseLines) : arguments.Has("since") ? arguments.Whole("since", 0) : 0;
        (string[] shown, long missed) = lines.After(since);
        long next = Math.Min(since + missed + shown.Length, lines.Newest);
        return Reply.Ok($"{shown.Length} line(s)", new Row { ["lines"] = shown, ["next"] = next, ["missed"] = missed }, shown);
    }

    private static Reply Say(Session session, Arguments arguments)
    {
        string text = arguments.Text("text");
        if (Encoding.UTF8.GetByteCount(text) > MaxBytes)
            throw arguments.Wrong("text", $"{MaxBytes} bytes at most");
        if (text.StartsWith('/'))
            return SlashLines.Type(session, text);
        switch (Main.netMode)
        {
            case NetmodeID.Server:
                ChatHelper.BroadcastChatMessage(NetworkText.FromLiteral(text), Color.White);
                // A server shows no chat, and may have no client to show it.
                session.Mod.Logger.Info($"<Server> {Words.OneLine(text)}");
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
