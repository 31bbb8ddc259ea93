using System;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This class copies this side's own player. Entering a world again makes a new Player object, so none is held on to.</summary>
internal static class PlayerSnapshot
{
    private static Player Own => Main.LocalPlayer;

    /// <summary>Copies the player's state, and returns the action that restores it.</summary>
    public static Action Capture() => CaptureBody() + CaptureItems(() => Own.inventory) + CaptureItems(() => Own.armor) + CaptureModSlots() + CaptureBuffs();

    /// <summary>Copies an array of items, and returns the action that restores it.</summary>
    public static Action CaptureItems(Func<Item[]> slots)
    {
        Item[] kept = slots().Select(item => item?.Clone()).ToArray();
        return () => kept.Select(item => item?.Clone()).ToArray().CopyTo(slots(), 0);
    }

    /// <summary>Copies the player's life, mana and place, and returns the action that restores them and closes its windows.</summary>
    private static Action CaptureBody()
    {
        var kept = (Own.statLife, Own.statMana, Own.ConsumedLifeCrystals, Own.ConsumedLifeFruit, Own.ConsumedManaCrystals, Own.selectedItem, Own.direction);
        var position = Own.position;
        return () =>
        {
            if (Own.dead)
                Own.Spawn(PlayerSpawnContext.ReviveFromDeath);
            (Own.statLife, Own.statMana, Own.ConsumedLifeCrystals, Own.ConsumedLifeFruit, Own.ConsumedManaCrystals, Own.selectedItem, Own.direction) = kept;
            (Own.itemAnimation, Own.itemTime, Own.chest, Own.sign) = (0, 0, -1, -1);
            Main.playerInventory = Main.mapFullscreen = Main.clothesWindow = false;
            Main.mouseItem.TurnToAir();
            Stage.Move(Own, position);
        };
    }

    /// <summary>Copies the items in mods' accessory slots, and returns the action that restores them.</summary>
    private static Action CaptureModSlots()
    {
        var kept = ItemTools.ModSlots.Select(slot => (Slot: slot, Item: slot.FunctionalItem.Clone())).ToList();
        return () => kept.ForEach(each => each.Slot.FunctionalItem = each.Item.Clone());
    }

    /// <summary>Copies the player's buffs, and returns the action that restores them.</summary>
    private static Action CaptureBuffs()
    {
        (int[] types, int[] times) = (Own.buffType.ToArray(), Own.buffTime.ToArray());
        return () =>
        {
            types.CopyTo(Own.buffType, 0);
            times.CopyTo(Own.buffTime, 0);
        };
    }
}
