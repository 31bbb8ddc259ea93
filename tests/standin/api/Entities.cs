using System;
using System.Linq;
using Microsoft.Xna.Framework;
using StandIn;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace Terraria;

public abstract class Entity
{
    public bool active;
    public bool wet;
    public int whoAmI, direction = 1, width = 16, height = 16;
    public Vector2 position, velocity;

    public Vector2 Center => new(position.X + width / 2f, position.Y + height / 2f);
    public Vector2 Bottom => new(position.X + width / 2f, position.Y + height);

    public IEntitySource GetSource_Loot(string context = null) => new EntitySource_Loot(this, context);

    public IEntitySource GetSource_Misc(string context) => new EntitySource_Misc(context);

    public float DistanceSQ(Vector2 Other) => MathF.Pow(Center.X - Other.X, 2) + MathF.Pow(Center.Y - Other.Y, 2);

    internal float DistanceTo(Entity other) => Math.Abs(Center.X - other.Center.X) + Math.Abs(Center.Y - other.Center.Y);
}

public partial class NPC : Entity
{
    public int type, netID, life, lifeMax, damage, defense, aiStyle, target = 255;
    public int breath, homeTileX, homeTileY;
    public int[] immune = new int[256];
    public bool townNPC, boss, netUpdate, dontTakeDamage, immortal, homeless, friendly;
    public int realLife = -1;
    public static bool travelNPC;
    public float knockBackResist;
    public float[] ai = new float[4];
    public static bool downedSlimeKing, downedBoss1, downedBoss2, downedBoss3, downedQueenBee, downedDeerclops, downedQueenSlime;
    public static bool downedMechBoss1, downedMechBoss2, downedMechBoss3, downedMechBossAny, downedPlantBoss, downedGolemBoss;
    public static bool downedFishron, downedEmpressOfLight, downedAncientCultist, downedMoonlord;

    public ModNPC ModNPC { get; internal set; }
    public string TypeName => Vanilla.DisplayName(NPCID.Search, netID);

    public static int NewNPC(IEntitySource source, int X, int Y, int Type, int Start = 0, float ai0 = 0f, float ai1 = 0f, float ai2 = 0f, float ai3 = 0f, int Target = 255)
    {
        int slot = Array.FindIndex(Main.npc, Start, Main.maxNPCs - Start, each => !each.active);
        if (slot < 0)
            return Main.maxNPCs;
        NPC npc = Main.npc[slot] = Create(slot, Type);
        npc.position = new Vector2(X - npc.width / 2, Y - npc.height);
        npc.ModNPC?.OnSpawn(source);
        Loaded.Each<GlobalNPC>(hooks => hooks.OnSpawn(npc, source));
        return slot;
    }

    /// <summary>No drop rule here asks who took part.</summary>
    public void PlayerInteraction(int player) { }

    public void TargetClosest(bool faceTarget = true) => target = Player.Closest(this)?.whoAmI ?? 0;

    internal static NPC Create(int slot, int netID)
    {
        var npc = new NPC { whoAmI = slot, active = true };
        npc.SetKind(netID);
        return npc;
    }

    internal void SetKind(int id)
    {
        (netID, width, height) = (id, 18, 40);
        Vanilla.SetDefaults(this);
        ModNPC = Loaded.Npcs.ElementAtOrDefault(netID - NPCID.Count)?.NewInstance(this);
        ModNPC?.SetDefaults();
        life = lifeMax;
    }
}

public partial class Item : Entity
{
    public int type, stack, maxStack, prefix, damage, defense, value, rare, noGrabDelay;
    public int useStyle, useTime, useAnimation, shoot, headSlot = -1, bodySlot = -1, legSlot = -1;
    public int createTile = -1, mountType = -1, placeStyle;
    public float shootSpeed;
    public bool accessory, consumable, favorited;
    public int? shopCustomPrice;

    public Item()
    {
    }

    public Item(int setDefaultsToType, int stack = 1, int prefix = 0)
    {
        SetDefaults(setDefaultsToType);
        this.stack = stack;
    }

