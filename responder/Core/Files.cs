using System;
using System.IO;
using System.Text;
using System.Threading;

namespace TmlRun;

internal static class Files
{
    private const int Attempts = 25;

    public static void Publish(string path, string text) => Publish(path, Encoding.UTF8.GetBytes(text));

    /// <summary>Writes aside and renames, so that no reader meets half a file.</summary>
    public static void Publish(string path, byte[] bytes)
    {
        string aside = $"{path}.{Environment.ProcessId}.tmp";
        File.WriteAllBytes(aside, bytes);
        // Windows refuses the rename for as long as a reader has the old file open.
        for (int attempt = 1; attempt < Attempts; attempt++)
        {
            if (Try(() => File.Move(aside, path, overwrite: true)))
                return;
            Thread.Sleep(2);
        }
        File.Move(aside, path, overwrite: true);
    }

    /// <summary>Does file work that another process may get in the way of.</summary>
    public static bool Try(Action work) =>
        Quiet.Catch(work, error => error is IOException or UnauthorizedAccessException) == null;
}
