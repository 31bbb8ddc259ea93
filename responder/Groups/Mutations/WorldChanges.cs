using System;
using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;

namespace TmlRun;

internal static class WorldChanges
{
    public static Reply Time(Arguments arguments)
    {
        // Assigned, because the game's own change of day rolls dice for blood moons and invasions.
        (Main.dayTime, Main.time) = arguments.Choice("to", "dawn", "noon", "dusk", "midnight") switch
        {
            "dawn" => (true, 0),
            "noon" => (true, Main.dayLength / 2),
            "dusk" => (false, 0),
            _ => (false, Main.nightLength / 2),
        };
        Stage.Sync(MessageID.WorldData);
        return Reply.Ok(
            Main.dayTime ? $"day at {(int)Main.time} of {(int)Main.dayLength}" : $"night at {(int)Main.time} of {(int)Main.nightLength}",
            new Row { ["day"] = Main.dayTime, ["time"] = (int)Main.time });
    }

    public static Reply Weather(Arguments arguments)
    {
        double severity = arguments.Choice("to", "clear", "rain", "storm") switch { "clear" => 0, "rain" => 0.5, _ => 1 };
        Responder.Running.Stage.Reseed();
        if (severity > 0)
            Main.StartRain();
        else
            Main.StopRain();
        Main.maxRaining = Main.cloudAlpha = (float)severity;
        Stage.Sync(MessageID.WorldData);
        return Reply.Ok(
            FormattableString.Invariant($"raining={Main.raining} severity={severity:F2}"),
            new Row { ["raining"] = Main.raining, ["severity"] = severity });
    }

    public static Reply Spawn(Arguments arguments)
    {
        int id = Catalogue.Npcs.Read(arguments, "npc");
        int asked = Mutations.Count(arguments, mostInJson: 200);
        (int x, int y) = arguments.Has("at") ? Area.ReadTile(arguments, "at") : (Main.spawnTileX, Main.spawnTileY);
        int spawned = 0;
        Responder.Running.Stage.Reseed();
        for (int i = 0; i < asked; i++)
        {
            int slot = NPC.NewNPC(new EntitySource_Misc(Hooks.Staged), x * 16 + 8, y * 16, id);
            if (slot >= Main.maxNPCs)
                break;
            spawned += Main.npc[slot].active ? 1 : 0;
            Stage.Sync(MessageID.SyncNPC, slot);
        }
        return Reply.Ok(
            $"spawned {spawned} of {asked} id={id} at tile {x},{y}",
            new Row { ["asked"] = asked, ["spawned"] = spawned, ["id"] = id, ["tile"] = new[] { x, y } });
    }

    public static Reply Despawn(Arguments arguments)
    {
        int? id = arguments.Is("npc", "all") ? null : Catalogue.Npcs.Read(arguments, "npc");
        (int removed, int spared) = (0, 0);
        foreach (Sighting seen in Sighting.All(Catalogue.Npcs).Where(each => id == null || each.Is(id.Value)))
        {
            NPC npc = Main.npc[seen.Slot];
            if (id == null && npc.townNPC)
            {
                spared++;
                continue;
            }
            Stage.Remove(npc);
            removed++;
        }
        Responder.Running.Stage.Npcs.Look();
        Responder.Running.Stage.Npcs.Forget(id);
        return Reply.Ok($"removed {removed} NPC(s), spared {spared} town NPC(s)", new Row { ["removed"] = removed, ["spared"] = spared });
    }
}
