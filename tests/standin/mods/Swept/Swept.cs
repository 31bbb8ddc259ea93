using System;
using System.Threading;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace Swept;

/// <summary>A file in the install switches on a fault that would cost the other tests too much.</summary>
public class Switches : ModSystem
{
    public static bool IsOn(string fault) => System.IO.File.Exists(fault);

    public override void PostUpdateWorld() => _ = IsOn("tick") ? throw new InvalidOperationException("each tick") : 0;
}

public class Swept : Mod
{
    private System.IO.FileStream held;

    public override void Load() => held = Switches.IsOn("exclusive") ? new("exclusive", System.IO.FileMode.Open, System.IO.FileAccess.Write, System.IO.FileShare.None) : null;

    public override void Unload() => held?.Dispose();

    public override void HandlePacket(System.IO.BinaryReader reader, int whoAmI) => _ = Switches.IsOn("rare") ? reader.ReadByte() : reader.ReadInt32();
}

public class Traveller : ModPlayer
{
    public override void SyncPlayer(int toWho, int fromWho, bool newPlayer)
    {
        ModPacket packet = Mod.GetPacket();
        packet.Write(7);
        packet.Send(toWho, fromWho);
    }
}

public class Extras : ModConfig
{
    public override ConfigScope Mode => ConfigScope.ServerSide;

    [ReloadRequired]
    public bool Relics;
}

public class Relic : Usable
{
    private static int uses;

    public override bool IsLoadingEnabled(Mod mod) => ModContent.GetInstance<Extras>().Relics;

    // However long the button is held, the first click uses it once.
    public override void SetDefaults() => (Item.useStyle, Item.useTime, Item.useAnimation) = (ItemUseStyleID.Swing, 40, 40);

    public override bool CanUseItem(Player player) => NPC.downedMoonlord;

    public override bool? UseItem(Player player) => ++uses == 2 && Switches.IsOn("rare") ? throw new InvalidOperationException("worn out") : true;
}

[Autoload(Side = ModSide.Client)]
public class Panel : ModSystem
{
    public int Shown;
}

public abstract class Usable : ModItem
{
    public override string Texture => "Terraria/Images/Item_1";

    public override void SetDefaults() => (Item.useStyle, Item.useTime, Item.useAnimation) = (ItemUseStyleID.Swing, 6, 6);
}

public abstract class Wand : Usable
{
    public override bool? UseItem(Player player) => throw new InvalidOperationException("no spark");
}

public class AshWand : Wand;

public class BirchWand : Wand;

/// <summary>It follows the wands, whose exception is none of its own.</summary>
public class Candle : Usable
{
    public override bool? UseItem(Player player)
    {
        if (Switches.IsOn("hang"))
            Thread.Sleep(Timeout.Infinite);
        if (Switches.IsOn("crash"))
            Environment.Exit(7);
        return true;
    }
}

public class Dial : Usable
{
    public override bool? UseItem(Player player) => ++ModContent.GetInstance<Panel>().Shown > 0;
}

public class Forbidden : Usable
{
    public override bool CanUseItem(Player player) => false;
}

/// <summary>Its use is refused, and what comes after that throws.</summary>
public class Geode : Forbidden
{
    public override bool CanRightClick() => true;

    public override void RightClick(Player player) => throw new InvalidOperationException("hollow");
}

/// <summary>The game takes its exception for a refusal.</summary>
public class Hex : Usable
{
    public override bool CanUseItem(Player player) => throw new InvalidOperationException("cursed");
}

public class Oddity : Usable
{
    public override string Name => "{{1}}: \"..\\#";
}

public abstract class Creature : ModNPC
{
    public override string Texture => "Terraria/Images/NPC_1";
}

public class Moth : Creature
{
    public override void SetDefaults() => NPC.lifeMax = 100;

    public override void AI() => _ = NPC.life < 10 ? throw new InvalidOperationException("last phase") : 0;
}

public class Segment : Creature
{
    public override void AI() => NPC.active = false;
}

/// <summary>The game's own AI looks up a target that only a parent would have given it.</summary>
public class Tail : Creature
{
    public override void SetDefaults() => NPC.aiStyle = 1;

    public override void OnSpawn(Terraria.DataStructures.IEntitySource source) => NPC.target = -1;
}
