using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class copies the clock, the weather, progress, NPCs and their homes.</summary>
internal static class SceneSnapshot
{
    /// <summary>Copies the scene, and returns the action that restores it and removes all items from the ground.</summary>
    public static Action Capture() => CaptureDowned() + CaptureSky() + CaptureNpcs() + CaptureRooms() + RemoveItems;

    /// <summary>Copies which bosses and invasions were defeated, and returns the action that restores that.</summary>
    /// <remarks>The game has a static flag for each boss and invasion that a world remembers.</remarks>
    private static Action CaptureDowned()
    {
        var kept = typeof(NPC).GetFields(BindingFlags.Public | BindingFlags.Static)
            .Where(field => field.FieldType == typeof(bool) && field.Name.StartsWith("downed", StringComparison.Ordinal))
            .Select(field => (Field: field, Value: field.GetValue(null))).ToList();
        return () => kept.ForEach(each => each.Field.SetValue(null, each.Value));
    }

    /// <summary>Copies the clock, the weather and world events, and returns the action that restores them.</summary>
    private static Action CaptureSky()
    {
        var kept = (Main.dayTime, Main.time, Main.moonPhase, Main.raining, Main.rainTime, Main.maxRaining, Main.cloudAlpha);
        var progress = (Main.hardMode, Main.bloodMoon, Main.eclipse, Main.invasionType, Main.pumpkinMoon, Main.snowMoon, Main.slimeRain, Main.slimeRainTime);
        return () =>
        {
            (Main.dayTime, Main.time, Main.moonPhase, Main.raining, Main.rainTime, Main.maxRaining, Main.cloudAlpha) = kept;
            (Main.hardMode, Main.bloodMoon, Main.eclipse, Main.invasionType, Main.pumpkinMoon, Main.snowMoon, Main.slimeRain, Main.slimeRainTime) = progress;
            Stage.Sync(MessageID.WorldData);
        };
    }

    /// <summary>Copies the living NPCs, and returns the action that restores them and removes all others.</summary>
    private static Action CaptureNpcs()
    {
        var kept = Main.npc.Take(Main.maxNPCs).Where(npc => npc.active)
            .Select(npc => (Slot: npc.whoAmI, npc.netID, npc.position, npc.life, Home: (npc.homeless, npc.homeTileX, npc.homeTileY), Body: npc)).ToArray();
        return () =>
        {
            foreach (NPC npc in Main.npc.Take(Main.maxNPCs).Where(npc => npc.active && !kept.Any(each => each.Body == npc && each.netID == npc.netID)))
                Stage.Remove(npc);
            for (int index = 0; index < kept.Length; index++)
            {
                ref var old = ref kept[index];
                if (!old.Body.active || Main.npc[old.Body.whoAmI] != old.Body)
                    old.Body = Main.npc[NPC.NewNPC(new EntitySource_Misc(Hooks.Restored), (int)old.position.X, (int)old.position.Y, old.netID, old.Slot)];
                NPC npc = old.Body;
                (npc.position, npc.velocity, npc.life) = (old.position, Vector2.Zero, old.life);
                (npc.homeless, npc.homeTileX, npc.homeTileY) = old.Home;
                Stage.Sync(MessageID.SyncNPC, npc.whoAmI);
            }
        };
    }

    /// <summary>Copies the town NPCs' rooms, and returns the action that restores them.</summary>
    /// <remarks>The game remembers the room of each kind of town NPC, also while none is alive.</remarks>
    private static Action CaptureRooms()
    {
        var kept = new Dictionary<int, Point>();
        for (int type = 0; type < NPCLoader.NPCCount; type++)
            if (WorldGen.TownManager.HasRoom(type, out Point room))
                kept[type] = room;
        return () =>
        {
            WorldGen.TownManager.Clear();
            foreach ((int type, Point room) in kept)
                WorldGen.TownManager.SetRoom(type, room.X, room.Y);
        };
    }

    private static void RemoveItems()
    {
        foreach (int slot in Enumerable.Range(0, Main.maxItems).Where(slot => Main.item[slot].active))
            Stage.RemoveItem(slot);
    }
}
