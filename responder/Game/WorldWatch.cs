using System;
using Terraria;

namespace TmlRun;

/// <summary>This class records the events that the game has no dependable hook for: day, night, and players who join or leave.</summary>
internal sealed class WorldWatch(EventLog events)
{
    private readonly string[] present = new string[Main.maxPlayers];
    private bool day;

    /// <summary>Forgets what was seen, on entering a world.</summary>
    public void Reset()
    {
        SkipClock();
        Array.Clear(present);
    }

    /// <summary>Takes the current day or night as seen, so that the change to it is no event.</summary>
    public void SkipClock() => day = Main.dayTime;

    /// <summary>Records an event for each change since the last call.</summary>
    public void RecordChanges()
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
