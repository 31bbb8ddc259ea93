using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

// Landmarks are found from the tiles, because a loaded world has none of the generator's variables.
partial class Searching
{
    /// <summary>The game takes water for an ocean only this near to the world's edge.</summary>
    private const int BeachWidth = 380;

    /// <summary>Reports where a landmark is, or refuses if the world has none.</summary>
    private static Reply HandleLandmark(Arguments arguments, string name)
    {
        // Each is the last row of a layer, as the game's Zone properties have it.
        (int space, int surface, int underground, int caverns) = ((int)(Main.worldSurface * 0.35f), (int)Main.worldSurface, (int)Main.rockLayer, Main.UnderworldLayer);
        int oceanDepth = (int)((Main.worldSurface + Main.rockLayer) / 2) + 41;
        // For a biome, the least size is the count of tiles at which the game puts a player in it.
        (Area Bounds, (int X, int Y) Tile)? found = name switch
        {
            "space" => Layer(0, space),
            "surface" => Layer(space + 1, surface),
            "underground" => Layer(surface + 1, underground),
            "caverns" => Layer(underground + 1, caverns),
            "underworld" => Layer(caverns + 1, Main.maxTilesY - 1),
            "dungeon" => Building(TileFilter.Of(wall: ["dungeon"])) is (Area bounds, _) ? (bounds, (Main.dungeonX, Main.dungeonY)) : null,
            "temple" => Building(TileFilter.Of(wall: ["LihzahrdBrickUnsafe"])),
            "left_ocean" => LargestPatch(TileFilter.Of(liquid: ["water"]), 1_000, new Area(0, 0, BeachWidth, oceanDepth), cell: 1),
            "right_ocean" => LargestPatch(TileFilter.Of(liquid: ["water"]), 1_000, new Area(Main.maxTilesX - BeachWidth, 0, BeachWidth, oceanDepth), cell: 1),
            "shimmer" => LargestPatch(TileFilter.Of(liquid: ["shimmer"]), 300, World),
            "jungle" => LargestPatch(TileFilter.Of(["JungleGrass"]), 140, World),
            "snow" => LargestPatch(TileFilter.Of(["SnowBlock", "IceBlock"]), 1_500, World),
            "desert" => LargestPatch(TileFilter.Of(wall: ["Sandstone", "HardenedSand"]), 1_500, World),
            "mushroom" => LargestPatch(TileFilter.Of(["MushroomGrass"]), 100, World),
            "corruption" => LargestPatch(TileFilter.Of(["Ebonstone", "CorruptGrass", "Ebonsand", "CorruptIce"]), 300, World),
            "crimson" => LargestPatch(TileFilter.Of(["Crimstone", "CrimsonGrass", "Crimsand", "FleshIce"]), 300, World),
            "hallow" => LargestPatch(TileFilter.Of(["Pearlstone", "HallowedGrass", "Pearlsand", "HallowedIce"]), 125, World),
            _ => throw new ArgumentOutOfRangeException(nameof(name)),
        };
        if (found is not (Area area, (int x, int y)))
            throw new Refusal($"the world {Words.Quote(Main.worldName)} has no {name}");
        return Reply.Ok(new Row { ["tile"] = new[] { x, y }, ["area"] = ToList(area) });
    }

    private static (Area, (int, int))? Layer(int first, int last) =>
        new Area(0, first, Main.maxTilesX, last - first + 1).Clipped is { Height: > 0 } area ? (area, (Main.maxTilesX / 2, area.Y + area.Height / 2)) : null;

    /// <summary>Finds all that matches, so that a building that a mod has cut in two is still whole.</summary>
    private static (Area, (int, int))? Building(TileFilter filter)
    {
        var whole = new Extent();
        filter.Scan(World, (x, y, _) => whole.Add(x, y));
        return whole.Count == 0 ? null : Locate(filter, whole);
    }

    /// <summary>Finds the largest patch of what matches, so that stray tiles far away don't stretch a biome.</summary>
    /// <remarks>Tiles belong to one patch if the squares of the size <paramref name="cell"/> that they are in touch.</remarks>
    private static (Area, (int, int))? LargestPatch(TileFilter filter, int least, Area within, int cell = 25)
    {
        // A border of empty cells saves checking the neighbours' indexes.
        var cells = new Extent[within.Width / cell + 3, within.Height / cell + 3];
        filter.Scan(within.Clipped, (x, y, _) => (cells[(x - within.X) / cell + 1, (y - within.Y) / cell + 1] ??= new Extent()).Add(x, y));
        var largest = new Extent();
        for (int x = 0; x < cells.GetLength(0); x++)
            for (int y = 0; y < cells.GetLength(1); y++)
                if (cells[x, y] != null && TakePatch(cells, x, y) is var patch && patch.Count > largest.Count)
                    largest = patch;
        return largest.Count < least ? null : Locate(filter, largest);
    }

    /// <summary>Empties a cell and all that are connected to it, and returns what they held.</summary>
    private static Extent TakePatch(Extent[,] cells, int startX, int startY)
    {
        var patch = new Extent();
        var pending = new Stack<(int X, int Y)>([(startX, startY)]);
        while (pending.TryPop(out (int X, int Y) at))
        {
            if (cells[at.X, at.Y] is not Extent cell)
                continue;
            patch.Add(cell);
            cells[at.X, at.Y] = null;
            for (int neighbour = 0; neighbour < 9; neighbour++)
                pending.Push((at.X + neighbour % 3 - 1, at.Y + neighbour / 3 - 1));
        }
        return patch;
    }

    /// <summary>Returns the bounds of a landmark, and the one of its tiles that is nearest to its centre.</summary>
    private static (Area, (int, int)) Locate(TileFilter filter, Extent extent)
    {
        var matches = new Matches(extent.Centre, limit: 1);
        filter.Scan(extent.Bounds, matches.Add, extent.Centre.X);
        return (extent.Bounds, matches.Nearest.First());
    }
}
