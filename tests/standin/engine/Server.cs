using System;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using Terraria;
using Terraria.Chat;
using Terraria.ID;
using Terraria.IO;
using Terraria.ModLoader;

namespace StandIn;

internal static class Server
{
    private const int Journey = 3;

    public static volatile Action updateConnectedClients = Netplay.Original;

    public static int Run()
    {
        (Main.dedServ, Main.netMode, Main.myPlayer) = (true, NetmodeID.Server, Main.maxPlayers);
        Console.WriteLine($"Terraria Server v1.4.4.9 - {BuildInfo.versionedName}");
        ReadConfig();
        while (!Loaded.TryLoad())
            Loaded.Unload();
        string world = ChooseWorld();
        if (!Task.Run(() => TryMakeAndLoad(world)).Result)
            WaitForAKey();
        Console.WriteLine("Running one update...");
        Frames.Update();
        int port = int.Parse(Launch.Value("-port", "-p") ?? "7777");
        Console.WriteLine($"Listening on port {port}");
        TcpListener listener = Listen(port);
        using var interrupt = PosixSignalRegistration.Create(PosixSignal.SIGINT, StopAndSave);
        using var terminate = PosixSignalRegistration.Create(PosixSignal.SIGTERM, StopAndSave);
        if (listener != null)
            new Thread(() => WatchClients(listener)) { IsBackground = true, Name = "Server Loop Thread" }.Start();
        Frames.ReadConsole();
        Main.gameMenu = false;
        Log.Say("Server started");
        Frames.Run(until: () => Netplay.Disconnect, frame: () =>
        {
            if (Netplay.HasClients)
                Frames.Update();
            Main.RaiseTick();
        });
        if (Netplay.SaveOnServerExit)
            Save();
        SystemLoader.OnWorldUnload();
        return 0;
    }

    public static void Save()
    {
        Log.Say("Saving world data");
        WorldFile.SaveWorld();
    }

    public static void Receive()
    {
        for (int slot = 0; slot < Main.maxPlayers; slot++)
        {
            RemoteClient client = Netplay.Clients[slot];
            if (client.link == null)
                continue;
            client.link.Deliver(slot);
            if (client.link.Finished)
                Drop(slot, client);
            else if (client.playing)
                SendSections(slot);
        }
    }

    public static void Admit(int slot, string name, byte difficulty, string mods)
    {
        string objection =
            mods != Messages.SyncedMods ? "The server's mods differ from this client's; a page asks whether to download and reload them."
            : Main.player.Any(other => other.active && other.name == name) ? $"{name} is already on this server."
            : difficulty == Journey != (Main.GameMode == Journey) ? "Journey characters and worlds can only be used together."
            : null;
        if (objection != null)
        {
            Link.Send(MessageID.Kick, slot, -1, writer => writer.Write(objection));
            Netplay.Clients[slot].link.Close();
            return;
        }
        Main.player[slot] = new Player { whoAmI = slot, name = name, difficulty = difficulty };
        Main.player[slot].Spawn(PlayerSpawnContext.SpawningIntoWorld);
        Link.Send(MessageID.PlayerInfo, slot, -1, writer =>
        {
            writer.Write(slot);
            writer.Write(string.Join(',', Messages.NetMods.Select(mod => mod.Name)));
            Messages.WriteWorld(writer);
        });
        SendSections(slot);
        foreach ((byte type, Entity[] slots) in new (byte, Entity[])[] { (MessageID.SyncNPC, Main.npc), (MessageID.SyncItem, Main.item), (MessageID.PlayerControls, Main.player) })
            foreach (Entity entity in slots.Where(each => each.active))
                NetMessage.SendData(type, slot, number: entity.whoAmI);
        NetMessage.SendData(MessageID.PlayerControls, number: slot);
        Announce($"{name} has joined.");
        Netplay.Clients[slot].playing = true;
        Link.Send(MessageID.FinishedConnectingToServer, slot, -1, _ => { });
    }

