using System;
using System.IO;
using System.Linq;
using System.Security.Cryptography;
using System.Text;
using System.Text.RegularExpressions;

namespace TmlRun;

/// <summary>A mailbox names one side's files in the save directory.</summary>
internal sealed class Mailbox(string directory, string mod, bool server)
{
    private static readonly TimeSpan LiveFor = TimeSpan.FromSeconds(45);

    private readonly string prefix = mod.ToLowerInvariant();
    private readonly string suffix = server ? "-server" : "";

    /// <summary>Requests for this side have this address. It is null for a client that has not entered a world, and for a server without -port.</summary>
    public string Address { get; private set; }

    private string token;

    public string SlotPath => Named("capture", null, ".trigger");
    public string CommandsPath => Named("commands", null, ".txt");
    public string ReplyPath => Named("capture", token, ".txt");
    public string DiagPath => Named("diag", token, ".txt");
    public string ShotPath => Named("shot", token, ".png");
    public string HeartbeatPath => Named("hooks", token, ".txt");

    /// <summary>Sets this side's address, and with it the names of its files.</summary>
    public void SetAddress(string address)
    {
        if (address != Address)
            (Address, token) = (address, TokenOf(address));
    }

    /// <summary>Tells whether a side of this kind with that address has a recent heartbeat.</summary>
    public bool IsLive(string address)
    {
        // A token hashes the exact name, but an address has any case, so the files are read too.
        string byToken = Named("hooks", TokenOf(address), ".txt");
        return Directory.EnumerateFiles(directory, $"{prefix}-hooks-*{suffix}.txt")
            .Where(path => path.EndsWith("-server.txt", StringComparison.Ordinal) == server)
            .Where(path => DateTime.UtcNow - File.GetLastWriteTimeUtc(path) < LiveFor)
            .Any(path => path == byToken
                || File.ReadLines(path).Contains($"address: {address}", StringComparer.OrdinalIgnoreCase));
    }

    /// <summary>Returns the part of a side's file names that is made from its address.</summary>
    private string TokenOf(string address)
    {
        if (server)
            return address.ToLowerInvariant();
        string slug = Regex.Replace(address.ToLowerInvariant(), "[^a-z0-9]+", "-").Trim('-');
        string hash = Convert.ToHexString(MD5.HashData(Encoding.UTF8.GetBytes(address)), 0, 2);
        return $"{(slug == "" ? "player" : slug)}-{hash.ToLowerInvariant()}";
    }

    /// <summary>Returns the path of one of the protocol's files, with its owner's token if it has one.</summary>
    private string Named(string kind, string owner, string extension) =>
        Path.Combine(directory, $"{prefix}-{kind}{(owner == null ? "" : "-")}{owner}{suffix}{extension}");
}
