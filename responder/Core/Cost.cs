using System;
using System.Diagnostics;

namespace TmlRun;

/// <summary>A cost is some time, in the stopwatch's units, and the bytes that one thread allocated in it.</summary>
internal readonly record struct Cost(long Time, long Bytes)
{
    [ThreadStatic]
    private static Cost leftOut;

    [ThreadStatic]
    private static bool isMeasuring;

    /// <summary>Tells whether this thread is in a measured update, and outside the responder's own work.</summary>
    public static bool IsMeasuring
    {
        get => isMeasuring;
        set => isMeasuring = value;
    }

    /// <summary>Returns all that this thread has spent, less what was left out. Only a difference of two means anything.</summary>
    public static Cost SoFar => new Cost(Stopwatch.GetTimestamp(), GC.GetAllocatedBytesForCurrentThread()) - leftOut;

    public double Ms => Time * 1000.0 / Stopwatch.Frequency;

    public static Cost operator +(Cost a, Cost b) => new(a.Time + b.Time, a.Bytes + b.Bytes);

    public static Cost operator -(Cost a, Cost b) => new(a.Time - b.Time, a.Bytes - b.Bytes);

    /// <summary>Keeps the responder's own work out of a measured update, until the result is disposed.</summary>
    public static OwnWork LeaveOut()
    {
        if (!isMeasuring)
            return default;
        isMeasuring = false;
        return new OwnWork(SoFar);
    }

    public readonly struct OwnWork(Cost? start) : IDisposable
    {
        public void Dispose()
        {
            if (start != null)
                (leftOut, isMeasuring) = (leftOut + (SoFar - start.Value), true);
        }
    }
}
