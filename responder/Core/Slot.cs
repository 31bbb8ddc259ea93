using System;
using System.IO;
using System.Text;

namespace TmlRun;

/// <summary>The slot is the request file that all sides of one kind share.</summary>
internal sealed class Slot(Mailbox mailbox, Action<string> report)
{
    private const int JammedAfterMs = 10_000;
    private const int RecheckMs = 1_000;
    private const int EndBytes = 1024;

    private readonly string path = mailbox.SlotPath;
    private readonly string held = $"{mailbox.SlotPath}.{Environment.ProcessId}.taken";
    private readonly string owed = $"{mailbox.SlotPath}.{Environment.ProcessId}.owed";
    private bool mustPutBack;
    private Request waiting;
    private long checkJamAt;

    public bool Occupied => File.Exists(path);

    /// <summary>Takes the waiting request and returns it if it is this side's, and otherwise returns null.</summary>
    public Request Take()
    {
        if (mustPutBack || Occupied)
            return ReadAndTake();
        waiting = null;
        return null;
    }

    /// <summary>Reads the slot, and takes its request if that is this side's, or else checks it for a jam.</summary>
    private Request ReadAndTake()
    {
        Request taken = null;
        Files.Try(() =>
        {
            if (mustPutBack)
                PutBack();
            Request request = Read(path);
            if (!IsOurs(request))
                ClearIfJammed(request);
            else if (TryClaim(request))
            {
                taken = request;
                File.Delete(held);
            }
        });
        return taken;
    }

    /// <summary>Tells whether this side should answer a request: it is addressed here, or is oversized and for nobody who is running.</summary>
    private bool IsOurs(Request request) =>
        request.IsFor(mailbox.Address) || (request.Oversized && !mailbox.IsLive(request.Address));

    /// <summary>Renames the request away, and returns whether it was still the expected one. If not, it is put back.</summary>
    private bool TryClaim(Request expected)
    {
        File.Move(path, held, overwrite: true);
        if (Read(held) == expected)
            return true;
        File.Move(held, owed, overwrite: true);
        mustPutBack = true;
        PutBack();
        return false;
    }

    /// <summary>Returns a request to the slot that was taken by mistake, or leaves that for the next frame.</summary>
    private void PutBack() =>
        mustPutBack = !Files.Try(() => File.Move(owed, path, overwrite: false)) && File.Exists(owed);

    /// <summary>Moves a request aside that has waited 10 s for a side that isn't running.</summary>
    private void ClearIfJammed(Request request)
    {
        long now = Environment.TickCount64;
        if (request != waiting)
            (waiting, checkJamAt) = (request, now + JammedAfterMs);
        if (now < checkJamAt)
            return;
        checkJamAt = now + RecheckMs;
        if (mailbox.IsLive(request.Address) || !TryClaim(request))
            return;
        File.Move(held, path + ".jammed", overwrite: true);
        waiting = null;
        report($"Nobody answers to {Words.Quote(request.Address)}, so its request was moved to {path}.jammed");
    }

    /// <summary>Reads a request from a file. Of an oversized one it reads only the two ends.</summary>
    private static Request Read(string file)
    {
        using var stream = new FileStream(file, FileMode.Open, FileAccess.Read, FileShare.ReadWrite | FileShare.Delete, 0);
        long length = stream.Length;
        bool oversized = length > Request.MaxBytes;
        byte[] bytes = new byte[oversized ? 2 * EndBytes : length];
        if (oversized)
        {
            stream.ReadExactly(bytes, 0, EndBytes);
            stream.Position = length - EndBytes;
            stream.ReadExactly(bytes, EndBytes, EndBytes);
        }
        else
            stream.ReadExactly(bytes);
        return Request.Parse(Encoding.UTF8.GetString(bytes)) with { Oversized = oversized };
    }
}
