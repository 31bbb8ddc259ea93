using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace Overgrowth;

/// <summary>Each field switches on one bug in making worlds, leaving them, unloading or texts. docs/cookbook.md finds some.</summary>
public class Bugs : ModConfig
{
    public bool OffTheEdge, NeverEnds, EatsTheDungeon, KeepsProgress, LostLine, UnloadThrows, StaysInMemory, ClientOnlyLine;

    public static Bugs On => ModContent.GetInstance<Bugs>();

    public override ConfigScope Mode => ConfigScope.ServerSide;
}
