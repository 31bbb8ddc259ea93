using System;
using System.Collections.Generic;
using System.Linq;
using StandIn;
using Terraria.ID;
using Terraria.Localization;

namespace Terraria;

public class RemoteClient
{
    public bool IsActive;

    /// <summary>The stand-in keeps its own list of the sections that it has sent.</summary>
    public bool[,] TileSections;

    internal volatile Link link;
    internal bool playing;
    internal readonly HashSet<(int X, int Y)> sections = new();

    public bool IsConnected() => link is { Open: true };
}

public class Netplay
{
    public static RemoteClient[] Clients = Enumerable.Range(0, 256).Select(_ => new RemoteClient()).ToArray();
    public static bool HasClients, Disconnect;
    public static bool SaveOnServerExit = true;

    internal static readonly Action Original = UpdateConnectedClients;

    /// <summary>Runs on the network thread, several times a frame.</summary>
    private static void UpdateConnectedClients()
    {
        bool any = false;
        foreach (RemoteClient client in Clients)
        {
            client.IsActive = client.link != null;
            any |= client.IsActive;
        }
        HasClients = any;
    }
}

public class NetMessage
{
    public static void SendData(int msgType, int remoteClient = -1, int ignoreClient = -1, NetworkText text = null, int number = 0, float number2 = 0f, float number3 = 0f, float number4 = 0f, int number5 = 0, int number6 = 0, int number7 = 0)
    {
        if (msgType == MessageID.TeleportEntity)
            (msgType, number) = (MessageID.PlayerControls, (int)number2);
        if (msgType == MessageID.TileManipulation)
            Link.Send((byte)msgType, remoteClient, ignoreClient, writer => Array.ForEach([(int)number2, (int)number3], writer.Write));
        else
            Link.Send((byte)msgType, remoteClient, ignoreClient, writer => Messages.Write(writer, msgType, number));
    }

    // As in the game, each size travels as one byte.
    public static void SendTileSquare(int whoAmi, int tileX, int tileY, int xSize, int ySize, TileChangeType changeType = TileChangeType.None) =>
        Link.Send(MessageID.TileSquare, whoAmi, -1, writer => Messages.WriteTiles(writer, tileX, tileY, (byte)xSize, (byte)ySize));
}
