using System.Collections.Generic;
using Terraria;
using Terraria.DataStructures;
using Terraria.GameInput;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;
using Terraria.ObjectData;

namespace Glitchwood;

public class Shrine : ModTile
{
    public override void SetStaticDefaults()
    {
        TileObjectData.newTile.CopyFrom(TileObjectData.Style2x2);
        TileObjectData.newTile.HookPostPlaceMyPlayer = new PlacementHook(ModContent.GetInstance<ShrineEntity>().Hook_AfterPlacement, -1, 0, true);
        TileObjectData.addTile(Type);
        RegisterItemDrop(ModContent.ItemType<Amber>());
    }

    public override bool RightClick(int i, int j)
    {
        Prayers.Names.Add(Main.LocalPlayer.name);
        return true;
    }

    public override void KillMultiTile(int i, int j, int frameX, int frameY) => ModContent.GetInstance<ShrineEntity>().Kill(i, j);
}

public class ShrineEntity : ModTileEntity
{
    private int charge;

    public override int Hook_AfterPlacement(int i, int j, int type, int style, int direction, int alternate)
    {
        int id = Place(i, j);
        ((ShrineEntity)ByID[id]).charge = 3;
        return id;
    }

    // The game asks this when it loads a world. The bug compares with the id of an item.
    public override bool IsTileValidForEntity(int x, int y) =>
        Main.tile[x, y].TileType == (Bugs.On.LostEntity ? ModContent.ItemType<Amber>() : ModContent.TileType<Shrine>());

    public override void SaveData(TagCompound tag) => tag["charge"] = charge;

    public override void LoadData(TagCompound tag) => charge = tag.GetInt("charge");
}

public class Prayers : ModSystem
{
    public static readonly List<string> Names = new();

    public override void ClearWorld()
    {
        if (!Bugs.On.Leak)
            Names.Clear();
    }

    public override void SaveWorldData(TagCompound tag) => tag["names"] = Names;

    public override void LoadWorldData(TagCompound tag) => Names.AddRange(tag.GetList<string>("names"));
}

/// <summary>Counts the input that reaches a mod.</summary>
public class Habits : ModPlayer
{
    private static ModKeybind whistle;
    private int whistles, whistleTicks, releases;
    private List<int> click = [];

    public int Alternates { get; set; }

    public override void Load() => whistle = KeybindLoader.RegisterKeybind(Mod, "Whistle", "P");

    public override void ProcessTriggers(TriggersSet triggersSet)
    {
        whistles += whistle.JustPressed ? 1 : 0;
        whistleTicks += whistle.Current ? 1 : 0;
        releases += whistle.JustReleased ? 1 : 0;
        if (Main.mouseLeft && Main.mouseLeftRelease)
            click = [Main.mouseX, Main.mouseY];
    }

    public override void SaveData(TagCompound tag) =>
        (tag["whistles"], tag["whistle_ticks"], tag["releases"], tag["alternates"], tag["click"]) = (whistles, whistleTicks, releases, Alternates, click);

    public override void LoadData(TagCompound tag) => whistles = tag.GetInt("whistles");
}
