using System;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This side's own player. Entering a world again makes a new one, so none is held on to.</summary>
internal static class PlayerMemory
{
    private static Player Own => Main.LocalPlayer;

    public static Action Keep() => Body() + Items(() => Own.inventory) + Items(() => Own.armor) + ModSlots() + Buffs();

    public static Action Items(Func<Item[]> slots)
    {
        Item[] kept = slots().Select(item => item?.Clone()).ToArray();
        return () => kept.Select(item => item?.Clone()).ToArray().CopyTo(slots(), 0);
    }

    private static Action Body()
    {
        var kept = (Own.statLife, Own.statMana, Own.ConsumedLifeCrystals, Own.ConsumedLifeFruit, Own.ConsumedManaCrystals, Own.selectedItem, Own.direction);
        var position = Own.position;
        return () =>
        {
            if (Own.dead)
                Own.Spawn(PlayerSpawnContext.ReviveFromDeath);
            (Own.statLife, Own.statMana, Own.ConsumedLifeCrystals, Own.ConsumedLifeFruit, Own.ConsumedManaCrystals, Own.selectedItem, Own.direction) = kept;
            (Own.itemAnimation, Own.itemTime, Main.playerInventory) = (0, 0, false);
            Main.mouseItem.TurnToAir();
            Stage.Move(Own, position);
        };
    }

    private static Action ModSlots()
    {
        var kept = Belongings.ModSlots.Select(slot => (Slot: slot, Item: slot.FunctionalItem.Clone())).ToList();
        return () => kept.ForEach(each => each.Slot.FunctionalItem = each.Item.Clone());
    }

    private static Action Buffs()
    {
        (int[] types, int[] times) = (Own.buffType.ToArray(), Own.buffTime.ToArray());
        return () =>
        {
            types.CopyTo(Own.buffType, 0);
            times.CopyTo(Own.buffTime, 0);
        };
    }
}
