using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// Logs what the game's own record of an exception lacks: the mods' files and lines, and the entities
/// that it cost. They go into the log at once, because the game may never answer again.
/// </summary>
internal sealed class ExceptionNotes
{
    private const int MaxFrames = 12;
    private const int MaxNames = 5;

    private readonly Session session;
    private int loggedThisFrame;
    private NPC[] npcs;
    private Projectile[] projectiles;

    public ExceptionNotes(Session session)
    {
        this.session = session;
        session.Exceptions.Logged += Note;
        session.FrameStarted += NoteRemoved;
        session.Attach("telling which exceptions the game ignores", FindLastLogged);
    }

    public static SourceLines SourceLines() => new(ModOf, OpenSymbols);

    /// <summary>Lets the exception counter tell which exceptions the game has logged.</summary>
    /// <remarks>The game's handler runs before the counter's, and remembers an exception only if it logs it.</remarks>
    private void FindLastLogged()
    {
        FieldInfo last = typeof(Logging).GetField("previousException", BindingFlags.NonPublic | BindingFlags.Static)
            ?? throw new MissingFieldException(nameof(Logging), "previousException");
        session.Exceptions.WasLogged = error => ReferenceEquals(last.GetValue(null), error);
    }

    /// <summary>Logs the mods' frames of an exception that the game has just logged, and any note about the bot. It also remembers which entities exist.</summary>
    private void Note(string[] modsFrames, BotNote note)
    {
        if (modsFrames.Length > 0)
            session.Mod.Logger.Debug($"Mods' code on the stack of that exception:\n{string.Join('\n', modsFrames.Take(MaxFrames))}");
        if (note != null)
            session.Mod.Logger.Debug(note.LogLine);
        if (Thread.CurrentThread == session.Exceptions.MainThread && ++loggedThisFrame == 1)
            (npcs, projectiles) = ([.. Main.npc], [.. Main.projectile]);
    }

    /// <summary>Logs the NPCs and projectiles that the game removed because of the last frame's exception.</summary>
    /// <remarks>The game puts a blank object into the slot of an entity whose update threw, and leaves the old one active.</remarks>
    private void NoteRemoved()
    {
        session.Exceptions.MainThread = Thread.CurrentThread;
        // After several exceptions, nothing tells which of them cost an entity.
        if (loggedThisFrame == 1)
        {
            string[] names = npcs.Where((npc, slot) => npc.active && npc != Main.npc[slot]).Select(npc => $"the NPC {ContentKind.Npcs.NameOf(npc.type)}")
                .Concat(projectiles.Where((each, slot) => each.active && each != Main.projectile[slot]).Select(each => $"the projectile {ContentKind.Projectiles.NameOf(each.type)}"))
                .Distinct().Take(MaxNames).ToArray();
            if (names.Length > 0)
                session.Mod.Logger.Debug($"For that exception the game removed {string.Join(", ", names)}");
        }
        (loggedThisFrame, npcs, projectiles) = (0, null, null);
    }

    /// <summary>Returns the name of the mod whose code an assembly is, or null.</summary>
    public static string ModOf(Assembly assembly) =>
        assembly == typeof(Main).Assembly ? null : Array.Find(ModLoader.Mods, mod => mod.Code == assembly)?.Name;

    /// <summary>Opens a mod's debug symbols, or returns null if it has none.</summary>
    /// <remarks>A stream of its own can't get in the way of one that the mod is reading.</remarks>
    private static Stream OpenSymbols(string name) =>
        ModLoader.TryGetMod(name, out Mod mod) && mod.FileExists($"{name}.pdb") ? mod.GetFileStream($"{name}.pdb", newFileStream: true) : null;
}
