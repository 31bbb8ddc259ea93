using System.Threading;
using Terraria;
using Terraria.ModLoader;
using Terraria.Utilities;

namespace Overgrowth;

public class Bramble : ModTile;

/// <summary>Each new world gets a hedge at a place that its seed picks, and a thicket under the dungeon's entrance.</summary>
public class Generation : ModSystem
{
    private const int HedgeReach = 1200, ThicketSize = 120;

    public override void PostWorldGen()
    {
        int middle = new UnifiedRandom(Main.ActiveWorldFileData.Seed).Next(Main.maxTilesX / 2);
        while (Bugs.On.NeverEnds && middle < HedgeReach)
            Thread.Sleep(10);
        for (int x = middle - HedgeReach; x < middle + HedgeReach; x++)
            if (Bugs.On.OffTheEdge || WorldGen.InWorld(x, 60))
                Grow(x, 60);
        for (int x = Main.dungeonX - ThicketSize / 2; x < Main.dungeonX + ThicketSize / 2; x++)
            for (int y = Main.dungeonY; y < Main.dungeonY + ThicketSize; y++)
                if (Bugs.On.EatsTheDungeon || !Main.wallDungeon[Main.tile[x, y].WallType])
                    Grow(x, y);
    }

    private static void Grow(int x, int y)
    {
        Tile tile = Main.tile[x, y];
        (tile.HasTile, tile.TileType) = (true, (ushort)ModContent.TileType<Bramble>());
    }
}