    private static void Drop(int slot, RemoteClient client)
    {
        bool played = client.playing;
        client.sections.Clear();
        (client.playing, Main.player[slot].active) = (false, false);
        client.link = null;
        if (!played)
            return;
        NetMessage.SendData(MessageID.PlayerControls, number: slot);
        Announce($"{Main.player[slot].name} has left.");
    }

    private static void Announce(string text)
    {
        Console.WriteLine(text);
        Log.Game.Info(text);
        ChatHelper.Broadcast(byte.MaxValue, text);
    }

    /// <summary>A client is sent only the tiles around its player.</summary>
    private static void SendSections(int slot)
    {
        const int Width = WorldSections.Width, Height = WorldSections.Height;
        (int x, int y) = ((int)Main.player[slot].position.X / 16, (int)Main.player[slot].position.Y / 16);
        foreach ((int left, int top) in WorldSections.Covering(x - Width, y - Height, x + Width, y + Height).Where(Netplay.Clients[slot].sections.Add))
            Link.Send(MessageID.TileSection, slot, -1, writer => Messages.WriteTiles(writer, left * Width, top * Height, Width, Height));
    }

    private static void ReadConfig()
    {
        if (Launch.Value("-config") is not string path)
            return;
        foreach (string line in File.ReadAllLines(path))
            if (line.Split('=', 2) is [string key, string value] && !key.StartsWith('#'))
                Program.LaunchParameters.TryAdd(key is "difficulty" or "world" ? key : "-" + key, value);
    }

    /// <summary>As in the game, a header that can't be read, or is too new, leads to the menu of worlds.</summary>
    private static string ChooseWorld()
    {
        string path = Launch.Value("-world", "world");
        if (Launch.Value("-skipselect") is string choice)
            path = Client.Select(Saves.Worlds(), choice.Split(':', 2).ElementAtOrDefault(1)).Path;
        if (File.Exists(path) ? Saves.HasReadableHeader(path) : path != null && Launch.Has("-autocreate"))
            return path;
        Console.Write("n\t\tNew World\nd <number>\tDelete World\nm\t\tMods List\n\nChoose World: ");
        Thread.Sleep(Timeout.Infinite);
        return null;
    }

    private static bool TryMakeAndLoad(string path)
    {
        if (File.Exists(path))
            return Saves.TryLoadWorld(path);
        // As in the game, only the config's `world=` chooses the file of a new world.
        string name = Launch.Value("-worldname") ?? "World";
        path = Launch.Value("world") ?? Path.Combine(Main.WorldPath, $"{name.Replace(' ', '_').Replace('.', '_').Replace('*', '_')}.wld");
        try
        {
            Log.Say("Generating world terrain");
            Main.GameMode = int.Parse(Launch.Value("difficulty") ?? "0");
            Saves.CreateWorld(path, name, int.Parse(Launch.Value("-autocreate")));
        }
        catch (Exception)
        {
            Console.WriteLine("The world failed to load. (Unknown reason)");
            return false;
        }
        return Saves.TryLoadWorld(path);
    }

    /// <summary>The game does so after a world has failed to load, which crashes it if it has no console.</summary>
    private static void WaitForAKey() => throw new InvalidOperationException("Cannot read keys when either application does not have a console or when console input has been redirected.");

    /// <summary>Whatever -ip says, the stand-in listens on this machine only.</summary>
    private static TcpListener Listen(int port)
    {
        try
        {
            var listener = new TcpListener(IPAddress.Loopback, port);
            listener.Start();
            return listener;
        }
        catch (SocketException)
        {
            // As in the game, it goes on to say that it has started, and then ends.
            Log.Say("Tried to run two servers on the same PC");
            (Netplay.SaveOnServerExit, Netplay.Disconnect) = (false, true);
            return null;
        }
    }

    private static void WatchClients(TcpListener listener)
    {
        while (true)
        {
            if (listener.Server.Poll(TimeSpan.FromMilliseconds(4), SelectMode.SelectRead))
                Netplay.Clients.First(client => client.link == null).link = new Link(listener.AcceptSocket(), lagMs: 0);
            updateConnectedClients();
        }
    }

    private static void StopAndSave(PosixSignalContext signal) => signal.Cancel = Netplay.Disconnect = true;
}
