using System;
using System.Collections.Generic;
using System.IO;
using Microsoft.Xna.Framework;
using StandIn;
using Terraria.Chat.Commands;
using Terraria.ID;
using Terraria.Localization;
using Terraria.ModLoader;

namespace Terraria.Chat
{
    public struct ChatCommandId
    {
        internal string _name;

        public void Serialize(BinaryWriter writer) => writer.Write(_name);
    }

    public sealed class ChatMessage(string message)
    {
        public ChatCommandId CommandId { get; internal set; } = new() { _name = "Say" };
        public string Text { get; set; } = message;
        public bool IsConsumed { get; internal set; }

        internal static ChatMessage Deserialize(BinaryReader reader) => new(reader.ReadString()) { CommandId = new() { _name = reader.ReadString() } };

        internal void Serialize(BinaryWriter writer)
        {
            writer.Write(Text);
            CommandId.Serialize(writer);
        }
    }

    /// <summary>Of vanilla's chat commands, the stand-in has /me, /p, /roll and /emoji.</summary>
    public class ChatCommandProcessor
    {
        private static readonly Dictionary<string, string> Ids = new() { ["/me"] = "Emote", ["/p"] = "Party", ["/roll"] = "Roll", ["/emoji"] = "Emoji" };

        public ChatMessage CreateOutgoingMessage(string text)
        {
            string[] parts = text.Split(' ', 2);
            if (!Ids.TryGetValue(parts[0].ToLower(), out string id))
                return new ChatMessage(text);
            // The game finds a command in any case, but keeps its argument only if it is in lower case.
            string argument = parts.Length == 2 && Ids.ContainsKey(parts[0]) ? parts[1] : "";
            return new ChatMessage(argument) { CommandId = new() { _name = id }, IsConsumed = id == "Emoji" && EmojiCommand.Consumes(argument) };
        }

        public void ProcessIncomingMessage(ChatMessage message, int clientId)
        {
            Player player = Main.player[clientId];
            switch (message.CommandId._name)
            {
                case "Say" when !CommandLoader.HandleCommand(message.Text, new PlayerCaller(player)):
                    ChatHelper.Broadcast((byte)clientId, message.Text);
                    break;
                case "Emote" when message.Text != "":
                    ChatHelper.Broadcast(byte.MaxValue, $"*{player.name} {message.Text}");
                    break;
                case "Party":
                    ChatHelper.SendTo(clientId, "You are not in a party!");
                    break;
                case "Roll":
                    ChatHelper.Broadcast(byte.MaxValue, $"*{player.name} rolls a {Main.rand.Next(100) + 1}");
                    break;
            }
        }

        private sealed class PlayerCaller(Player player) : CommandCaller
        {
            public CommandType CommandType => CommandType.Server;
            public Player Player => player;

            public void Reply(string text, Color color = default) => Array.ForEach(text.Split('\n'), line => ChatHelper.SendTo(player.whoAmI, line));
        }
    }

    public static class ChatHelper
    {
        public static void BroadcastChatMessage(NetworkText text, Color color, int excludedPlayer = -1) =>
            Broadcast(byte.MaxValue, text.ToString(), excludedPlayer);

        public static void SendChatMessageFromClient(ChatMessage message)
        {
            if (!message.IsConsumed)
                Link.Send(MessageID.NetModules, -1, -1, message.Serialize);
        }

        internal static void Broadcast(byte author, string text, int excludedPlayer = -1) => Send(author, text, -1, excludedPlayer);

        internal static void SendTo(int player, string text) => Send(byte.MaxValue, text, player, -1);

        internal static void Display(byte author, string text) => Main.chatMonitor.NewTextMultiline(
            author == byte.MaxValue ? text : $"[n:{Main.player[author].name.Replace("[", @"\[").Replace("]", @"\]")}] {text}");

        private static void Send(byte author, string text, int player, int excludedPlayer)
        {
            if (Main.dedServ)
                Detours.Run(nameof(SendToClients), new Action<byte, string, int, int>(SendToClients), author, text, player, excludedPlayer);
            else
                Display(author, text);
        }

        private static void SendToClients(byte author, string text, int player, int excludedPlayer) => Link.Send(MessageID.NetModules, player, excludedPlayer, writer =>
        {
            writer.Write(author);
            writer.Write(text);
        });
    }
}

namespace Terraria.Chat.Commands
{
    internal static class EmojiCommand
    {
        private const int Count = 151;

        internal static Dictionary<string, int> _byName = new() { ["heart"] = 0 };

        /// <summary>The game consumes the message even for a name that it doesn't know.</summary>
        public static bool Consumes(string text) => !int.TryParse(text, out int number) || number is >= 0 and < Count;
    }
}

namespace Terraria.UI.Chat
{
    public static class ChatManager
    {
        public static readonly Terraria.Chat.ChatCommandProcessor Commands = new();
    }
}

namespace Terraria.GameContent.UI.Chat
{
    public interface IChatMonitor
    {
        void NewText(string newText, byte R = byte.MaxValue, byte G = byte.MaxValue, byte B = byte.MaxValue);
        void NewTextMultiline(string text, bool force = false, Color c = default, int WidthLimit = -1);
        void Clear();
        void DrawChat(bool drawingPlayerChat);
        void Offset(int linesOffset);
        void OnResolutionChange();
        void ResetOffset();
        void Update();
    }

    /// <summary>Chat is not drawn.</summary>
    public class RemadeChatMonitor : IChatMonitor
    {
        public void NewText(string newText, byte R = byte.MaxValue, byte G = byte.MaxValue, byte B = byte.MaxValue) =>
            AddNewMessage(newText, new Color(R, G, B, byte.MaxValue));

        public void NewTextMultiline(string text, bool force = false, Color c = default, int WidthLimit = -1) => AddNewMessage(text, c, WidthLimit);

        public void AddNewMessage(string text, Color color, int widthLimitInPixels = -1) => ChatDetours.AddNewMessage(this, text, color, widthLimitInPixels);

        public void Clear() { }
        public void DrawChat(bool drawingPlayerChat) { }
        public void Offset(int linesOffset) { }
        public void OnResolutionChange() { }
        public void ResetOffset() { }
        public void Update() { }
    }
}