    public ModItem ModItem { get; internal set; }
    public DamageClass DamageType { get; set; } = DamageClass.Default;
    public bool IsAir => type <= 0 || stack <= 0;
    public string Name => Vanilla.DisplayName(ItemID.Search, type);

    public void SetDefaults(int Type = 0)
    {
        (type, stack, maxStack, prefix) = (Type, Type == 0 ? 0 : 1, Vanilla.MaxStack(Type), 0);
        (damage, defense, value, useStyle, shoot, accessory, consumable, headSlot, bodySlot, legSlot) = (-1, 0, 0, 0, 0, false, false, -1, -1, -1);
        Vanilla.SetDefaults(this);
        ModItem = Loaded.Items.ElementAtOrDefault(Type - ItemID.Count)?.NewInstance(this);
        ModItem?.SetDefaults();
    }

    public void TurnToAir(bool fullReset = false) => SetDefaults();

    public Item Clone()
    {
        var copy = (Item)MemberwiseClone();
        copy.ModItem = ModItem?.NewInstance(copy);
        return copy;
    }

    /// <summary>Accessories take Hard to Violent, and weapons any other. A reforge always gives Large or Hard.</summary>
    public bool Prefix(int prefixWeWant)
    {
        if (prefixWeWant == -3)
            return accessory || (damage > 0 && maxStack == 1);
        prefixWeWant = prefixWeWant != -2 ? prefixWeWant : accessory ? 62 : 1;
        bool fits = prefixWeWant is >= 62 and <= 80 ? accessory : damage > 0 && maxStack == 1;
        prefix = fits ? prefixWeWant : prefix;
        return fits;
    }

    public static int NewItem(IEntitySource source, int X, int Y, int Width, int Height, int Type, int Stack = 1, bool noBroadcast = false, int pfix = 0, bool noGrabDelay = false, bool reverseLookup = false) =>
        NewItem(source, X, Y, Width, Height, new Item(Type, Stack), noBroadcast);

    /// <summary>As in the game, a client's item goes to the spare slot, and is real only once it is sent to the server.</summary>
    public static int NewItem(IEntitySource source, int X, int Y, int Width, int Height, Item item, bool noBroadcast = false, bool noGrabDelay = false, bool reverseLookup = false)
    {
        int slot = Main.netMode == NetmodeID.MultiplayerClient ? Main.maxItems : FreeSlot();
        item = Main.item[slot] = item.Clone();
        (item.whoAmI, item.active, item.noGrabDelay, item.position) = (slot, true, 0, new Vector2(X + Width / 2 - 8, Y + Height / 2 - 8));
        Loaded.Each<GlobalItem>(hooks => hooks.OnSpawn(item, source));
        if (!noBroadcast && Main.dedServ)
            NetMessage.SendData(MessageID.SyncItem, number: slot);
        return slot;
    }

    internal static int FreeSlot() => Math.Max(0, Array.FindIndex(Main.item, 0, Main.maxItems, each => !each.active));
}

public partial class Projectile : Entity
{
    public int type, owner, damage, timeLeft = 1200;
    public bool friendly, hostile;
    public float[] ai = new float[3];

    public string Name => Vanilla.DisplayName(ProjectileID.Search, type);

    public static int NewProjectile(IEntitySource spawnSource, Vector2 position, Vector2 velocity, int Type, int Damage, float KnockBack, int Owner = -1, float ai0 = 0f, float ai1 = 0f, float ai2 = 0f)
    {
        int slot = Math.Max(0, Array.FindIndex(Main.projectile, 0, Main.maxProjectiles, each => !each.active));
        Projectile made = Main.projectile[slot] = Create(Type);
        (made.whoAmI, made.active, made.owner, made.velocity, made.damage) = (slot, true, Owner == -1 ? Main.myPlayer : Owner, velocity, Damage);
        (made.position, made.ai) = (new Vector2(position.X - made.width / 2, position.Y - made.height / 2), [ai0, ai1, ai2]);
        Loaded.Each<GlobalProjectile>(hooks => hooks.OnSpawn(made, spawnSource));
        if (made.owner == Main.myPlayer)
            NetMessage.SendData(MessageID.SyncProjectile, number: slot);
        return slot;
    }
}
