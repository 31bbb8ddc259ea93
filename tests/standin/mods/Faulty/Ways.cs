using System;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Terraria.ModLoader;

namespace Faulty;

/// <summary>The ways of going wrong, and the healthy look-alikes of each.</summary>
internal static class Ways
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Go(Mod mod, string way)
    {
        switch (way)
        {
            case "throws":
                throw new InvalidOperationException("Faulty threw");
            case "swallows":
                Swallow(() => throw new InvalidOperationException("Faulty swallowed"));
                break;
            case "logs":
                mod.Logger.Error("Faulty logged");
                break;
            case "hangs":
                Thread.Sleep(Timeout.Infinite);
                break;
            case "overflows":
                Recurse(0);
                break;
            case "exits":
                Environment.Exit(0);
                break;
            case "quiet":
                using (new Logging.QuietExceptionHandle())
                    Swallow(() => int.Parse("no number"));
                break;
            case "ignored":
                Logging.IgnoreExceptionContents("Faulty.Ways.Harmless");
                Swallow(Harmless);
                break;
            case "cancels":
                Swallow(() => throw new TaskCanceledException());
                break;
            case "traces":
                mod.Logger.Info($"trace {Environment.StackTrace}");
                break;
            case "warns":
                mod.Logger.Warn($"[Main Thread/ERROR] [Faulty]: no error\nSystem.Exception: none\n{Environment.StackTrace}");
                break;
            case "dawdles":
                Thread.Sleep(2_500);
                break;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static void Harmless() => throw new FormatException("the game is told to ignore this");

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static int Recurse(int depth) => depth < 0 ? 0 : Recurse(depth + 1) + Recurse(depth + 2);

    private static void Swallow(Action work)
    {
        try
        {
            work();
        }
        catch (Exception)
        {
        }
    }
}
