using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>One responder, from load to unload: its parts, and the frame that drives them.</summary>
internal sealed class Session : ISide
{
    /// <summary>How long the view takes to settle after entering a world.</summary>
    public const int SettleMs = 3_000;

    private const int DrawingStoppedAfterMs = 100;
    private const int MaxLoggedFailures = 100;

    private readonly Stack<Action> undo = new();
    private readonly HashSet<string> failures = new();
    private readonly List<string> degraded = new();
    private readonly HashSet<Type> groups = new();
    private readonly Dispatcher dispatcher;
    private readonly Slot slot;
    private readonly Heartbeat heartbeat;
    private readonly WorldWatch worldWatch;
    private long enteredAt;
    private long drawnAt;

    public Session(Mod mod)
    {
        Mod = mod;
        Mailbox = new Mailbox(Main.SavePath, mod.Name, Main.dedServ);
        Events = new EventLog(() => Tick);
        Peers = new Peers(mod);
        Barrier = new Barrier(Peers, () => Tick);
        Diag = new Diag(this);
        dispatcher = new Dispatcher(this, Mailbox);
        slot = new Slot(Mailbox, mod.Logger.Warn);
        heartbeat = new Heartbeat(this, slot);
        worldWatch = new WorldWatch(Events);
    }

    public Mod Mod { get; }
    public Mailbox Mailbox { get; }
    public EventLog Events { get; }
    public Peers Peers { get; }
    public Barrier Barrier { get; }
    public Diag Diag { get; }
    public ExceptionCounter Exceptions { get; private set; }

    /// <summary>Null unless -tmlrun names this mod.</summary>
    public Manager Manager { get; private set; }

    public Stage Stage { get; private set; } = new();

    /// <summary>Set while a verb leaves the world on purpose, so that its request outlasts that.</summary>
    public bool Travelling { get; set; }

    /// <summary>Raised on each frame in a world, before a request is taken.</summary>
    public event Action Framing;

    public event Action Resetting;

    public long Tick { get; private set; }
    public bool InWorld { get; private set; }
    public long MsInWorld => InWorld ? Environment.TickCount64 - enteredAt : 0;

    /// <summary>Whether a frame has just been drawn, which is the only time it can be read.</summary>
    public bool Drawn { get; private set; }

    public bool PicturesReady => !Main.dedServ && MsInWorld >= SettleMs && Serves("Pictures");

    public bool SpawnsNaturally => Stage.NaturalSpawns ?? Manager == null;

    public static bool OwnsWorld => Main.netMode != NetmodeID.MultiplayerClient;
    public static string SideName => Main.dedServ ? "server" : OwnsWorld ? "singleplayer" : "client";

    public IEnumerable<string> Degraded => Peers.Obstacle is string obstacle ? degraded.Append($"barrier: {obstacle}") : degraded;

    public void Start()
    {
        Quiet.Scope = Unlogged;
        Logging.IgnoreExceptionSource(Refusal.Mark);
        if (Main.dedServ && (Flag("-port") ?? Flag("-p")) is string port)
            Mailbox.AnswerTo($"port{port}");
        Exceptions = new ExceptionCounter(ExceptionNotes.SourceLines(), () => Tick, Events);
        OnClose(Exceptions.Dispose);
        _ = new ExceptionNotes(this);
        Attach("watching NPCs", () => Hooks.Attach(this));
        Reads.Attach(this);
        Control.Attach(this);
        if (Mod.Name.Equals(Flag("-tmlrun"), StringComparison.OrdinalIgnoreCase))
            Manager = new Manager(this);
        Optional.EnableAll(this);
    }

    public void Open()
    {
        if (Main.dedServ)
            Main.OnTickForThirdPartySoftwareOnly += OnServerTick;
        else
            Main.OnPostDraw += OnDrawn;
        OnClose(() => Main.OnTickForThirdPartySoftwareOnly -= OnServerTick);
        OnClose(() => Main.OnPostDraw -= OnDrawn);
        Files.Publish(Mailbox.CommandsPath, dispatcher.CommandList);
        heartbeat.Beat();
    }

    public void Close()
    {
        while (undo.TryPop(out Action step))
            Guard("unloading", _ => step());
    }

    public void OnClose(Action step) => undo.Push(step);

    public void Serve(Verb verb) => dispatcher.Add(verb);

    /// <summary>Serves a verb that takes only the JSON form.</summary>
    public void Serve(string name, string summary, Needs needs, string fields, Func<Arguments, Reply> run) =>
        Serve(new Verb(name, summary) { Needs = needs, BaseForms = [], Fields = fields, Run = run });

