using System;
using System.Threading;

namespace TmlRun;

/// <summary>A ring keeps the newest items of a stream, numbered from 1. Any thread may use it.</summary>
internal sealed class Ring<T>(int capacity)
{
    private readonly T[] items = new T[capacity];
    private long newest;

    public long Newest => Interlocked.Read(ref newest);

    public void Add(T item)
    {
        lock (items)
            items[(Interlocked.Increment(ref newest) - 1) % capacity] = item;
    }

    /// <summary>Returns the items after number <paramref name="since"/>, and how many of them were overwritten.</summary>
    public (T[] Items, long Missed) After(long since)
    {
        lock (items)
        {
            long start = Math.Max(since, newest - capacity);
            var kept = new T[Math.Max(0, newest - start)];
            for (int i = 0; i < kept.Length; i++)
                kept[i] = items[(start + i) % capacity];
            return (kept, start - since);
        }
    }
}
