using System;
using System.Collections;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>A checkpoint is the state of the game and of all its mods at one moment, to which the process can go back.</summary>
internal sealed class Checkpoint
{
    private const BindingFlags Static = ModTypes.Declared | BindingFlags.Static;

    private readonly Origins origins = new();
    private readonly HeapSnapshot heap;
    private readonly ModStatics modStatics;
    private readonly Action restoreTiles;
    private readonly string environment = DescribeEnvironment();
    private readonly object frameHook = FrameHook();
    private volatile bool hasNewDetour;

    /// <summary>Copies the state as it is now. It throws <see cref="Obstacle"/> if this game could never go back to it.</summary>
    public Checkpoint(Session session)
    {
        if (!BackgroundWork.IsWatched)
            throw new Obstacle("it was not started with -tmlrunreuse");
        if (!RuntimeLayout.IsKnown)
            throw new Obstacle($"it runs on .NET {Environment.Version}, and a mod's state can be copied only on 64-bit .NET 8");
        if (BackgroundWork.DescribeUnfinished() is string work)
            throw new Obstacle(work);
        WatchDetours(session);
        FieldInfo[] gamesStatics = InitializeGame();
        modStatics = new ModStatics(origins);
        heap = new HeapSnapshot(origins.Of);
        // The items of the players that nobody plays would be most of the game's objects.
        // The first has ModPlayers even on an empty server, and is what NPCs target there.
        foreach (Player empty in Main.player.Take(Main.maxPlayers).Skip(1).Where(player => player is { active: false }))
            heap.AddAlone(empty);
        // Most places in the queues of liquid are unused, so those are copied with the tiles.
        heap.AddAlone(Main.liquid);
        heap.AddAlone(Main.liquidBuffer);
        // The mods come first, so that a list which they share with the game counts as theirs.
        foreach (FieldInfo field in modStatics.Fields.Concat(gamesStatics).Concat(OtherStatics()))
            heap.AddStatic(field);
        foreach (object holder in DetourTables())
            heap.Search(holder);
        heap.Finish();
        restoreTiles = TileSnapshot.CaptureLayers(origins.ModAssemblies.SelectMany(ModTypes.TypesOf)) + TileSnapshot.CaptureLiquidQueue();
    }

    /// <summary>This is the checkpoint that was last taken. In an object that gets rewound, it would be lost by that.</summary>
    public static Checkpoint Latest { get; set; }

    public int Objects => heap.Count;

    /// <summary>Says what has changed that can't be put back, or returns null if nothing has.</summary>
    public string FindObstacle() => BackgroundWork.DescribeUnfinished() ?? modStatics.DescribeChange() ?? heap.DescribeChange()
        ?? (!Equals(frameHook, FrameHook()) ? "a mod has changed the handlers of the game's event for each frame" : null)
        ?? (hasNewDetour ? "a mod has added or removed a detour" : null)
        ?? (environment != DescribeEnvironment() ? "an environment variable, the culture or the current folder has changed" : null);

    public void Restore()
    {
        heap.Restore();
        restoreTiles();
    }

    private static string DescribeEnvironment() => string.Join('\n', Environment.GetEnvironmentVariables().Cast<DictionaryEntry>()
        .Select(each => $"{each.Key}={each.Value}").Order(StringComparer.Ordinal).Append(Environment.CurrentDirectory).Append(System.Globalization.CultureInfo.CurrentCulture.Name));

    /// <summary>Returns the handlers of the event in which requests are served. The rest of them would still be called after a rewind.</summary>
    private static object FrameHook() =>
        typeof(Main).GetField(Main.dedServ ? nameof(Main.OnTickForThirdPartySoftwareOnly) : nameof(Main.OnPostDraw), Static).GetValue(null);

    private static Type FindLoaded(string name) => AppDomain.CurrentDomain.GetAssemblies().Select(each => each.GetType(name)).FirstOrDefault(type => type != null);

    /// <summary>Lists the tables that hold the mods' detours, whose lambdas may have variables of their own.</summary>
    private static object[] DetourTables() => [.. new[] { typeof(MonoModHooks), FindLoaded("MonoMod.RuntimeDetour.HookGen.HookEndpointManager") }
        .SelectMany(type => type?.GetFields(Static) ?? []).Select(field => field.GetValue(null))];

    /// <summary>Lists the statics to put back that are in classes which are otherwise left alone.</summary>
    /// <remarks>The game's log has lists of the exceptions that it has seen or is to ignore, and AppContext has the handlers of AppDomain's events.</remarks>
    private static FieldInfo[] OtherStatics() =>
    [
        typeof(Logging).GetField("pastExceptions", Static) ?? throw new MissingFieldException(nameof(Logging), "pastExceptions"),
        .. ModStatics.StaticsOf(typeof(Logging)).Where(field => field.Name.StartsWith("ignore", StringComparison.Ordinal)),
        .. ModStatics.StaticsOf(typeof(AppContext)),
    ];

    /// <summary>Runs the initializers of the game's classes, as the game itself does soon after its start, and lists their statics.</summary>
    private FieldInfo[] InitializeGame() => [.. typeof(Main).Assembly.GetTypes()
        .Where(type => type.Namespace?.StartsWith(nameof(Terraria), StringComparison.Ordinal) == true && !type.IsGenericType && !type.IsEnum && !ModStatics.IsCompilersCache(type))
        .Where(type => ModStatics.StaticsOf(type).Any() && origins.Of(type) == Origin.Game)
        .Where(type => Quiet.Catch(() => RuntimeHelpers.RunClassConstructor(type.TypeHandle), _ => true) == null)
        .SelectMany(ModStatics.StaticsOf)];

    /// <summary>Subscribes to MonoMod's events, which tell of every detour and IL edit that is applied or undone.</summary>
    private void WatchDetours(Session session)
    {
        Type manager = FindLoaded("MonoMod.RuntimeDetour.DetourManager") ?? throw new TypeLoadException("MonoMod has no DetourManager");
        foreach (EventInfo change in manager.GetEvents(BindingFlags.Public | BindingFlags.Static))
        {
            var handler = Delegate.CreateDelegate(change.EventHandlerType, this, new Action<object>(NoteDetour).Method);
            change.AddEventHandler(null, handler);
            session.OnClose(() => change.RemoveEventHandler(null, handler));
        }
    }

    private void NoteDetour(object detour) => hasNewDetour |=
        new System.Diagnostics.StackTrace().GetFrames().Any(frame => frame.GetMethod()?.DeclaringType is Type type && origins.Of(type) == Origin.Mod);
}