    public Manager ManagerFor(string verb) => Manager ?? throw new Refusal(
        $"{verb} is served only by the responder that manages the game; "
        + (Flag("-tmlrun") is { Length: > 0 } other ? $"ask that of {other}" : $"start the game with -tmlrun {Mod.Name}"));

    /// <summary>Ends whatever verbs have switched on. The day that it goes back to is no event.</summary>
    public void Reset()
    {
        Stage = new Stage();
        Resetting?.Invoke();
        worldWatch.SkipClock();
    }

    public void Enable(VerbGroup group)
    {
        if (groups.Add(group.GetType()))
            Attach($"the {group.GetType().Name} group", () => group.Attach(this));
    }

    public bool Serves(string group) => groups.Any(type => type.Name == group);

    /// <summary>Sets up one capability. If the game won't have it, only that one is lost.</summary>
    public void Attach(string capability, Action attach)
    {
        if (Quiet.Catch(attach, _ => true) is Exception error)
            Degrade($"{capability}: {error.GetBaseException().Message}");
    }

    public void Degrade(string what)
    {
        degraded.Add(what);
        Mod.Logger.Warn($"tmlrun is degraded: {what}");
    }

    /// <summary>Every way in from the game passes here. Each failure is logged once, and goes no further.</summary>
    public bool Guard(string doing, Action<Session> work)
    {
        try
        {
            work(this);
            return true;
        }
        catch (Exception error)
        {
            lock (failures)
                if (failures.Count < MaxLoggedFailures && failures.Add($"{doing}: {error.Message}"))
                    Mod.Logger.Error($"tmlrun failed while {doing}: {error.Message}", error);
            return false;
        }
    }

    public static string Flag(string name) => Program.LaunchParameters.GetValueOrDefault(name);

    public void CountTick() => Tick++;

    /// <summary>A minimised window may update without drawing.</summary>
    public void AfterUpdate()
    {
        if (!Main.dedServ && Environment.TickCount64 - drawnAt > DrawingStoppedAfterMs)
            Frame(drawn: false);
    }

    public string WhyNot(Needs needs) => needs switch
    {
        Needs.Server when !OwnsWorld => "changes what the server owns, and this is a multiplayer client; ask the server, as port<N>",
        Needs.Client when Main.dedServ => "needs a player and a window, and this is a dedicated server; ask a client, by its player's name",
        _ => null,
    };

    public Reply AfterBarrier(Func<Reply> then) => Barrier.Then(then);

    public Row Now()
    {
        worldWatch.Look();
        return new Row { ["tick"] = Tick, ["event"] = Events.Newest, ["exceptions"] = Exceptions.Total }.With(Stage.Caveats());
    }

    private void OnServerTick() => Guard("serving", static session => session.Frame(drawn: false));

    private void OnDrawn(GameTime _)
    {
        drawnAt = Environment.TickCount64;
        Guard("serving", static session => session.Frame(drawn: true));
    }

    private void Frame(bool drawn)
    {
        Drawn = drawn;
        bool wasInWorld = InWorld;
        InWorld = !Main.gameMenu && (Main.dedServ || Main.LocalPlayer.active);
        Manager?.Frame();
        if (InWorld)
            ServeSlot(firstLook: !wasInWorld);
        else if (dispatcher.Busy && !Travelling)
            dispatcher.Settle(Reply.Error("the game left its world before the request was finished"));
        if (dispatcher.Busy)
            dispatcher.Advance();
        heartbeat.Beat();
    }

    private void ServeSlot(bool firstLook)
    {
        if (firstLook)
        {
            enteredAt = Environment.TickCount64;
            worldWatch.Reset();
            if (!Main.dedServ)
                Mailbox.AnswerTo(Main.LocalPlayer.name);
        }
        Framing?.Invoke();
        worldWatch.Look();
        Barrier.Pump();
        if (dispatcher.Busy || Manager?.Quitting == true || slot.Take() is not Request request)
            return;
        dispatcher.Begin(request);
        // It may be left from an earlier game, whose sender has long given up.
        if (firstLook)
            dispatcher.Settle(Reply.Failure("IGNORED", "the request was waiting before the world had loaded, and was not carried out; send it again"));
    }

    private static void Unlogged(Action work)
    {
        using var quiet = new Logging.QuietExceptionHandle();
        work();
    }
}
