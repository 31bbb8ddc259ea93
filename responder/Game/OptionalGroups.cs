using System;

namespace TmlRun;

/// <summary>This interface gets and sets the vanilla bosses that a world remembers as defeated, by their NPCs' names.</summary>
internal interface IBossFlags
{
    string[] Downed { get; set; }
}

/// <summary>
/// This class enables the groups that every responder has without asking. They are found by name, so that one which
/// doesn't compile against a version of the game can be left out.
/// </summary>
internal static class OptionalGroups
{
    private static readonly string[] Groups = ["Recording", "Pictures", "Characters", "Bosses", "Details", "QuietStage", "Seeding"];

    /// <summary>This is the Bosses group, or null if it was left out.</summary>
    public static IBossFlags BossFlags { get; set; }

    /// <summary>This gives the further fields of the entity in a slot. It is null if the Details group was left out.</summary>
    public static Func<ContentKind, int, Row> DetailsOf { get; set; }

    /// <summary>Enables the groups that every responder has.</summary>
    public static void EnableAll(Session session) => Enable(session, Groups);

    /// <summary>Enables groups by their names, and reports each that was left out of the build.</summary>
    public static void Enable(Session session, string[] groups)
    {
        foreach (string name in groups)
        {
            if (typeof(OptionalGroups).Assembly.GetType($"{nameof(TmlRun)}.{name}") is Type group)
                session.Enable((VerbGroup)Activator.CreateInstance(group));
            else
                session.Degrade($"the {name} group: it was left out of the build, so what it does is not served");
        }
    }

    /// <summary>Refuses the request unless a group is served.</summary>
    public static void Require(string group, string purpose)
    {
        if (!Responder.Running.Serves(group))
            throw new Refusal($"{purpose} needs the responder's {group} group, which was left out of the build; use a version of the game that tmlrun supports");
    }
}
