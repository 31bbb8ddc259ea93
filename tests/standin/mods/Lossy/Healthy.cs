// These look like the classes of Faulty.cs, and have no fault.
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Terraria;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;
using Terraria.ModLoader.IO;
using Terraria.ObjectData;

namespace Lossy;

public class Lossy : Mod;

public abstract class PlainItem : ModItem
{
    public override string Texture => "Terraria/Images/Item_1";
}

public abstract class PlainNpc : ModNPC
{
    public override string Texture => "Lossy/Art/../Plain";

    public override void SetDefaults() => (NPC.lifeMax, NPC.aiStyle, NPC.damage) = (10, -1, 5);
}

/// <summary>Its list comes back in another order, its stamp differs in each save, and its notes come back empty, and not null.</summary>
public class Album : PlainItem
{
    private static int stamp;
    private IList<int> notes;
    private int[] pages = [1, 2, 3];

    public static int Splits;

    public override void SetDefaults() => Item.maxStack = 99;

    public override void SplitStack(Item source, int numToTransfer) => Splits++;

    public override void SaveData(TagCompound tag)
    {
        (tag["pages"], tag["stamp"]) = (pages.ToList(), ++stamp);
        if (notes != null)
            tag["notes"] = notes;
    }

    public override void LoadData(TagCompound tag) => (pages, notes) = ([.. tag.GetList<int>("pages").Reverse()], tag.GetList<int>("notes"));
}

/// <summary>It sends what only the server knows, which a client keeps elsewhere.</summary>
[AutoloadHead]
public class Herald : PlainNpc
{
    private readonly List<int> victims = new();
    private int shown;

    public override string HeadTexture => "Lossy/Plain";

    public override void AI() => victims.Add(1);

    public override void SendExtraAI(BinaryWriter writer) => writer.Write(victims.Count);

    public override void ReceiveExtraAI(BinaryReader reader) => shown = Main.netMode == NetmodeID.MultiplayerClient ? reader.ReadInt32() : shown;

    // The game never saves this NPC.
    public override void SaveData(TagCompound tag) => tag["victims"] = victims.Count;

    public override void LoadData(TagCompound tag) { }

    public override void ModifyNPCLoot(NPCLoot npcLoot) => npcLoot.Add(ItemDropRule.Common(ItemID.Gel, 2, 3, 3));
}

/// <summary>It would throw on an empty tag, which the game never gives a player.</summary>
public class Newcomer : ModPlayer
{
    public int Visits;

    public override void SaveData(TagCompound tag)
    {
        if (Visits > 0)
            tag["visits"] = Visits;
    }

    public override void LoadData(TagCompound tag) => Visits = (int)tag["visits"];
}

/// <summary>No field comes back when it alone is set to 1: one is limited, one waits for a flag, and one is kept elsewhere.</summary>
public class Siege : ModSystem
{
    public int fuel, capacity, timer, waves, pendingWaves;
    private bool isOn;

    public override void SaveWorldData(TagCompound tag) => (tag["fuel"], tag["on"], tag["timer"], tag["waves"]) = (fuel, isOn ? 1 : 0, timer, waves);

    public override void LoadWorldData(TagCompound tag)
    {
        (fuel, isOn, pendingWaves) = (System.Math.Min(tag.GetInt("fuel"), capacity), tag.GetInt("on") == 1, tag.GetInt("waves"));
        if (isOn)
            timer = tag.GetInt("timer");
    }
}

/// <summary>Another system clears its list.</summary>
public class Diary : ModSystem
{
    public static readonly List<int> Days = new();

    public override void PostUpdateWorld() => Days.Add(Days.Count);

    public override void SaveWorldData(TagCompound tag) => tag["days"] = Days.ToList();

    public override void LoadWorldData(TagCompound tag) => Days.AddRange(tag.GetList<int>("days"));
}

public class Janitor : ModSystem
{
    public override void ClearWorld() => Diary.Days.Clear();
}

/// <summary>Its property changes what it is given, on purpose.</summary>
public class Options : ModConfig
{
    private int size;

    public override ConfigScope Mode => ConfigScope.ServerSide;

    public List<int> Sizes = [1, 2];

    public int Size { get => size + 1; set => size = value; }
}

public class Moss : ModTile
{
    public static int Updates;

    public override string Texture => "Lossy/Plain";

    public override void SetStaticDefaults()
    {
        Main.tileFrameImportant[Type] = true;
        TileObjectData.newTile.CopyFrom(TileObjectData.Style2x2);
        (TileObjectData.newTile.AnchorValidTiles, TileObjectData.newTile.AnchorWall) = ([TileID.Grass], true);
        TileObjectData.addTile(Type);
    }

    public override void RandomUpdate(int i, int j) => Updates++;
}

public class Charm : PlainItem
{
    public static int Reforges;

    public override void SetDefaults() => (Item.accessory, Item.maxStack) = (true, 1);

    public override void AddRecipes()
    {
        CreateRecipe().AddIngredient(ItemID.Gel, 2).Register();
        CreateRecipe().AddIngredient(ItemID.Wood, 3).AddTile(TileID.WorkBenches).AddCondition(Condition.Hardmode).Register();
    }

    public override void PostReforge() => Reforges++;
}

public class Coat : PlainItem
{
    public override void SetDefaults() => Item.bodySlot = 1;

    public override bool IsArmorSet(Item head, Item body, Item legs) => head.ModItem is Hat;
}
