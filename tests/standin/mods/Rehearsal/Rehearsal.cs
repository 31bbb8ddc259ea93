// Content that leaves the world, shields itself or leaves things behind. It also builds on the real game.
using System;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;
using Terraria.ObjectData;

namespace Rehearsal;

public class State : ModSystem
{
    public static string Mode = "";
    public static int GuideUpdates;
    public static string PlacedWith = "";

    public override void PostUpdateWorld()
    {
        if (Mode == "harvest")
            WorldGen.KillTile(Main.spawnTileX + 5, Main.spawnTileY - 1);
    }

    public override void PostUpdateEverything()
    {
        if (Mode == "throw")
            throw new InvalidOperationException("always boom");
    }

    public override void LoadWorldData(TagCompound tag) { }

    public override void SaveWorldData(TagCompound tag)
    {
        (tag["guide_updates"], tag["placed_with"]) = (GuideUpdates, PlacedWith);
        tag["sign"] = Main.sign[999]?.text ?? "";
        tag["queued"] = Liquid.numLiquid;
        tag["room"] = WorldGen.TownManager.HasRoom(NPCID.Guide, out Point room) ? room.X : 0;
        tag["home"] = Array.Find(Main.npc, npc => npc.active && npc.type == NPCID.Guide)?.homeTileX ?? 0;
    }
}

public class Rehearse : ModCommand
{
    public override string Command => "rehearse";
    public override CommandType Type => CommandType.Console;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        State.Mode = args[0];
        if (args[0] == "summon")
            NPC.NewNPC(new EntitySource_Misc("command"), Main.spawnTileX * 16, Main.spawnTileY * 16, int.Parse(args[1]));
        if (args[0] == "evening")
            (Main.dayTime, Main.time) = (true, Main.dayLength - 2);
        if (args[0] == "settle")
        {
            Main.sign[999] = new Sign { x = 50, y = 50, text = "left over" };
            WorldGen.TownManager.SetRoom(NPCID.Guide, 77, 77);
            Array.Find(Main.npc, npc => npc.active && npc.type == NPCID.Guide).homeTileX = 77;
        }
    }
}

public class GuideWatcher : GlobalNPC
{
    public override void AI(NPC npc)
    {
        if (npc.type == NPCID.Guide)
            State.GuideUpdates++;
    }
}

public class Flier : ModNPC
{
    public override void SetDefaults() => NPC.lifeMax = 100;

    public override void AI()
    {
        if (State.Mode == "leave")
            NPC.position = new Vector2(-500, -500);
    }
}

public class Quitter : ModNPC
{
    public override void SetDefaults() => (NPC.lifeMax, NPC.boss) = (100, true);

    public override void OnSpawn(IEntitySource source) =>
        Main.npc[NPC.NewNPC(new EntitySource_Parent(NPC), (int)NPC.Center.X, (int)NPC.Center.Y, ModContent.NPCType<Limb>())].ai[3] = NPC.whoAmI;

    public override void AI() => NPC.active = State.Mode != "leave";
}

/// <summary>A part of a boss, which goes when the boss has gone.</summary>
public class Limb : ModNPC
{
    public override void SetDefaults() => (NPC.lifeMax, NPC.boss) = (100, true);

    public override void AI() => NPC.active = Main.npc[(int)NPC.ai[3]].active;
}

/// <summary>It is no boss, and its life is meant to run out.</summary>
public class Mayfly : ModNPC
{
    public override void SetDefaults() => NPC.lifeMax = 100;

    public override void AI() => NPC.active = State.Mode != "leave";
}

public class Turtle : ModNPC
{
    public override void SetDefaults() => NPC.lifeMax = 100;

    public override void AI() => NPC.dontTakeDamage = State.Mode != "open";
}

/// <summary>It makes its entity in PlaceInWorld, and forgets to remove it.</summary>
public class Plinth : ModTile
{
    public override void SetStaticDefaults()
    {
        Main.tileFrameImportant[Type] = true;
        TileObjectData.newTile.CopyFrom(TileObjectData.Style2x2);
        TileObjectData.addTile(Type);
        RegisterItemDrop(ItemID.Wood);
    }

    public override void PlaceInWorld(int i, int j, Item item)
    {
        State.PlacedWith = item.ModItem?.Name ?? "";
        ModContent.GetInstance<PlinthEntity>().Place(i, j - 1);
    }
}

public class PlinthItem : ModItem
{
    public override void SetDefaults() => Item.createTile = ModContent.TileType<Plinth>();
}

public class PlinthEntity : ModTileEntity
{
    public override bool IsTileValidForEntity(int x, int y) => true;
}
