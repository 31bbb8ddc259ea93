// Minions deal half damage while a magic weapon is held, unless a set of armour is worn. It also builds in the real game.
using Terraria;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace Summoner;

public class Bugs : ModConfig
{
    public bool DeadSetBonus;

    public override ConfigScope Mode => ConfigScope.ServerSide;
}

public class Hood : ModItem
{
    public override void SetDefaults() => Item.headSlot = 2;

    public override bool IsArmorSet(Item head, Item body, Item legs) => head.ModItem is Hood && body.ModItem is Robe;

    public override void UpdateArmorSet(Player player) => player.GetModPlayer<Focus>().WearsSet = true;
}

public class Robe : ModItem
{
    public override void SetDefaults() => Item.bodySlot = 2;
}

public class Wand : ModItem
{
    public override void SetDefaults() => (Item.damage, Item.DamageType) = (10, DamageClass.Magic);
}

/// <summary>It hovers where it was summoned, and hits what it touches.</summary>
public class Wisp : ModProjectile
{
    public override void SetDefaults()
    {
        (Projectile.width, Projectile.height, Projectile.penetrate, Projectile.tileCollide) = (16, 16, -1, false);
        (Projectile.friendly, Projectile.minion, Projectile.DamageType) = (true, true, DamageClass.Summon);
    }
}

public class Focus : ModPlayer
{
    public bool WearsSet;

    public override void ResetEffects() => WearsSet = false;

    public override void ModifyHitNPCWithProj(Projectile proj, NPC target, ref NPC.HitModifiers modifiers)
    {
        // The bug looks for a magic weapon in the wrong place: the minion's own class.
        DamageClass held = ModContent.GetInstance<Bugs>().DeadSetBonus ? proj.DamageType : Player.HeldItem.DamageType;
        bool isSpared = WearsSet && held == DamageClass.Magic;
        if (proj.minion && Player.HeldItem.DamageType == DamageClass.Magic && !isSpared)
            modifiers.FinalDamage *= 0.5f;
    }
}
