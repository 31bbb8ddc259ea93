using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class sends barrier packets, as packets of the host mod.</summary>
internal sealed class Peers(Mod mod) : IPeers
{
    /// <summary>On a client, the game gives the server this number.</summary>
    public const int Server = 256;

    public IEnumerable<int> Connected => Main.netMode switch
    {
        NetmodeID.MultiplayerClient => [Server],
        // A bot's server turns clients away.
        NetmodeID.Server when !OwnPlayer.IsBot => Enumerable.Range(0, Main.maxPlayers).Where(slot => Main.player[slot].active),
        _ => [],
    };

    public string Obstacle => Main.netMode == NetmodeID.SinglePlayer || mod.IsNetSynced
        ? null
        : $"{mod.Name} is not loaded on both sides, so it can send no packets; set side = Both in its build.txt, or use the companion mod";

    public string NameOf(int peer) => peer == Server ? "the server" : Main.player[peer].name;

    public void Send(int peer, bool isAnswer, int number)
    {
        // The game tells of these once a second at most, so the barrier would overtake them.
        if (peer == Server)
        {
            NetMessage.SendData(MessageID.PlayerLifeMana, number: Main.myPlayer);
            NetMessage.SendData(MessageID.PlayerMana, number: Main.myPlayer);
        }
        ModPacket packet = mod.GetPacket();
        packet.Write(BarrierPackets.MarkOf(mod));
        packet.Write(isAnswer);
        packet.Write(number);
        packet.Send(peer == Server ? -1 : peer);
    }
}

/// <summary>
/// Takes barrier packets before the host mod's HandlePacket can see them. It also loads where the
/// responder is off, because another side may have it on.
/// </summary>
internal sealed class BarrierPackets : ModSystem
{
    private const int MarkBytes = 16;
    private const int BodyBytes = MarkBytes + sizeof(bool) + sizeof(int);
    private const int HeaderBytes = sizeof(ushort) + sizeof(byte);

    public override string Name => "TmlRunBarrierPackets";

    /// <summary>Returns the bytes that mark a mod's packet as a barrier packet.</summary>
    public static byte[] MarkOf(Mod mod) => SHA1.HashData(Encoding.UTF8.GetBytes($"tmlrun barrier 1 {mod.Name}"))[..MarkBytes];

    public override bool HijackGetData(ref byte messageType, ref BinaryReader reader, int playerNumber) =>
        messageType == MessageID.ModPacket && Take(reader, Main.dedServ ? playerNumber : Peers.Server);

    /// <summary>Passes a mod packet to the barrier if it is a barrier packet, and returns whether it was.</summary>
    private bool Take(BinaryReader reader, int sender)
    {
        // The reader spans a buffer that holds older packets too, so only the length in the header
        // says where this one ends. The loader rewinds the reader afterwards.
        Stream buffer = reader.BaseStream;
        if (buffer.Position < HeaderBytes)
            return false;
        buffer.Position -= HeaderBytes;
        int modIdBytes = reader.ReadUInt16() - HeaderBytes - BodyBytes;
        if (modIdBytes is not (1 or 2))
            return false;
        buffer.Position += sizeof(byte) + modIdBytes;
        if (!reader.ReadBytes(MarkBytes).AsSpan().SequenceEqual(MarkOf(Mod)))
            return false;
        (bool isAnswer, int number) = (reader.ReadBoolean(), reader.ReadInt32());
        Responder.Running?.Guard("passing a barrier on", session => session.Barrier.Receive(sender, isAnswer, number));
        return true;
    }
}
