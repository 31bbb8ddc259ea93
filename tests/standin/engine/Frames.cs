using System;
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Threading;
using Microsoft.Xna.Framework;
using Terraria;

namespace StandIn;

/// <summary>The main loop and the console.</summary>
internal static class Frames
{
    private const double FrameMs = 1000 / 60.0;

    public static readonly ConcurrentQueue<Action> OnMainThread = new();

    private static readonly ConcurrentQueue<string> typed = new();

    public static void Run(Func<bool> until, Action frame)
    {
        bool paced = !Launch.Has("-standinfast");
        var clock = Stopwatch.StartNew();
        double due = 0;
        try
        {
            while (!until())
            {
                while (typed.TryDequeue(out string line))
                    Obey(line);
                while (OnMainThread.TryDequeue(out Action work))
                    work();
                frame();
                due = Math.Max(due + FrameMs, clock.Elapsed.TotalMilliseconds);
                if (paced)
                    Thread.Sleep(TimeSpan.FromMilliseconds(Math.Max(0, due - clock.Elapsed.TotalMilliseconds)));
                else
                    Thread.Yield();
            }
        }
        catch (Exception error)
        {
            Log.Tml.Fatal($"Main engine crash\n{error}");
            Environment.Exit(1);
        }
    }

    public static void ReadConsole() => new Thread(() =>
    {
        while (Console.ReadLine() is string line)
            typed.Enqueue(line.Trim().ToLowerInvariant());
        Log.Tml.Warn("Console input not connected, ignoring...");
    }) { IsBackground = true, Name = "Server Input Thread" }.Start();

    public static void Update() => Main.instance.Update(new GameTime());

    private static void Obey(string line)
    {
        if (line is "exit" or "exit-nosave")
            (Netplay.SaveOnServerExit, Netplay.Disconnect) = (line == "exit", true);
        else if (line == "save")
            Server.Save();
        else if (line == "standin-unload")
            Loaded.Unload();
    }
}
