using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace Glitchwood;

/// <summary>Each field switches on one bug of a kind that mods really have. docs/cookbook.md finds them.</summary>
public class Bugs : ModConfig
{
    public bool EmptyBag, RareDrop, LostEntity, DeadSlot, BossLeaves, Desync, Unobtainable, Leak, Throws;

    public static Bugs On => ModContent.GetInstance<Bugs>();

    public override ConfigScope Mode => ConfigScope.ServerSide;
}
