using System;
using Terraria;

namespace TmlRun;

/// <summary>Notices the changes that the game has no dependable hook for.</summary>
internal sealed class WorldWatch(EventLog events)
{
    private readonly string[] present = new string[Main.maxPlayers];
    private bool day;

    public void Reset()
    {
        SkipClock();
        Array.Clear(present);
    }

    public void SkipClock() => day = Main.dayTime;

    public void Look()
    {
        if (!Session.OwnsWorld)
            return;
        if (day != Main.dayTime)
            events.Record((day = Main.dayTime) ? "day" : "night", new Row());
        for (int slot = 0; slot < present.Length; slot++)
        {
            string name = Main.player[slot] is { active: true } player ? player.name : null;
            if (name == present[slot])
                continue;
            if (present[slot] != null)
                events.Record("player_left", new Row { ["player"] = present[slot] });
            if (name != null)
                events.Record("player_joined", new Row { ["player"] = name });
            present[slot] = name;
        }
    }
}
