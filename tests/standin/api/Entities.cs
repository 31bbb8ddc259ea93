using System;
using System.Linq;
using Microsoft.Xna.Framework;
using StandIn;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.IO;
using Terraria.ModLoader;

namespace Terraria;

public abstract class Entity
{
    public bool active;
    public int whoAmI, width = 16, height = 16;
    public Vector2 position, velocity;

    public Vector2 Center => new(position.X + width / 2f, position.Y + height / 2f);
    public Vector2 Bottom => new(position.X + width / 2f, position.Y + height);

    public IEntitySource GetSource_Loot(string context = null) => new EntitySource_Loot(this, context);
}

public class NPC : Entity
{
    public int type, netID, life, lifeMax;
    public bool townNPC, boss, netUpdate;

    public struct HitInfo
    {
        public bool Crit;

        public int Damage { get; set; }
    }

    public ModNPC ModNPC { get; internal set; }
    public string TypeName => Vanilla.DisplayName(NPCID.Search, netID);

    public static int NewNPC(IEntitySource source, int X, int Y, int Type, int Start = 0, float ai0 = 0f, float ai1 = 0f, float ai2 = 0f, float ai3 = 0f, int Target = 255)
    {
        int slot = Array.FindIndex(Main.npc, Start, Main.maxNPCs - Start, each => !each.active);
        if (slot < 0)
            return Main.maxNPCs;
        NPC npc = Main.npc[slot] = Create(slot, Type);
        npc.position = new Vector2(X - npc.width / 2, Y - npc.height);
        Loaded.Each<GlobalNPC>(hooks => hooks.OnSpawn(npc, source));
        return slot;
    }

    public int SimpleStrikeNPC(int damage, int hitDirection, bool crit = false, float knockBack = 0f, DamageClass damageType = null, bool damageVariation = false, float luck = 0, bool noPlayerInteraction = false)
    {
        var hit = new HitInfo { Damage = crit ? damage * 2 : damage, Crit = crit };
        life -= hit.Damage;
        Loaded.Each<GlobalNPC>(hooks => hooks.HitEffect(this, hit));
        if (life <= 0 && Main.netMode != NetmodeID.MultiplayerClient)
        {
            if (type == NPCID.BlueSlime)
                Item.NewItem(GetSource_Loot(), (int)position.X, (int)position.Y, width, height, ItemID.Gel);
            ModNPC?.OnKill();
            Loaded.Each<GlobalNPC>(hooks => hooks.OnKill(this));
            active = false;
        }
        NetMessage.SendData(MessageID.SyncNPC, number: whoAmI);
        return hit.Damage;
    }

    internal static NPC Create(int slot, int netID)
    {
        var npc = new NPC { whoAmI = slot, active = true, netID = netID, width = 18, height = 40 };
        Vanilla.SetDefaults(npc);
        npc.ModNPC = Loaded.Npcs.ElementAtOrDefault(netID - NPCID.Count)?.NewInstance(npc);
        npc.ModNPC?.SetDefaults();
        npc.life = npc.lifeMax;
        return npc;
    }
}

public class Item : Entity
{
    public int type, stack, maxStack;

    public Item()
    {
    }

    public Item(int setDefaultsToType, int stack = 1, int prefix = 0)
    {
        SetDefaults(setDefaultsToType);
        this.stack = stack;
    }

    public ModItem ModItem { get; internal set; }
    public bool IsAir => type <= 0 || stack <= 0;
    public string Name => Vanilla.DisplayName(ItemID.Search, type);

    public void SetDefaults(int Type = 0)
    {
        (type, stack, maxStack) = (Type, Type == 0 ? 0 : 1, Vanilla.MaxStack(Type));
        ModItem = Loaded.Items.ElementAtOrDefault(Type - ItemID.Count)?.NewInstance(this);
        ModItem?.SetDefaults();
    }

    public static int NewItem(IEntitySource source, int X, int Y, int Width, int Height, int Type, int Stack = 1, bool noBroadcast = false, int pfix = 0, bool noGrabDelay = false, bool reverseLookup = false)
    {
        int slot = Math.Max(0, Array.FindIndex(Main.item, 0, Main.maxItems, each => !each.active));
        Item item = Main.item[slot] = new Item(Type, Stack) { whoAmI = slot, active = true, position = new Vector2(X + Width / 2 - 8, Y + Height / 2 - 8) };
        Loaded.Each<GlobalItem>(hooks => hooks.OnSpawn(item, source));
        if (!noBroadcast && Main.dedServ)
            NetMessage.SendData(MessageID.SyncItem, number: slot);
        return slot;
    }
}

public class Projectile : Entity
{
    public int type, owner, timeLeft = 1200;

    public string Name => Vanilla.DisplayName(ProjectileID.Search, type);

    public static int NewProjectile(IEntitySource spawnSource, Vector2 position, Vector2 velocity, int Type, int Damage, float KnockBack, int Owner = -1, float ai0 = 0f, float ai1 = 0f, float ai2 = 0f)
    {
        int slot = Math.Max(0, Array.FindIndex(Main.projectile, 0, Main.maxProjectiles, each => !each.active));
        Projectile made = Main.projectile[slot] = new Projectile { whoAmI = slot, active = true, type = Type, owner = Owner == -1 ? Main.myPlayer : Owner, position = position };
        Loaded.Each<GlobalProjectile>(hooks => hooks.OnSpawn(made, spawnSource));
        if (made.owner == Main.myPlayer)
            NetMessage.SendData(MessageID.SyncProjectile, number: slot);
        return slot;
    }
}

public class Player : Entity
{
    public string name = "";
    public byte difficulty;
    public int statLife = 100, statLifeMax2 = 100;
    public bool dead;
    public Item[] inventory = Enumerable.Range(0, 59).Select(_ => new Item()).ToArray();

    internal int respawnTimer;
    private ModPlayer[] modPlayers;

    public Player() => (width, height) = (20, 42);

    public struct HurtInfo
    {
        public int Damage { get; set; }
    }

    internal ModPlayer[] ModPlayers => modPlayers ??= Loaded.All<ModPlayer>().Select(template => template.NewInstance(this)).ToArray();

    public static void SavePlayer(PlayerFileData playerFile, bool skipMapSave = false)
    {
        // The real one saves achievements first, which a server does not have.
        if (Main.dedServ)
            throw new NullReferenceException();
        InternalSavePlayerFile(playerFile);
    }

    public void Teleport(Vector2 newPos, int Style = 0, int extraInfo = 0) => position = newPos;

    public double Hurt(PlayerDeathReason damageSource, int Damage, int hitDirection, bool pvp = false, bool quiet = false, int cooldownCounter = -1, bool dodgeable = true, float armorPenetration = 0, float scalingArmorPenetration = 0, float knockback = 4.5f)
    {
        Array.ForEach(ModPlayers, hooks => hooks.OnHurt(new HurtInfo { Damage = Damage }));
        statLife -= Damage;
        if (statLife <= 0)
        {
            Array.ForEach(ModPlayers, hooks => hooks.Kill(Damage, hitDirection, pvp, damageSource));
            (dead, statLife, respawnTimer) = (true, 0, 600);
        }
        return Damage;
    }

    internal void Spawn() =>
        (active, dead, statLife, position) = (true, false, statLifeMax2, new Vector2(Main.spawnTileX * 16 + 8 - width / 2, Main.spawnTileY * 16 - height));

    internal void ForgetMods() => modPlayers = null;

    private static void InternalSavePlayerFile(PlayerFileData playerFile) => Saves.WritePlayer(playerFile);
}
