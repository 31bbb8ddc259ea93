using System;

namespace TmlRun;

/// <summary>Which vanilla bosses a world remembers as defeated, by their NPCs' names.</summary>
internal interface IBossFlags
{
    string[] Names { get; }
    string[] Downed { get; set; }
}

/// <summary>
/// The groups that every responder has without asking. They are found by name, so that one which
/// doesn't compile against a version of the game can be left out.
/// </summary>
internal static class Optional
{
    private static readonly string[] Groups = ["Recording", "Pictures", "Characters", "Bosses", "Details", "QuietStage"];

    /// <summary>Null if the Bosses group was left out.</summary>
    public static IBossFlags BossFlags { get; set; }

    /// <summary>It gives the further fields of the entity in a slot. Null if the Details group was left out.</summary>
    public static Func<Catalogue, int, Row> DetailsOf { get; set; }

    public static void EnableAll(Session session) => Enable(session, Groups);

    public static void Enable(Session session, string[] groups)
    {
        foreach (string name in groups)
        {
            if (typeof(Optional).Assembly.GetType($"{nameof(TmlRun)}.{name}") is Type group)
                session.Enable((VerbGroup)Activator.CreateInstance(group));
            else
                session.Degrade($"the {name} group: it was left out of the build, so what it does is not served");
        }
    }

    public static void Require(string group, string purpose)
    {
        if (!Responder.Running.Serves(group))
            throw new Refusal($"{purpose} needs the responder's {group} group, which was left out of the build; use a version of the game that tmlrun supports");
    }
}
