using System;
using System.IO;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>Subclass this once in a mod to let tmlrun drive the game. See README.md.</summary>
public abstract class Responder : ModSystem
{
    /// <summary>This is the running session, or null where the responder is off. Each mod's copy of this class has its own.</summary>
    internal static Session Running { get; private set; }

    /// <summary>Switch groups on here, and add verbs, diag lines and event types.</summary>
    protected abstract void Configure();

    /// <summary>Serves the verbs of a group.</summary>
    protected void Enable<T>() where T : VerbGroup, new() => Running.Enable(new T());

    /// <summary>Serves one of the mod's own verbs.</summary>
    protected void Serve(Verb verb) => Running.Serve(verb);

    /// <summary>Adds <c>key: value</c> to diag. A list of rows becomes records.</summary>
    protected void AddDiag(string key, Func<object> read) => Running.Diag.Add(key, read);

    /// <summary>Lets recipes ask about an event type before the first one is pushed.</summary>
    protected void DeclareEvent(string type) => Running.Events.Declare(type);

    /// <summary>Records one of the mod's own events. Does nothing where the responder is off.</summary>
    public static void Push(string type, Row fields = null) =>
        Running?.Guard($"pushing the event {type}", session => session.Events.Push(session.Mod.Name, type, fields ?? new Row()));

    public sealed override bool IsLoadingEnabled(Mod mod) => IsWanted(mod);

    /// <summary>Tells whether the responder should load: the game has the flag -tmlrun, or the mod's source is in ModSources.</summary>
    internal static bool IsWanted(Mod mod) =>
        Program.LaunchParameters.ContainsKey("-tmlrun") || Directory.Exists(Path.Combine(Main.SavePath, "ModSources", mod.Name));

    public sealed override void Load()
    {
        if (Running != null)
        {
            Mod.Logger.Error($"tmlrun: {Mod.Name} has more than one Responder subclass; keep one");
            return;
        }
        Running = new Session(Mod);
        Running.Guard("starting", session => session.Start());
        Running.Guard($"{Name}.{nameof(Configure)}", _ => Configure());
        Running.Guard("publishing the command list", session => session.Open());
    }

    public sealed override void Unload()
    {
        Running?.Close();
        Running = null;
    }

    public sealed override void PreWorldGen() => Running?.Guard("choosing the evil", static session => session.Manager?.ChooseEvil());

    // Counted at the start of an update: a mod that throws later in it skips every hook after its own.
    public sealed override void PreUpdateEntities() => Running?.Guard("counting a tick", static session => session.CountTick());

    public sealed override void PostUpdateEverything() => Running?.Guard("serving", static session => session.AfterUpdate());
}

/// <summary>
/// A group is some verbs that a mod switches on with <c>Enable&lt;T&gt;()</c>. Each has a folder under Groups,
/// where the generated Verbs.g.cs checks each request and calls the group's method <c>Handle&lt;Verb&gt;</c>.
/// </summary>
public abstract class VerbGroup
{
    private protected Session Session { get; private set; }

    /// <summary>Installs the group's hooks in a session, and then serves its verbs.</summary>
    internal void Start(Session session)
    {
        Session = session;
        Attach(session);
        ServeVerbs();
    }

    /// <summary>Installs the hooks that the group needs. If it throws, none of the group's verbs is served.</summary>
    internal virtual void Attach(Session session)
    {
    }

    /// <summary>Registers the group's verbs. It is generated from tmlrun's table of verbs.</summary>
    internal virtual void ServeVerbs()
    {
    }

    /// <summary>Tells whether a verb of this group can be served in this game.</summary>
    private protected virtual bool CanServe(string verb) => true;

    /// <summary>Adds a verb to the responder, unless this game can't serve it.</summary>
    private protected void Serve(Verb verb)
    {
        if (CanServe(verb.Name))
            Session.Serve(verb);
    }

    /// <summary>Wraps a handler so that it refuses the verb unless this responder manages the game.</summary>
    private protected Func<Arguments, Reply> IfManaged(string verb, Func<Arguments, Reply> handle) => arguments =>
    {
        Session.RequireManager(verb);
        return handle(arguments);
    };
}
