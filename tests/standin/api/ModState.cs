// What `content` and `state` ask of entities. No global has an instance for each entity.
using Terraria.ModLoader;

namespace Terraria
{
    public partial class NPC
    {
        public bool TryGetGlobalNPC<T>(T baseInstance, out T result) where T : GlobalNPC => (result = baseInstance) != null;
    }

    public partial class Item
    {
        public int ammo, useAmmo, buffType, createWall = -1;

        public bool TryGetGlobalItem<T>(T baseInstance, out T result) where T : GlobalItem => (result = baseInstance) != null;
    }

    public partial class Projectile
    {
        public bool TryGetGlobalProjectile<T>(T baseInstance, out T result) where T : GlobalProjectile => (result = baseInstance) != null;
    }
}
