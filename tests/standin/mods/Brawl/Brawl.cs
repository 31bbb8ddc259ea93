// Each way for a fight to end without being won. It also builds in the real game.
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace Brawl;

/// <summary>An enemy that stands still, and dies of a few hits.</summary>
public class Post : ModNPC
{
    public override void SetDefaults() => (NPC.width, NPC.height, NPC.lifeMax, NPC.knockBackResist) = (18, 40, 30, 0);
}

/// <summary>It leaves once it has been hit.</summary>
public class Coward : Post
{
    public override void AI() => NPC.active = NPC.life == NPC.lifeMax;
}

/// <summary>Once it has been hit, it kills the player and leaves.</summary>
public class Avenger : Post
{
    public override void AI()
    {
        if (NPC.life == NPC.lifeMax)
            return;
        Main.player[0].KillMe(PlayerDeathReason.ByCustomReason("avenged"), 1000, 0);
        NPC.active = false;
    }
}

/// <summary>It drops dead as soon as the player uses an item.</summary>
public class Fainter : Post
{
    public override void AI()
    {
        if (Main.player[0].itemAnimation > 0)
            NPC.SimpleStrikeNPC(1000, 0);
    }
}

/// <summary>The game uses it, and nothing comes out.</summary>
public class Dud : ModItem
{
    public override void SetDefaults() => (Item.useStyle, Item.useTime, Item.useAnimation) = (ItemUseStyleID.Swing, 6, 6);
}

/// <summary>It is gone after one use.</summary>
public class Squib : Dud
{
    public override void SetDefaults()
    {
        base.SetDefaults();
        Item.consumable = true;
    }

    public override bool? UseItem(Player player) => true;
}
