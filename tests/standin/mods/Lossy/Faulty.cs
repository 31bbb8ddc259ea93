using System.IO;
using Terraria;
using Terraria.GameContent.ItemDropRules;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;
using Terraria.ModLoader.IO;

namespace Lossy;

public class Locket : PlainItem
{
    public int Charge;

    public override void SaveData(TagCompound tag) => tag["charge"] = Charge;

    public override void LoadData(TagCompound tag) => Charge = tag.GetInt("Charge");
}

public class Blank : PlainItem
{
    public override void SaveData(TagCompound tag) { }

    public override void LoadData(TagCompound tag) => Item.value = (int)tag["value"];
}

public class Parcel : PlainItem
{
    public override void NetSend(BinaryWriter writer) => writer.Write(7);

    public override void NetReceive(BinaryReader reader) => reader.ReadInt16();
}

public class Swapper : PlainNpc
{
    private int age, mood;

    public override void AI() => age++;

    public override void SendExtraAI(BinaryWriter writer) => System.Array.ForEach([age, mood], writer.Write);

    public override void ReceiveExtraAI(BinaryReader reader) => (mood, age) = (reader.ReadInt32(), reader.ReadInt32());
}

public class Orphan : PlainNpc
{
    private int[] kin;

    // No client runs this.
    public override void OnSpawn(Terraria.DataStructures.IEntitySource source) => kin = [1];

    public override void SendExtraAI(BinaryWriter writer) => writer.Write(kin[0]);

    public override void ReceiveExtraAI(BinaryReader reader) => kin[0] = reader.ReadInt32();
}

public class Greedy : ModProjectile
{
    public override string Texture => "Lossy/Plain";

    public override void SendExtraAI(BinaryWriter writer) => writer.Write(true);

    public override void ReceiveExtraAI(BinaryReader reader) => reader.ReadInt32();
}

public class Marks : GlobalNPC
{
    public override void SendExtraAI(NPC npc, BitWriter bitWriter, BinaryWriter binaryWriter)
    {
        if (npc.type == NPCID.Bunny)
            bitWriter.WriteBit(true);
    }

    public override void ReceiveExtraAI(NPC npc, BitReader bitReader, BinaryReader binaryReader) { }
}

public class Amnesiac : ModPlayer
{
    public int Level;

    public override void SaveData(TagCompound tag) => tag["level"] = Level;

    public override void LoadData(TagCompound tag) { }
}

public class Tally : ModSystem
{
    public static int Kills;

    public override void ClearWorld() => Kills = 0;

    public override void SaveWorldData(TagCompound tag) => tag["kills"] = Kills;

    public override void LoadWorldData(TagCompound tag) { }
}

public class Records : ModConfig
{
    public override ConfigScope Mode => ConfigScope.ServerSide;

    public int Best { get; private set; }
}

[AutoloadEquip(EquipType.Head)]
public class Hat : ModItem
{
    public override string Texture => "Lossy/Plain";

    public override void SetDefaults() => (Item.createWall, Item.headSlot) = (9_999, 1);

    public override bool IsArmorSet(Item head, Item body, Item legs) => body.ModItem is Coat;
}

[AutoloadBossHead]
public class Ghost : ModNPC
{
    public override void SetDefaults() => NPC.lifeMax = 10;

    public override void ModifyNPCLoot(NPCLoot npcLoot) => npcLoot.Add(ItemDropRule.Common(ItemID.Gel, 0));
}

public class Spoils : GlobalNPC
{
    public override void ModifyGlobalLoot(GlobalLoot globalLoot) => globalLoot.Add(ItemDropRule.Common(99_999, 1_000_000));

    public override void ModifyNPCLoot(NPC npc, NPCLoot npcLoot) => _ = npc.type == NPCID.Bunny ? npcLoot.Add(ItemDropRule.Common(ItemID.Wood, 1, 5, 2)) : null;
}

// Nothing sets the fields of the classes below.
public class Banners : ModSystem
{
    public static bool East, West;

    public override void NetSend(BinaryWriter writer) => System.Array.ForEach([East, West], writer.Write);

    public override void NetReceive(BinaryReader reader) => (East, _, West) = (reader.ReadBoolean(), reader.ReadBoolean(), East);
}

public class Trophies : ModPlayer
{
    public bool Won { get; set; }

    public override void SaveData(TagCompound tag) => tag["won"] = new System.Collections.Generic.List<string>(Won ? ["cup"] : []);

    public override void LoadData(TagCompound tag) => Won = tag.GetList<string>("won").Contains("Cup");
}

public class Victories : ModSystem
{
    public static bool Slime;

    public override void SaveWorldData(TagCompound tag) => _ = Slime ? tag["slime"] = true : null;

    public override void LoadWorldData(TagCompound tag) => throw new System.InvalidOperationException("no victory loads");
}

public class Tolls : ModSystem
{
    public static int Paid;

    public override void SaveWorldData(TagCompound tag) => _ = Paid > 0 ? tag["paid"] = $"{Paid}" : null;

    public override void LoadWorldData(TagCompound tag) => Paid = tag.GetInt("paid");
}

public class Dice : PlainItem
{
    private int left, right;

    public override void NetSend(BinaryWriter writer) => System.Array.ForEach([left, right], writer.Write);

    public override void NetReceive(BinaryReader reader) => (right, left) = (reader.ReadInt32(), reader.ReadInt32());
}
