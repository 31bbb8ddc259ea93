// Only the real server compiles this mod. Each of its bugs is in a branch that one use doesn't reach.
using System;
using System.IO;
using Terraria;
using Terraria.DataStructures;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;

namespace Branches;

public static class Bug
{
    public static Exception Here => new InvalidOperationException("planted");
}

public abstract class Thing : ModItem
{
    public override string Texture => "Terraria/Images/Item_1";
}

public class Reaper : Thing
{
    public override void SetDefaults() => Item.CloneDefaults(ItemID.CopperBroadsword);

    public override void OnHitNPC(Player player, NPC target, NPC.HitInfo hit, int damageDone) => _ = target.life <= 0 ? throw Bug.Here : 0;
}

public class Saddle : Thing
{
    public override void SetDefaults() => Item.CloneDefaults(ItemID.BlessedApple);

    public override void HoldItem(Player player) => _ = player.mount.Active && Math.Abs(player.velocity.X) > 2 ? throw Bug.Here : 0;
}

public class Mail : Thing
{
    public override void SetDefaults() => Item.bodySlot = ArmorIDs.Body.CopperChainmail;

    public override bool IsArmorSet(Item head, Item body, Item legs) => head.type == ItemID.GoldHelmet && legs.type == ItemID.IronGreaves;

    public override void UpdateArmorSet(Player player) => throw Bug.Here;
}

public class Thorn : Thing
{
    public override void SetDefaults() => Item.accessory = true;

    public override void UpdateAccessory(Player player, bool hideVisual) => player.GetModPlayer<Wearer>().HasThorn = true;
}

/// <summary>It has no bug: any hit is fatal to its wearer.</summary>
public class Glass : Thing
{
    public override void SetDefaults() => Item.accessory = true;

    public override void UpdateAccessory(Player player, bool hideVisual) => player.statLifeMax2 = 1;
}

public class Wearer : ModPlayer
{
    public bool HasThorn, HasLearnt;

    public override void ResetEffects() => HasThorn = false;

    public override void OnHitByNPC(NPC npc, Player.HurtInfo hurtInfo) => _ = HasThorn ? throw Bug.Here : 0;

    public override void SaveData(TagCompound tag) => tag["learnt"] = HasLearnt;

    public override void LoadData(TagCompound tag) => HasLearnt = tag.GetBool("learned");
}

public class Mourner : ModPlayer
{
    public override void Kill(double damage, int hitDirection, bool pvp, PlayerDeathReason damageSource) => _ = Player.HasBuff<Doom>() ? throw Bug.Here : 0;
}

public class Greeter : ModPlayer
{
    public override void OnEnterWorld() => throw Bug.Here;
}

public class Doom : ModBuff
{
    public override string Texture => "Terraria/Images/Buff_1";
}

public class Turret : ModProjectile
{
    public override string Texture => "Terraria/Images/Item_1";

    public override void SetDefaults() => (Projectile.sentry, Projectile.tileCollide, Projectile.timeLeft) = (true, false, Projectile.SentryLifeTime);

    public override void AI() => Projectile.velocity = default;

    public override void OnKill(int timeLeft) => throw Bug.Here;
}

public abstract class Foe : ModNPC
{
    public override string Texture => "Terraria/Images/Item_1";

    public override void SetDefaults() => (NPC.lifeMax, NPC.width, NPC.height, NPC.aiStyle) = (1000, 16, 16, -1);
}

/// <summary>Its death takes two seconds.</summary>
public class Phoenix : Foe
{
    public override bool CheckDead()
    {
        if (NPC.ai[0] > 120)
            return true;
        (NPC.ai[0], NPC.life) = (1, 1);
        return false;
    }

    public override void AI() => NPC.ai[0] += Math.Sign(NPC.ai[0]);

    public override void OnKill() => throw Bug.Here;
}

public class Gloater : Foe
{
    public override void AI() => _ = Array.Exists(Main.player, each => each.active && each.dead) ? throw Bug.Here : 0;
}

public class Mayfly : Foe
{
    public override void AI() => NPC.active = ++NPC.ai[0] < 60;

    public override void OnKill() => throw Bug.Here;
}

/// <summary>It has no bug, and leaves before it has fought.</summary>
public class Nomad : Foe
{
    public override void AI() => NPC.active = ++NPC.ai[0] < 60;

    public override void SetDefaults()
    {
        base.SetDefaults();
        NPC.boss = true;
    }
}

/// <summary>In its last phase it leaves the game's own AI a target that doesn't exist.</summary>
public class Sulker : Foe
{
    public override bool PreAI()
    {
        if (NPC.life < 100)
            (NPC.aiStyle, NPC.target) = (NPCAIStyleID.Fighter, -1);
        return true;
    }
}

public class Lever : ModTile
{
    private static int clicks;

    public override string Texture => "Terraria/Images/Item_1";

    public override bool RightClick(int i, int j) => ++clicks == 2 ? throw Bug.Here : true;
}

public class Mana : GlobalBuff
{
    public override void Update(int type, NPC npc, ref int buffIndex) => _ = type < BuffID.Count ? throw Bug.Here : 0;
}

public class Shops : GlobalNPC
{
    public override void GetChat(NPC npc, ref string chat) => throw Bug.Here;

    public override void ModifyNPCLoot(NPC npc, NPCLoot npcLoot)
    {
        if (npc.type == NPCID.Plantera)
            npcLoot.Add(ItemDropRule.Common(99_999));
    }
}

public class Runes : GlobalItem
{
    public bool IsCarved;

    public override bool InstancePerEntity => true;

    public override bool AppliesToEntity(Item item, bool lateInstantiation) => item.type == ItemID.Gel;

    public override void NetSend(Item item, BinaryWriter writer) => writer.Write(IsCarved);

    public override void NetReceive(Item item, BinaryReader reader) => reader.ReadBoolean();
}
