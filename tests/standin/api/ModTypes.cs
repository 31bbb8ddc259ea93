using System;
using System.Collections.Generic;
using System.IO;
using Microsoft.Xna.Framework;
using StandIn;
using Terraria.DataStructures;
using Terraria.GameInput;
using Terraria.ID;
using Terraria.ModLoader.IO;

namespace Terraria.ModLoader
{
    public interface ILoadable
    {
        bool IsLoadingEnabled(Mod mod) => true;
        void Load(Mod mod);
        void Unload();
    }

    [AttributeUsage(AttributeTargets.Class, Inherited = true)]
    public sealed class AutoloadAttribute(bool value = true) : Attribute
    {
        public readonly bool Value = value;

        public ModSide Side { get; set; }
    }

    public abstract class ModType : ILoadable
    {
        public Mod Mod { get; internal set; }
        public virtual string Name => GetType().Name;
        public string FullName => $"{Mod.Name}/{Name}";

        void ILoadable.Load(Mod mod)
        {
            Mod = mod;
            Load();
            Loaded.Add(this);
        }

        public virtual bool IsLoadingEnabled(Mod mod) => true;
        public virtual void Load() { }
        public virtual void SetStaticDefaults() { }
        public virtual void Unload() { }
    }

    public abstract class ModType<TEntity, TModType> : ModType where TModType : ModType<TEntity, TModType>
    {
        public TEntity Entity { get; internal set; }

        public virtual TModType NewInstance(TEntity entity)
        {
            var made = (TModType)Activator.CreateInstance(GetType(), nonPublic: true);
            (made.Mod, made.Entity) = (Mod, entity);
            return made;
        }
    }

    public abstract class ModSystem : ModType
    {
        public virtual void OnModLoad() { }
        public virtual void PostSetupContent() { }
        public virtual void PreWorldGen() { }
        public virtual void PostWorldGen() { }
        public virtual void OnWorldLoad() { }
        public virtual void OnWorldUnload() { }
        public virtual void AddRecipes() { }
        public virtual void ClearWorld() { }
        public virtual void SaveWorldData(TagCompound tag) { }
        public virtual void LoadWorldData(TagCompound tag) { }
        public virtual void NetSend(BinaryWriter writer) { }
        public virtual void NetReceive(BinaryReader reader) { }
        public virtual void PreSaveAndQuit() { }
        public virtual void PostUpdateInput() { }
        public virtual void ModifyTimeRate(ref double timeRate, ref double tileUpdateRate, ref double eventUpdateRate) { }
        public virtual void PreUpdateEntities() { }
        public virtual void PreUpdatePlayers() { }
        public virtual void PostUpdatePlayers() { }
        public virtual void PostUpdateNPCs() { }
        public virtual void PreUpdateWorld() { }
        public virtual void PostUpdateWorld() { }
        public virtual void PostUpdateEverything() { }
        public virtual bool HijackGetData(ref byte messageType, ref BinaryReader reader, int playerNumber) => false;
    }

    public abstract class ModNPC : ModType<NPC, ModNPC>
    {
        public NPC NPC => Entity;
        public int Type => NPCID.Search.TryGetId(FullName, out int id) ? id : 0;
        public virtual string Texture => $"{GetType().Namespace}.{Name}".Replace('.', '/');
        public virtual string HeadTexture => Texture + "_Head";
        public virtual string BossHeadTexture => Texture + "_Head_Boss";
        public int BannerItem { get; set; }

        public virtual void SetDefaults() { }
        public virtual void ModifyNPCLoot(NPCLoot npcLoot) { }
        public virtual void AddShops() { }
        public virtual void OnSpawn(IEntitySource source) { }
        public virtual void SendExtraAI(BinaryWriter writer) { }
        public virtual void ReceiveExtraAI(BinaryReader reader) { }
        public virtual void SaveData(TagCompound tag) { }
        public virtual void LoadData(TagCompound tag) { }
        public virtual bool NeedSaving() => false;
        public virtual void AI() { }
        public virtual bool CheckDead() => true;
        public virtual bool PreKill() => true;
        public virtual void OnKill() { }
        public virtual bool CanChat() => NPC.townNPC;
        public virtual string GetChat() => "Hello.";
        public virtual void SetChatButtons(ref string button, ref string button2) { }
        public virtual void OnChatButtonClicked(bool firstButton, ref string shopName) { }
    }

