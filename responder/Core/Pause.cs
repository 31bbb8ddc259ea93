using System;
using System.Runtime.InteropServices;
using System.Threading;

namespace TmlRun;

/// <summary>This class waits for less than the millisecond that .NET can sleep for.</summary>
internal static class Pause
{
    private const uint Microseconds = 20;

    private static readonly bool canSleep = !OperatingSystem.IsWindows() && Quiet.Catch(() => Sleep(0), _ => true) == null;

    /// <summary>Lets other threads run for a moment.</summary>
    /// <remarks>On a busy machine a thread that yields loses a whole time slice, and one that has slept runs at once.</remarks>
    public static void Briefly()
    {
        if (canSleep)
            Sleep(Microseconds);
        else
            Thread.Yield();
    }

    [DllImport("libc", EntryPoint = "usleep")]
    private static extern int Sleep(uint microseconds);
}
