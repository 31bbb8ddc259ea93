using System.IO;
using Terraria;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;

namespace Glitchwood;

public class Sapling : ModNPC
{
    public override void SetDefaults() => (NPC.lifeMax, NPC.defense) = (30, 4);

    public override void ModifyNPCLoot(NPCLoot npcLoot) => npcLoot.Add(ItemDropRule.Common(ModContent.ItemType<Amber>(), Bugs.On.RareDrop ? 40 : 4));
}

public class Forager : ModNPC
{
    public override void SetDefaults() => NPC.townNPC = true;

    public override void AddShops() => new NPCShop(Type).Add(ModContent.ItemType<Acorn>(), Condition.Hardmode).Register();
}

public class ElderOak : ModNPC
{
    public override void SetDefaults() => (NPC.lifeMax, NPC.boss) = (3000, true);

    public override void AI()
    {
        if (Main.netMode == NetmodeID.MultiplayerClient)
            return;
        bool HasTarget() => Main.player[NPC.target] is { active: true, dead: false };
        if (NPC.target == Main.maxPlayers || (!HasTarget() && !Bugs.On.BossLeaves))
        {
            NPC.TargetClosest();
            NPC.netUpdate = true;
        }
        if (!HasTarget())
            (NPC.active, NPC.netUpdate) = (false, true);
    }
}

/// <summary>Each side rolls a colour, and the server's should win.</summary>
public class Firefly : ModNPC
{
    private int colour;

    public override void SetDefaults() => colour = Main.rand.Next();

    public override void SendExtraAI(BinaryWriter writer) => writer.Write(colour);

    public override void ReceiveExtraAI(BinaryReader reader)
    {
        int sent = reader.ReadInt32();
        colour = Bugs.On.Desync ? colour : sent;
    }
}

public class Owl : ModNPC
{
    private static readonly int[] Pauses = [30, 20, 10];

    public override void SetDefaults() => NPC.lifeMax = 90;

    /// <summary>A phase for each third of its life. The bug counts them from 1.</summary>
    public override void AI() => NPC.ai[0] = Pauses[(NPC.lifeMax - NPC.life) * 3 / NPC.lifeMax + (Bugs.On.Throws ? 1 : 0)];
}
