// What the steps of combat and `measure` are tried on.
using System;
using System.Threading;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace Brawl;

/// <summary>It turns into a post once it has been hit.</summary>
public class Pupa : Post
{
    public override void AI()
    {
        if (NPC.life < NPC.lifeMax)
            NPC.Transform(ModContent.NPCType<Post>());
    }
}

/// <summary>It turns into a coward once it has been hit.</summary>
public class Quitter : Post
{
    public override void AI()
    {
        if (NPC.life < NPC.lifeMax)
            NPC.Transform(ModContent.NPCType<Coward>());
    }
}

/// <summary>It dies with no loot, and so with no OnKill.</summary>
public class Pauper : Post
{
    public override bool PreKill() => false;
}

/// <summary>It outlives a fatal hit, and leaves at once.</summary>
public class Escaper : Post
{
    public override bool CheckDead()
    {
        (NPC.life, NPC.ai[0]) = (1, 1);
        return false;
    }

    public override void AI()
    {
        if (NPC.ai[0] == 1)
            (NPC.active, NPC.life) = (false, 0);
    }
}

/// <summary>It walks right, counts its updates, is immune to poison, and can't be hurt below half of its life.</summary>
public class Walker : Post
{
    public override void SetDefaults()
    {
        base.SetDefaults();
        NPC.buffImmune[BuffID.Poisoned] = true;
    }

    public override void AI() => (NPC.position.X, NPC.localAI[0], NPC.dontTakeDamage) = (NPC.position.X + 1, NPC.localAI[0] + 1, NPC.life * 2 < NPC.lifeMax);
}

/// <summary>Each update takes ai[0] milliseconds and allocates ai[1] bytes. With ai[2] it throws, and catches that.</summary>
public class Sloth : Post
{
    public static byte[] Kept;

    public override void AI()
    {
        Thread.Sleep((int)NPC.ai[0]);
        Kept = new byte[(int)NPC.ai[1]];
        try
        {
            if (NPC.ai[2] > 0)
                throw new InvalidOperationException("a sloth yawns");
        }
        catch (InvalidOperationException)
        {
        }
    }
}

public class Brawling : DamageClass;

/// <summary>It hits one NPC.</summary>
public class Dart : ModProjectile
{
    public override void SetDefaults() =>
        (Projectile.width, Projectile.height, Projectile.tileCollide, Projectile.friendly, Projectile.DamageType) = (16, 16, false, true, ModContent.GetInstance<Brawling>());
}

/// <summary>This minion makes a dart where it is in its third update, and touches nothing itself.</summary>
public class Turret : ModProjectile
{
    public override void SetDefaults() => (Projectile.width, Projectile.height, Projectile.tileCollide, Projectile.minion) = (16, 16, false, true);

    public override void AI()
    {
        if (++Projectile.localAI[0] == 3 && (Projectile.owner == Main.myPlayer || Main.dedServ && !Netplay.Clients[Projectile.owner].IsActive))
            Projectile.NewProjectile(new Terraria.DataStructures.EntitySource_Parent(Projectile), Projectile.Center, default, ModContent.GetInstance<Dart>().Type, 7, 0, Projectile.owner);
    }
}

public class Spike : ModProjectile
{
    public override void SetDefaults() => (Projectile.width, Projectile.height, Projectile.tileCollide, Projectile.hostile) = (16, 16, false, true);
}

/// <summary>It makes a dart at the player.</summary>
public class Blowpipe : Dud
{
    public override void SetDefaults()
    {
        base.SetDefaults();
        (Item.shoot, Item.damage) = (ModContent.GetInstance<Dart>().Type, 5);
    }
}

public class Gloves : ModItem
{
    public override void SetDefaults() => Item.accessory = true;

    public override void UpdateAccessory(Player player, bool hideVisual)
    {
        player.GetDamage(ModContent.GetInstance<Brawling>()) += 0.5f;
        player.GetCritChance(DamageClass.Generic) += 6;
        player.endurance += 0.25f;
        player.lifeRegen += 40;
    }
}

/// <summary>A signal makes it spawn a post.</summary>
public class Spawner : ModTile
{
    public override void HitWire(int i, int j) => NPC.NewNPC(new Terraria.DataStructures.EntitySource_Misc("wire"), i * 16, j * 16, ModContent.NPCType<Post>());
}
