using System;
using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The verbs that prepare the player, and hurt it. The game syncs what they change.</summary>
public sealed class Outfitting : VerbGroup
{
    private const int FirstAccessory = 3;
    private const byte Hardcore = 2;

    internal override void Attach(Session session)
    {
        session.Mod.AddContent(new TmlRunGod());
        session.Serve("equip", "Put a new item in an equipment slot.", Needs.Client, "item slot prefix", Equip);
        session.Serve("clear_inventory", "Empty the inventory.", Needs.Client, "", _ => ClearInventory());
        session.Serve("buff", "Give the player a buff.", Needs.Client, "buff ticks", Buff);
        session.Serve("set_player", "Set life, mana and invulnerability.", Needs.Client, "life mana god", arguments => Set(session.Stage, arguments));
        session.Serve("hurt", "Hurt the player.", Needs.Client, "damage", arguments => Hurt(Mortal(session), arguments));
        session.Serve("die", "Kill the player.", Needs.Client, "", _ => Die(Mortal(session)));
    }

    private static Reply Equip(Arguments arguments)
    {
        Player player = Belongings.LivingPlayer();
        Item item = Belongings.Make(arguments);
        string name = Catalogue.Items.NameOf(item.type);
        string slot = arguments.Has("slot") ? arguments.Text("slot") : FreeSlotFor(item, player);
        if (Array.IndexOf(Belongings.EquipmentSlots, slot) is int index and >= 0)
        {
            Require(player.IsItemSlotUnlockedAndUsable(index), $"the slot {slot} is locked for this player in this world");
            Require(Fits(item, index), $"{name} doesn't fit the slot {slot}");
            player.armor[index] = item;
        }
        else
        {
            ModAccessorySlot modded = Belongings.ModSlots.FirstOrDefault(each => each.FullName == slot) ?? throw new Refusal(
                $"unknown slot {Words.Quote(slot)}; the nearest are {Words.Nearest(slot, Belongings.EquipmentSlots.Concat(Belongings.ModSlots.Select(each => each.FullName)))}");
            Require(modded.IsEnabled(), $"the slot {slot} is locked for this player in this world");
            Require(
                item.accessory && modded.CanAcceptItem(item, AccessorySlotType.FunctionalSlot) && ItemLoader.CanEquipAccessory(item, modded.Type, modded: true),
                $"{name} doesn't fit the slot {slot}");
            modded.FunctionalItem = item;
        }
        return Reply.Ok(new Row { ["slot"] = slot });
    }

    private static bool Fits(Item item, int slot) => slot switch
    {
        0 => item.headSlot >= 0,
        1 => item.bodySlot >= 0,
        2 => item.legSlot >= 0,
        _ => item.accessory && ItemLoader.CanEquipAccessory(item, slot, modded: false),
    };

    private static string FreeSlotFor(Item item, Player player) => Belongings.EquipmentSlots
        .Where((_, slot) => Fits(item, slot) && (slot < FirstAccessory || (player.armor[slot].IsAir && player.IsItemSlotUnlockedAndUsable(slot))))
        .FirstOrDefault() ?? throw new Refusal($"{Catalogue.Items.NameOf(item.type)} fits no free equipment slot");

    private static Reply ClearInventory()
    {
        foreach (Item item in Main.LocalPlayer.inventory.Append(Main.mouseItem))
            item.TurnToAir();
        return Reply.Ok(new Row());
    }

    private static Reply Buff(Arguments arguments)
    {
        int id = Catalogue.Buffs.Read(arguments, "buff"), ticks = (int)arguments.Whole("ticks", 1, int.MaxValue / 4);
        Player player = Belongings.LivingPlayer();
        player.AddBuff(id, ticks);
        Require(player.HasBuff(id), $"{player.name} did not get {Catalogue.Buffs.NameOf(id)}, and may be immune to it");
        return Reply.Ok(new Row());
    }

    private static Reply Set(Stage stage, Arguments arguments)
    {
        Player player = Belongings.LivingPlayer();
        (player.statLife, player.statMana, stage.God) = (
            arguments.Has("life") ? (int)arguments.Whole("life", 1, player.statLifeMax2) : player.statLife,
            arguments.Has("mana") ? (int)arguments.Whole("mana", 0, player.statManaMax2) : player.statMana,
            arguments.Flag("god", stage.God));
        return Reply.Ok(new Row());
    }

    private static Reply Hurt(Player player, Arguments arguments)
    {
        int damage = (int)arguments.Whole("damage", 1, int.MaxValue / 2);
        // Else a hit soon after spawning, or after another, would do nothing.
        (player.immune, player.immuneTime) = (false, 0);
        double dealt = player.Hurt(PlayerDeathReason.LegacyDefault(), damage, hitDirection: 0);
        return Reply.Ok(new Row { ["damage"] = (int)dealt, ["life"] = player.statLife, ["dead"] = player.dead });
    }

    private static Reply Die(Player player)
    {
        player.KillMe(PlayerDeathReason.LegacyDefault(), player.statLife, hitDirection: 0);
        Require(player.dead, $"{player.name} did not die; god mode or a mod prevented it");
        return Reply.Ok(new Row());
    }

    private static Player Mortal(Session session)
    {
        Require(Main.LocalPlayer.difficulty != Hardcore || session.Manager != null, "a death deletes a hardcore character; let tmlrun launch the game, which plays a copy");
        session.Stage.Reseed();
        return Belongings.LivingPlayer();
    }

    private static void Require(bool holds, string otherwise)
    {
        if (!holds)
            throw new Refusal(otherwise);
    }
}

[Autoload(false)]
internal sealed class TmlRunGod : ModPlayer
{
    private bool IsGod => Player.whoAmI == Main.myPlayer && Responder.Running is { Stage.God: true };

    public override bool ImmuneTo(PlayerDeathReason damageSource, int cooldownCounter, bool dodgeable) => IsGod;

    public override bool PreKill(double damage, int hitDirection, bool pvp, ref bool playSound, ref bool genDust, ref PlayerDeathReason damageSource)
    {
        // Poison and drowning take life without a hit.
        if (IsGod)
            Player.statLife = Math.Max(Player.statLife, 1);
        return !IsGod;
    }
}
