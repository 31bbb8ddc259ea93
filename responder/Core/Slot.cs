using System;
using System.IO;
using System.Text;

namespace TmlRun;

/// <summary>The request file that all sides of one kind share.</summary>
internal sealed class Slot(Mailbox mailbox, Action<string> report)
{
    private const int JammedAfterMs = 10_000;
    private const int RecheckMs = 1_000;
    private const int EndBytes = 1024;

    private readonly string path = mailbox.SlotPath;
    private readonly string held = $"{mailbox.SlotPath}.{Environment.ProcessId}.taken";
    private readonly string owed = $"{mailbox.SlotPath}.{Environment.ProcessId}.owed";
    private bool owesOneBack;
    private Request lying;
    private long checkLyingAt;

    public bool Occupied => File.Exists(path);

    /// <summary>Takes the waiting request if it is this side's. Returns null otherwise.</summary>
    public Request Take()
    {
        if (owesOneBack || Occupied)
            return Look();
        lying = null;
        return null;
    }

    private Request Look()
    {
        Request taken = null;
        Files.Try(() =>
        {
            if (owesOneBack)
                PutBack();
            Request request = Read(path);
            if (!IsOurs(request))
                ClearIfJammed(request);
            else if (Hold(request))
            {
                taken = request;
                File.Delete(held);
            }
        });
        return taken;
    }

    private bool IsOurs(Request request) =>
        request.IsFor(mailbox.Address) || (request.Oversized && !mailbox.IsLive(request.Address));

    /// <summary>Renames the request away, unless its sender has swapped it since it was read.</summary>
    private bool Hold(Request expected)
    {
        File.Move(path, held, overwrite: true);
        if (Read(held) == expected)
            return true;
        File.Move(held, owed, overwrite: true);
        owesOneBack = true;
        PutBack();
        return false;
    }

    private void PutBack() =>
        owesOneBack = !Files.Try(() => File.Move(owed, path, overwrite: false)) && File.Exists(owed);

    private void ClearIfJammed(Request request)
    {
        long now = Environment.TickCount64;
        if (request != lying)
            (lying, checkLyingAt) = (request, now + JammedAfterMs);
        if (now < checkLyingAt)
            return;
        checkLyingAt = now + RecheckMs;
        if (mailbox.IsLive(request.Address) || !Hold(request))
            return;
        File.Move(held, path + ".jammed", overwrite: true);
        lying = null;
        report($"Nobody answers to {Words.Quote(request.Address)}, so its request was moved to {path}.jammed");
    }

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
