using System;
using Terraria;

namespace TmlRun;

/// <summary>This class makes the holiday the one that <c>set_world</c> asked for, whatever the date.</summary>
/// <remarks>The game reads the machine's date when it makes or loads a world, and at each dawn.</remarks>
internal static class Holidays
{
    private static string Asked => Responder.Running?.Stage.Holiday;

    public static void Attach(Session session)
    {
        // A world can also earn a day's holiday, by the last wave of a moon event.
        QuietStage.Detour(nameof(Main.checkXMas), new Action<Action>(_ => Main.xMas = Asked == "christmas" || Main.forceXMasForToday));
        QuietStage.Detour(nameof(Main.checkHalloween), new Action<Action>(_ => Main.halloween = Asked == "halloween" || Main.forceHalloweenForToday));
        session.Resetting += Main.checkXMas;
        session.Resetting += Main.checkHalloween;
    }
}
