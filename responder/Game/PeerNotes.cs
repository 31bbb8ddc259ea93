using System;
using System.IO;
using System.Security.Cryptography;
using System.Text;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// Tells the responder on the other sides what the game's own packets leave out. A note is a packet of the
/// host mod, so it keeps its order with the game's. This also loads where the responder is off, to drop them.
/// </summary>
internal sealed class PeerNotes : ModSystem
{
    private const int MarkBytes = 16;
    private const int HeaderBytes = sizeof(ushort) + sizeof(byte);

    private byte[] mark;

    /// <summary>This is raised with the topic and the fields of each note that arrives.</summary>
    public static event Action<string, Row> Received;

    public static PeerNotes Instance => ModContent.GetInstance<PeerNotes>();

    public override string Name => "TmlRunPeerNotes";

    private byte[] Mark => mark ??= SHA1.HashData(Encoding.UTF8.GetBytes($"tmlrun note 1 {Mod.Name}"))[..MarkBytes];

    /// <summary>Sends a note from a client to its server, or from a server to all of its clients.</summary>
    public void Send(string topic, Row fields)
    {
        if (Main.netMode == NetmodeID.SinglePlayer || !Mod.IsNetSynced)
            return;
        ModPacket packet = Mod.GetPacket();
        packet.Write(Mark);
        packet.Write(topic);
        packet.Write(Row.ToJson(fields));
        packet.Send();
    }

    public override bool HijackGetData(ref byte messageType, ref BinaryReader reader, int playerNumber)
    {
        if (messageType != MessageID.ModPacket || !SkipToNote(reader))
            return false;
        (string topic, string json) = (reader.ReadString(), reader.ReadString());
        Responder.Running?.Guard("reading another side's note", _ => Received?.Invoke(topic, Row.Parse(json)));
        return true;
    }

    /// <summary>Moves the reader past the mark of a note, and returns whether the packet has one.</summary>
    private bool SkipToNote(BinaryReader reader)
    {
        // The buffer holds older packets too, so only the header says where this one ends.
        Stream buffer = reader.BaseStream;
        long body = buffer.Position;
        if (body < HeaderBytes)
            return false;
        buffer.Position -= HeaderBytes;
        int length = reader.ReadUInt16() - HeaderBytes;
        // The mod's id comes first, in one byte or two.
        for (int idBytes = 1; idBytes <= 2 && idBytes + MarkBytes < length; idBytes++)
        {
            buffer.Position = body + idBytes;
            if (reader.ReadBytes(MarkBytes).AsSpan().SequenceEqual(Mark))
                return true;
        }
        return false;
    }
}
