using Microsoft.Xna.Framework;
using StandIn;
using Terraria.ID;
using Terraria.Localization;

namespace Terraria.Chat
{
    public sealed class ChatMessage(string message)
    {
        public string Text { get; set; } = message;
    }

    public static class ChatHelper
    {
        public static void BroadcastChatMessage(NetworkText text, Color color, int excludedPlayer = -1) =>
            Broadcast(byte.MaxValue, text.ToString(), excludedPlayer);

        public static void SendChatMessageFromClient(ChatMessage message) =>
            Link.Send(MessageID.NetModules, -1, -1, writer => writer.Write(message.Text));

        internal static void Broadcast(byte author, string text, int excludedPlayer = -1) => Link.Send(MessageID.NetModules, -1, excludedPlayer, writer =>
        {
            writer.Write(author);
            writer.Write(text);
        });

        internal static void Display(byte author, string text) => Main.chatMonitor.NewTextMultiline(
            author == byte.MaxValue ? text : $"[n:{Main.player[author].name.Replace("[", @"\[").Replace("]", @"\]")}] {text}");
    }
}

namespace Terraria.GameContent.UI.Chat
{
    public interface IChatMonitor
    {
        void Clear();
        void DrawChat(bool drawingPlayerChat);
        void NewText(string newText, byte R = byte.MaxValue, byte G = byte.MaxValue, byte B = byte.MaxValue);
        void NewTextMultiline(string text, bool force = false, Color c = default, int WidthLimit = -1);
        void Offset(int linesOffset);
        void OnResolutionChange();
        void ResetOffset();
        void Update();
    }
}

namespace StandIn
{
    /// <summary>Chat is not drawn.</summary>
    internal sealed class ChatDisplay : Terraria.GameContent.UI.Chat.IChatMonitor
    {
        public void Clear() { }
        public void DrawChat(bool drawingPlayerChat) { }
        public void NewText(string newText, byte R, byte G, byte B) { }
        public void NewTextMultiline(string text, bool force, Color c, int WidthLimit) { }
        public void Offset(int linesOffset) { }
        public void OnResolutionChange() { }
        public void ResetOffset() { }
        public void Update() { }
    }
}