    public abstract class ModBiome : ModType
    {
        public virtual bool IsBiomeActive(Player player) => false;
    }

    public abstract class ModItem : ModType<Item, ModItem>
    {
        public Item Item => Entity;
        public int Type => ItemID.Search.TryGetId(FullName, out int id) ? id : 0;
        public virtual string Texture => $"{GetType().Namespace}.{Name}".Replace('.', '/');

        public virtual void SetDefaults() { }
        public virtual void AddRecipes() { }
        public virtual void ModifyItemLoot(ItemLoot itemLoot) { }
        public virtual void SaveData(TagCompound tag) { }
        public virtual void LoadData(TagCompound tag) { }
        public virtual void NetSend(BinaryWriter writer) { }
        public virtual void NetReceive(BinaryReader reader) { }
        public virtual bool CanReforge() => true;
        public virtual void PostReforge() { }
        public virtual void SplitStack(Item source, int numToTransfer) { }
        public virtual bool CanRightClick() => false;
        public virtual void RightClick(Player player) { }
        public virtual bool AltFunctionUse(Player player) => false;
        public virtual bool CanUseItem(Player player) => true;
        public virtual bool? UseItem(Player player) => null;
        public virtual void PostUpdate() { }
        public virtual void ModifyTooltips(List<TooltipLine> tooltips) { }
        public virtual void UpdateAccessory(Player player, bool hideVisual) { }
        public virtual bool IsArmorSet(Item head, Item body, Item legs) => false;
        public virtual void UpdateArmorSet(Player player) { }

        public Recipe CreateRecipe(int amount = 1) => new(Mod) { createItem = new Item(Type, amount) };
    }

    public abstract class ModTexturedType : ModType
    {
        public virtual string Texture => $"{GetType().Namespace}.{Name}".Replace('.', '/');
    }

    public abstract class ModBlockType : ModTexturedType
    {
        public ushort Type { get; internal set; }

        public virtual void PlaceInWorld(int i, int j, Item item) { }
        public virtual void RandomUpdate(int i, int j) { }
    }

    public abstract class ModTile : ModBlockType
    {
        internal int drop;

        public virtual string HighlightTexture => Texture + "_Highlight";

        public void RegisterItemDrop(int itemType, params int[] tileStyles) => drop = itemType;

        public virtual bool RightClick(int i, int j) => false;
        public virtual void HitWire(int i, int j) { }
        public virtual void KillMultiTile(int i, int j, int frameX, int frameY) { }
    }

    public enum AccessorySlotType
    {
        FunctionalSlot = 10,
    }

    public abstract class ModAccessorySlot : ModType
    {
        public static Player Player => Main.LocalPlayer;
        public int Type { get; internal set; }

        public Item FunctionalItem
        {
            get => Player.modSlots.TryGetValue(FullName, out Item item) ? item : new Item();
            set => Player.modSlots[FullName] = value;
        }

        public virtual bool IsEnabled() => true;
        public virtual bool CanAcceptItem(Item checkItem, AccessorySlotType context) => true;

        public virtual void ApplyEquipEffects()
        {
            Player.GrantPrefixBenefits(FunctionalItem);
            Player.GrantArmorBenefits(FunctionalItem);
            Player.ApplyEquipFunctional(FunctionalItem, hideVisual: false);
        }
    }

    public abstract class ModPlayer : ModType<Player, ModPlayer>
    {
        public Player Player => Entity;

