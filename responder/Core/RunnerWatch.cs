using System;
using System.Diagnostics;
using System.Threading;

namespace TmlRun;

/// <summary>
/// Ends this process once another is gone. It has its own thread, because a game that hangs or
/// generates a world runs no hooks.
/// </summary>
internal sealed class RunnerWatch : IDisposable
{
    private readonly ManualResetEventSlim stop = new();
    private readonly Thread thread;

    /// <param name="graceMs">How long to wait between noticing and ending.</param>
    public RunnerWatch(int pid, int graceMs, Action<string> report)
    {
        thread = new Thread(() => Quiet.Catch(() => Watch(pid, graceMs, report), _ => true)) { IsBackground = true, Name = "tmlrun watch" };
        thread.Start();
    }

    public void Dispose()
    {
        stop.Set();
        thread.Join();
    }

    /// <summary>Waits until the runner's process has ended, and then kills this one.</summary>
    private void Watch(int pid, int graceMs, Action<string> report)
    {
        Process runner = null;
        Quiet.Catch(() => runner = Process.GetProcessById(pid), error => error is ArgumentException);
        using (runner)
        {
            while (runner is { HasExited: false })
                if (stop.Wait(100))
                    return;
        }
        report($"The runner, process {pid}, is gone. Ending the game without saving.");
        Thread.Sleep(graceMs);
        // Any gentler end would let a server save its world.
        Process.GetCurrentProcess().Kill();
    }
}
