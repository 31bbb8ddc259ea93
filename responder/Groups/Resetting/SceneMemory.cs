using System;
using System.Linq;
using System.Reflection;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;

namespace TmlRun;

/// <summary>The clock, the weather, progress, NPCs and items on the ground.</summary>
internal static class SceneMemory
{
    public static Action Keep() => Victories() + Sky() + Npcs() + RemoveItems;

    /// <summary>The game has a static flag for each boss and invasion that a world remembers.</summary>
    private static Action Victories()
    {
        var kept = typeof(NPC).GetFields(BindingFlags.Public | BindingFlags.Static)
            .Where(field => field.FieldType == typeof(bool) && field.Name.StartsWith("downed", StringComparison.Ordinal))
            .Select(field => (Field: field, Value: field.GetValue(null))).ToList();
        return () => kept.ForEach(each => each.Field.SetValue(null, each.Value));
    }

    private static Action Sky()
    {
        var kept = (Main.dayTime, Main.time, Main.moonPhase, Main.raining, Main.rainTime, Main.maxRaining, Main.cloudAlpha);
        var progress = (Main.hardMode, Main.bloodMoon, Main.eclipse, Main.invasionType);
        return () =>
        {
            (Main.dayTime, Main.time, Main.moonPhase, Main.raining, Main.rainTime, Main.maxRaining, Main.cloudAlpha) = kept;
            (Main.hardMode, Main.bloodMoon, Main.eclipse, Main.invasionType) = progress;
            Stage.Sync(MessageID.WorldData);
        };
    }

    private static Action Npcs()
    {
        var kept = Main.npc.Take(Main.maxNPCs).Where(npc => npc.active).Select(npc => (Slot: npc.whoAmI, npc.netID, npc.position, npc.life)).ToArray();
        return () =>
        {
            foreach (NPC npc in Main.npc.Take(Main.maxNPCs).Where(npc => npc.active && !kept.Any(each => (each.Slot, each.netID) == (npc.whoAmI, npc.netID))))
                Stage.Remove(npc);
            foreach ((int oldSlot, int netID, Vector2 position, int life) in kept)
            {
                int slot = Main.npc[oldSlot].active ? oldSlot : NPC.NewNPC(new EntitySource_Misc(Hooks.Staged), (int)position.X, (int)position.Y, netID, oldSlot);
                (Main.npc[slot].position, Main.npc[slot].velocity, Main.npc[slot].life) = (position, Vector2.Zero, life);
                Stage.Sync(MessageID.SyncNPC, slot);
            }
        };
    }

    private static void RemoveItems()
    {
        foreach (int slot in Enumerable.Range(0, Main.maxItems).Where(slot => Main.item[slot].active))
            Stage.RemoveItem(slot);
    }
}