        public virtual IEnumerable<Item> AddStartingItems(bool mediumCoreDeath) => [];
        public virtual void OnEnterWorld() { }
        public virtual void SyncPlayer(int toWho, int fromWho, bool newPlayer) { }
        public virtual void SaveData(TagCompound tag) { }
        public virtual void LoadData(TagCompound tag) { }
        public virtual void ProcessTriggers(TriggersSet triggersSet) { }
        public virtual bool ImmuneTo(PlayerDeathReason damageSource, int cooldownCounter, bool dodgeable) => false;
        public virtual bool PreKill(double damage, int hitDirection, bool pvp, ref bool playSound, ref bool genDust, ref PlayerDeathReason damageSource) => true;
        public virtual void ResetEffects() { }
        public virtual void ModifyHitNPC(NPC target, ref NPC.HitModifiers modifiers) { }
        public virtual void ModifyHitNPCWithProj(Projectile proj, NPC target, ref NPC.HitModifiers modifiers) { }
        public virtual void OnHitNPC(NPC target, NPC.HitInfo hit, int damageDone) { }
        public virtual void OnHurt(Player.HurtInfo info) { }
        public virtual void Kill(double damage, int hitDirection, bool pvp, PlayerDeathReason damageSource) { }
    }

    public abstract class GlobalNPC : ModType
    {
        public virtual void OnSpawn(NPC npc, IEntitySource source) { }
        public virtual void HitEffect(NPC npc, NPC.HitInfo hit) { }
        public virtual void SendExtraAI(NPC npc, BitWriter bitWriter, BinaryWriter binaryWriter) { }
        public virtual void ReceiveExtraAI(NPC npc, BitReader bitReader, BinaryReader binaryReader) { }
        public virtual bool PreAI(NPC npc) => true;
        public virtual void AI(NPC npc) { }
        public virtual bool CanHitNPC(NPC npc, NPC target) => true;
        public virtual bool? CanBeHitByProjectile(NPC npc, Projectile projectile) => null;
        public virtual void ModifyHitByItem(NPC npc, Player player, Item item, ref NPC.HitModifiers modifiers) { }
        public virtual void ModifyHitByProjectile(NPC npc, Projectile projectile, ref NPC.HitModifiers modifiers) { }
        public virtual void ModifyHitNPC(NPC npc, NPC target, ref NPC.HitModifiers modifiers) { }
        public virtual bool CheckDead(NPC npc) => true;
        public virtual void OnKill(NPC npc) { }
        public virtual void ModifyNPCLoot(NPC npc, NPCLoot npcLoot) { }
        public virtual void ModifyGlobalLoot(GlobalLoot globalLoot) { }
        public virtual bool CheckActive(NPC npc) => true;
        public virtual void EditSpawnRate(Player player, ref int spawnRate, ref int maxSpawns) { }
    }

    public abstract class GlobalTile : ModType
    {
        public virtual void KillTile(int i, int j, int type, ref bool fail, ref bool effectOnly, ref bool noItem) { }
        public virtual bool CanDrop(int i, int j, int type) => true;
    }

    public abstract class GlobalItem : ModType
    {
        public virtual void OnSpawn(Item item, IEntitySource source) { }
        public virtual void PostUpdate(Item item) { }
        public virtual void ModifyItemLoot(Item item, ItemLoot itemLoot) { }
        public virtual void ModifyTooltips(Item item, List<TooltipLine> tooltips) { }
    }

    public abstract class GlobalProjectile : ModType
    {
        public virtual void OnSpawn(Projectile projectile, IEntitySource source) { }
        public virtual void AI(Projectile projectile) { }
    }

    public abstract class DamageClass : ModType
    {
        public static DamageClass Default { get; } = new Plain();
        public static DamageClass Generic { get; } = new Plain();
        public static DamageClass Melee { get; } = new Plain();
        public static DamageClass Ranged { get; } = new Plain();
        public static DamageClass Magic { get; } = new Plain();
        public static DamageClass Summon { get; } = new Plain();

        private sealed class Plain : DamageClass;
    }

    public struct StatModifier()
    {
        public float Additive { get; internal init; }
        public float Multiplicative { get; internal init; } = 1;

        public static StatModifier operator +(StatModifier m, float add) => m with { Additive = m.Additive + add };

        public static StatModifier operator *(StatModifier m, float mul) => m with { Multiplicative = m.Multiplicative * mul };
    }
}
