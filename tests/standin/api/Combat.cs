// Hits, deaths, buffs on NPCs, mods' projectiles and wires, with the hooks in the game's order.
using System;
using System.Collections.Generic;
using System.Linq;
using StandIn;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace Terraria
{
    public partial class NPC
    {
        public float[] localAI = new float[4];
        public int[] buffType = new int[20], buffTime = new int[20];
        public bool[] buffImmune = new bool[BuffID.Count];

        public struct HitInfo
        {
            public bool Crit;
            public DamageClass DamageType;

            public int Damage { get; set; }
        }

        public struct HitModifiers
        {
            public StatModifier FinalDamage;
        }

        public int SimpleStrikeNPC(int damage, int hitDirection, bool crit = false, float knockBack = 0f, DamageClass damageType = null, bool damageVariation = false, float luck = 0, bool noPlayerInteraction = false) =>
            StrikeAndTell(new HitInfo { Damage = Math.Max(1, damage - defense / 2) * (crit ? 2 : 1), Crit = crit, DamageType = damageType ?? DamageClass.Default });

        public void StrikeInstantKill() => StrikeAndTell(new HitInfo { Damage = life });

        public bool HasBuff(int type) => buffType.Contains(type);

        /// <summary>As in the game, a server tells of the buffs before it adds the new one.</summary>
        public void AddBuff(int type, int time, bool quiet = false)
        {
            if (buffImmune[type])
                return;
            if (!quiet && Main.dedServ)
                NetMessage.SendData(MessageID.NPCBuffs, number: whoAmI);
            if (Array.IndexOf(buffType, HasBuff(type) ? type : 0) is int slot and >= 0)
                (buffType[slot], buffTime[slot]) = (type, Math.Max(buffTime[slot], time));
        }

        public void Transform(int newType)
        {
            if (Main.netMode == NetmodeID.MultiplayerClient)
                return;
            SetKind(newType);
            NetMessage.SendData(MessageID.SyncNPC, number: whoAmI);
        }

        /// <summary>Deals a hit with an item or a projectile. There is no crit, variation or knockback.</summary>
        internal void TakeHit(Player player, Item item, Projectile projectile)
        {
            var modifiers = new HitModifiers { FinalDamage = new StatModifier() };
            foreach (GlobalNPC hooks in Loaded.All<GlobalNPC>())
            {
                if (item != null)
                    hooks.ModifyHitByItem(this, player, item, ref modifiers);
                else
                    hooks.ModifyHitByProjectile(this, projectile, ref modifiers);
            }
            foreach (ModPlayer hooks in player?.ModPlayers ?? [])
                hooks.ModifyHitNPC(this, ref modifiers);
            foreach (ModPlayer hooks in projectile == null ? [] : player?.ModPlayers ?? [])
                hooks.ModifyHitNPCWithProj(projectile, this, ref modifiers);
            float damage = ((item?.damage ?? projectile.damage) - defense / 2) * modifiers.FinalDamage.Multiplicative;
            var hit = new HitInfo { Damage = Math.Max(1, (int)damage), DamageType = item?.DamageType ?? projectile.DamageType };
            StrikeAndTell(hit);
            Array.ForEach(player?.ModPlayers ?? [], hooks => hooks.OnHitNPC(this, hit, hit.Damage));
        }

        internal void Strike(HitInfo hit)
        {
            if (!active)
                return;
            life -= hit.Damage;
            Loaded.Each<GlobalNPC>(hooks => hooks.HitEffect(this, hit));
            if (life <= 0 && ModNPC?.CheckDead() != false & Loaded.All<GlobalNPC>().Count(hooks => !hooks.CheckDead(this)) == 0)
                Die();
            if (Main.dedServ)
                NetMessage.SendData(MessageID.SyncNPC, number: whoAmI);
        }

        private int StrikeAndTell(HitInfo hit)
        {
            Strike(hit);
            if (Main.netMode == NetmodeID.MultiplayerClient)
                Link.Send(MessageID.DamageNPC, -1, -1, writer => Array.ForEach([whoAmI, hit.Damage], writer.Write));
            return hit.Damage;
        }

        private void Die()
        {
            if (Main.netMode != NetmodeID.MultiplayerClient && ModNPC?.PreKill() != false)
            {
                foreach ((int item, int stack) in CommonRule.Roll(Main.ItemDropsDB.GetRulesForNPCID(netID)))
                    Item.NewItem(GetSource_Loot(), (int)position.X, (int)position.Y, width, height, item, stack);
                ModNPC?.OnKill();
                Loaded.Each<GlobalNPC>(hooks => hooks.OnKill(this));
            }
            active = false;
        }
    }

    public partial class Player
    {
        public float endurance;
        public int lifeRegen, manaRegen;

        private float crit;

        /// <summary>All classes share one chance here.</summary>
        public ref float GetCritChance(DamageClass damageClass) => ref crit;

        public float GetTotalCritChance(DamageClass damageClass) => crit;

        public float GetTotalAttackSpeed(DamageClass damageClass) => 1;

        public float GetTotalArmorPenetration(DamageClass damageClass) => 0;
    }

    public partial class Projectile
    {
        private const int TicksBetweenHits = 10;

        public bool minion, sentry, tileCollide;
        public int penetrate = 1;
        public float[] localAI = new float[3];

        private int ticksUntilHit;

        public DamageClass DamageType { get; set; } = DamageClass.Default;
        public ModProjectile ModProjectile { get; internal set; }

        internal static Projectile Create(int type)
        {
            var made = new Projectile();
            made.SetDefaults(type);
            return made;
        }

        public void SetDefaults(int Type)
        {
            type = Type;
            ModProjectile = Loaded.All<ModProjectile>().ElementAtOrDefault(type - ProjectileID.Count)?.NewInstance(this);
            ModProjectile?.SetDefaults();
        }

        /// <summary>As in the game, only its owner's side lets it hit NPCs, and only a player's own side lets it hurt that player.</summary>
        private void HitWhatItTouches()
        {
            static bool IsPlayedHere(int slot) => slot == Main.myPlayer || (Main.dedServ && slot == 0 && !Netplay.Clients[0].IsActive);
            bool Touches(Entity other) => other.active
                && Math.Abs(other.Center.X - Center.X) * 2 < other.width + width && Math.Abs(other.Center.Y - Center.Y) * 2 < other.height + height;
            if (hostile && Array.Find(Main.player, player => Touches(player) && IsPlayedHere(player.whoAmI)) is Player victim)
                victim.Hurt(PlayerDeathReason.ByProjectile(-1, whoAmI), damage, 0);
            if (!friendly || !IsPlayedHere(owner) || --ticksUntilHit > 0 || Array.Find(Main.npc, npc => Touches(npc) && !npc.friendly && !npc.dontTakeDamage) is not NPC target)
                return;
            target.TakeHit(owner < Main.maxPlayers ? Main.player[owner] : null, null, this);
            (ticksUntilHit, active) = (TicksBetweenHits, --penetrate != 0);
        }
    }

    public static class Wiring
    {
        /// <summary>The signal follows each colour, and reaches mods' tiles and actuators. As in the game, it skips the tile that it starts from.</summary>
        public static void TripWire(int left, int top, int width, int height)
        {
            for (int colour = 0; colour < 4 && Main.netMode != NetmodeID.MultiplayerClient; colour++)
            {
                HashSet<(int, int)> seen = [];
                for (Queue<(int, int)> next = new([(left, top)]); next.TryDequeue(out (int X, int Y) at);)
                {
                    if (!WorldGen.InWorld(at.X, at.Y) || !Main.tile[at.X, at.Y].Has(colour) || !seen.Add(at))
                        continue;
                    if (at != (left, top))
                        Reach(at.X, at.Y);
                    Array.ForEach([(at.X + 1, at.Y), (at.X - 1, at.Y), (at.X, at.Y + 1), (at.X, at.Y - 1)], next.Enqueue);
                }
            }
        }

        private static void Reach(int x, int y)
        {
            if (Main.tile[x, y] is not { HasTile: true } tile)
                return;
            tile.IsActuated ^= tile.HasActuator;
            NetMessage.SendTileSquare(-1, x, y, 1, 1);
            TileLoader.Find(tile.TileType)?.HitWire(x, y);
        }
    }

    public readonly partial struct Tile
    {
        public bool RedWire { get => Has(0); set => Set(0, value); }
        public bool BlueWire { get => Has(1); set => Set(1, value); }
        public bool GreenWire { get => Has(2); set => Set(2, value); }
        public bool YellowWire { get => Has(3); set => Set(3, value); }
        public bool HasActuator { get => Has(4); set => Set(4, value); }
        public bool IsActuated { get => Has(5); set => Set(5, value); }

        internal ref byte Wires => ref Main.tile.states[index].wires;

        internal bool Has(int bit) => (Wires >> bit & 1) == 1;

        private void Set(int bit, bool on) => Wires = (byte)(on ? Wires | 1 << bit : Wires & ~(1 << bit));
    }
}

namespace Terraria.ModLoader
{
    public abstract class ModProjectile : ModType<Projectile, ModProjectile>
    {
        public Projectile Projectile => Entity;
        public int Type => ProjectileID.Search.TryGetId(FullName, out int id) ? id : 0;
        public virtual string Texture => $"{GetType().Namespace}.{Name}".Replace('.', '/');

        public virtual void SendExtraAI(System.IO.BinaryWriter writer) { }
        public virtual void ReceiveExtraAI(System.IO.BinaryReader reader) { }
        public virtual void SetDefaults() { }
        public virtual void AI() { }
    }
}

namespace Terraria.DataStructures
{
    public class EntitySource_ItemUse(Player player, Item item, string context = null) : EntitySource_Parent(player, context)
    {
        public Item Item { get; } = item;
    }
}
