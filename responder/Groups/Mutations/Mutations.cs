using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;

namespace TmlRun;

/// <summary>This group has the verbs that change the world or the player.</summary>
public sealed partial class Mutations : VerbGroup
{
    /// <summary>Sets the clock to dawn, noon, dusk or midnight.</summary>
    private static Reply HandleTime(Arguments arguments, string to)
    {
        // Assigned, because the game's own change of day rolls dice for blood moons and invasions.
        (Main.dayTime, Main.time) = to switch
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

    /// <summary>Sets the weather to clear, rain or storm.</summary>
    private static Reply HandleWeather(Arguments arguments, string to)
    {
        double severity = to switch { "clear" => 0, "rain" => 0.5, _ => 1 };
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

    /// <summary>Spawns as many NPCs as there are free slots for, at a tile or at the world's spawn.</summary>
    private static Reply HandleSpawn(Arguments arguments, int npc, int count, (int X, int Y)? at, bool? still, int? life)
    {
        (int x, int y) = at ?? (Main.spawnTileX, Main.spawnTileY);
        List<string> handles = [];
        Responder.Running.Stage.Reseed();
        for (int i = 0; i < count; i++)
        {
            int slot = NPC.NewNPC(new EntitySource_Misc(Hooks.Staged), x * 16 + 8, y * 16, npc);
            if (slot >= Main.maxNPCs)
                break;
            if (Main.npc[slot].active)
                handles.Add(EntityHandles.Of(Main.npc[slot]));
            if (still != null || life != null)
                Responder.Running.Stage.Targets.Set(Main.npc[slot], still, life);
            Stage.Sync(MessageID.SyncNPC, slot);
        }
        if (still != null || life != null)
            Responder.Running.Stage.Targets.TellClients();
        return Reply.Ok(
            $"spawned {handles.Count} of {count} id={npc} at tile {x},{y}",
            new Row { ["asked"] = count, ["spawned"] = handles.Count, ["id"] = npc, ["tile"] = new[] { x, y }, ["handles"] = handles });
    }

    /// <summary>Removes the NPCs with some handles or an id or, if both are null, all but the town's.</summary>
    private static Reply HandleDespawn(Arguments arguments, int? npc, string[] handles)
    {
        if (handles != null)
            return ChosenNpcs.RunOnHandles(handles, bodies =>
            {
                Array.ForEach(bodies, Stage.Remove);
                return Reply.Ok(new Row { ["removed"] = bodies.Length, ["spared"] = 0 });
            });
        (int removed, int spared) = (0, 0);
        foreach (EntityInfo seen in EntityInfo.All(ContentKind.Npcs).Where(each => npc == null || each.Is(npc.Value)))
        {
            NPC body = Main.npc[seen.Slot];
            if (npc == null && body.townNPC)
            {
                spared++;
                continue;
            }
            Stage.Remove(body);
            removed++;
        }
        Responder.Running.Stage.Npcs.Update();
        Responder.Running.Stage.Npcs.Forget(npc);
        return Reply.Ok($"removed {removed} NPC(s), spared {spared} town NPC(s)", new Row { ["removed"] = removed, ["spared"] = spared });
    }
}
