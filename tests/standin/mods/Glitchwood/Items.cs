using Terraria;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;

namespace Glitchwood;

public class Amber : ModItem
{
    public override void SetDefaults() => (Item.maxStack, Item.value) = (999, 50);
}

/// <summary>Nothing drops, sells or makes it.</summary>
public class OldAmber : ModItem;

public class Acorn : ModItem;

public class Pouch : ModItem
{
    public override bool CanRightClick() => true;

    public override void ModifyItemLoot(ItemLoot itemLoot) => itemLoot.Add(ItemDropRule.Common(ItemID.Wood, 1, 2, 2));

    public override void RightClick(Player player)
    {
        // A client has to tell the server of a new item, and only QuickSpawnItem does.
        if (Bugs.On.EmptyBag)
            Item.NewItem(player.GetSource_OpenItem(Type), (int)player.position.X, (int)player.position.Y, player.width, player.height, ModContent.ItemType<Amber>(), 5);
        else
            player.QuickSpawnItem(player.GetSource_OpenItem(Type), ModContent.ItemType<Amber>(), 5);
    }
}

public class BarkCharm : ModItem
{
    public override void SetDefaults() => (Item.accessory, Item.defense) = (true, 2);

    public override void UpdateAccessory(Player player, bool hideVisual) => player.GetDamage(DamageClass.Generic) += 0.25f;

    public override void AddRecipes() => CreateRecipe()
        .AddIngredient(Bugs.On.Unobtainable ? ModContent.ItemType<OldAmber>() : ModContent.ItemType<Amber>(), 8)
        .AddIngredient(ModContent.ItemType<Acorn>())
        .AddTile(TileID.WorkBenches)
        .Register();
}

public class CharmSlot : ModAccessorySlot
{
    public override void ApplyEquipEffects()
    {
        if (!Bugs.On.DeadSlot)
            base.ApplyEquipEffects();
    }
}

/// <summary>It shoots, but not while its owner is poisoned.</summary>
public class Sling : ModItem
{
    public override void SetDefaults() =>
        (Item.useStyle, Item.useTime, Item.useAnimation, Item.damage, Item.shoot, Item.shootSpeed) = (ItemUseStyleID.Swing, 6, 6, 7, ProjectileID.WoodenArrowFriendly, 10);

    public override bool CanUseItem(Player player) => !player.HasBuff(BuffID.Poisoned);

    public override bool AltFunctionUse(Player player) => true;

    public override bool? UseItem(Player player)
    {
        player.GetModPlayer<Habits>().Alternates += player.altFunctionUse == 2 ? 1 : 0;
        return true;
    }
}
