using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Terraria;

namespace TmlRun;

/// <summary>This group has the verbs that look through the whole world. They change nothing.</summary>
public sealed partial class Searching : VerbGroup
{
    private static Area World => new(0, 0, Main.maxTilesX, Main.maxTilesY);

    /// <summary>Counts the places that match, and lists the nearest.</summary>
    private static Reply HandleSearch(Arguments arguments, string[] tile, string[] wall, string[] liquid, Area? area, (int X, int Y)? near, int limit)
    {
        if (area == null && !Session.OwnsWorld)
            throw new Refusal("a multiplayer client holds only the tiles near its player; ask the server, or give an area");
        (TileFilter filter, Area within) = (TileFilter.Of(tile, wall, liquid), area ?? World);
        return within.WhenLoaded(() =>
        {
            var matches = new Matches(near ?? (Main.spawnTileX, Main.spawnTileY), limit);
            filter.Scan(within, matches.Add, matches.From.X);
            return Reply.Ok(matches.Describe());
        });
    }

    private static int[] ToList(Area area) => [area.X, area.Y, area.Width, area.Height];

    /// <summary>This class collects what a search finds: how much of each tile, where it lies, and the nearest places.</summary>
    private sealed class Matches((int X, int Y) from, int limit)
    {
        private readonly Extent extent = new();
        private readonly int[] byType = new int[ushort.MaxValue + 1];

        /// <summary>The farthest comes out first. The priority is minus a rank that is unique, so that ties always go the same way.</summary>
        private readonly PriorityQueue<(int X, int Y), long> nearest = new();

        private long worstRank = limit == 0 ? -1 : long.MaxValue;

        public (int X, int Y) From => from;

        public IEnumerable<(int X, int Y)> Nearest => nearest.UnorderedItems.OrderByDescending(each => each.Priority).Select(each => each.Element);

        [MethodImpl(MethodImplOptions.AggressiveOptimization)]
        public void Add(int x, int y, Tile tile)
        {
            extent.Add(x, y);
            if (tile.HasTile)
                byType[tile.TileType]++;
            long rank = ((long)(x - from.X) * (x - from.X) + (long)(y - from.Y) * (y - from.Y)) << 30 | (long)x << 15 | (uint)y;
            if (rank > worstRank)
                return;
            nearest.Enqueue((x, y), -rank);
            if (nearest.Count > limit)
                nearest.Dequeue();
            if (nearest.Count == limit && nearest.TryPeek(out _, out long priority))
                worstRank = -priority;
        }

        public Row Describe() => new()
        {
            ["total"] = extent.Count,
            ["empty"] = extent.Count - byType.Sum(),
            ["bounds"] = extent.Count == 0 ? null : ToList(extent.Bounds),
            ["rows"] = Enumerable.Range(0, byType.Length).Where(id => byType[id] > 0)
                .Select(id => new Row { ["id"] = id, ["name"] = ContentKind.Tiles.NameOf(id), ["count"] = byType[id] }),
            ["nearest"] = Nearest.Select(DescribePlace),
        };

        private static Row DescribePlace((int X, int Y) at)
        {
            Tile tile = Main.tile[at.X, at.Y];
            return new Row
            {
                ["tile"] = new[] { at.X, at.Y },
                ["name"] = tile.HasTile ? ContentKind.Tiles.NameOf(tile.TileType) : "",
                ["wall"] = tile.WallType == 0 ? "" : ContentKind.Walls.NameOf(tile.WallType),
                ["liquid"] = tile.LiquidAmount == 0 ? "none" : TileFilter.LiquidNames[tile.LiquidType],
            };
        }
    }
}
