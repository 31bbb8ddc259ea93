using System;
using System.ComponentModel;
using Terraria;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace Sample;

/// <summary>A mod with no responder of its own, which tells the companion things through Mod.Call.</summary>
public class Sample : Mod
{
    public static int Rung;

    public static object Tell(params object[] call) => ModLoader.TryGetMod("TmlRun", out Mod companion) ? companion.Call(call) : null;

    // This mod loads before the companion, which must not lose the call.
    public override void Load() => Tell("declare", this, "bell_rung");

    public override void PostSetupContent()
    {
        Tell("diag", this, "greeting", () => (object)ModContent.GetInstance<Settings>().Greeting);
        Tell("diag", this, "bells", () => (object)Rung);
    }
}

public class Settings : ModConfig
{
    [DefaultValue("hello")]
    public string Greeting;

    public bool ThrowInUpdate;

    public override ConfigScope Mode => ConfigScope.ServerSide;
}

public class Faults : ModSystem
{
    /// <summary>How many of the coming updates throw.</summary>
    public static int Planned;

    public override void PostUpdateEverything()
    {
        if (Main.gameMenu || (Planned == 0 && !ModContent.GetInstance<Settings>().ThrowInUpdate))
            return;
        Planned = Math.Max(0, Planned - 1);
        throw new InvalidOperationException("Sample threw in an update");
    }
}

public class GlowWisp : ModNPC
{
    public override void SetDefaults() => NPC.lifeMax = 30;

    public override void OnKill() =>
        Item.NewItem(NPC.GetSource_Loot(), (int)NPC.position.X, (int)NPC.position.Y, NPC.width, NPC.height, ModContent.ItemType<WispDust>(), 2);
}

public class WispDust : ModItem
{
    public override void SetDefaults() => Item.maxStack = 99;
}
