using System;
using System.Diagnostics;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;

namespace FrameMeter;

/// <summary>Measures the responder's part of each frame, by subscribing just before and just after it.</summary>
public class FrameMeter : Mod
{
    public static long Frames, Elapsed, Allocated;

    public override void Load() => Subscribe(() =>
    {
        Allocated -= GC.GetAllocatedBytesForCurrentThread();
        Elapsed -= Stopwatch.GetTimestamp();
    });

    public override void PostSetupContent() => Subscribe(() =>
    {
        Elapsed += Stopwatch.GetTimestamp();
        Allocated += GC.GetAllocatedBytesForCurrentThread();
        Frames++;
        Reading.Window?.Invoke();
    });

    private static void Subscribe(Action handler)
    {
        Main.OnTickForThirdPartySoftwareOnly += handler;
        Main.OnPostDraw += (GameTime _) => handler();
    }
}

/// <summary>"meter start N" measures the next N frames, "meter read" gives their sums, "meter heap" the live bytes.</summary>
public class Reading : ModCommand
{
    public static Action Window;

    private static string result = "";

    public override string Command => "meter";
    public override CommandType Type => CommandType.Chat | CommandType.Console;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        if (args is ["start", string frames])
            Start(int.Parse(frames));
        else
            caller.Reply(args is ["heap"] ? $"{GC.GetTotalMemory(forceFullCollection: true)}" : result);
    }

    private static void Start(int frames)
    {
        long first = FrameMeter.Frames + 1;
        (long elapsed, long allocated) = (0, 0);
        result = "";
        Window = () =>
        {
            if (FrameMeter.Frames == first)
                (elapsed, allocated) = (FrameMeter.Elapsed, FrameMeter.Allocated);
            if (FrameMeter.Frames == first + frames)
                result = $"{Stopwatch.GetElapsedTime(elapsed, FrameMeter.Elapsed).TotalMilliseconds} {FrameMeter.Allocated - allocated}";
        };
    }
}
