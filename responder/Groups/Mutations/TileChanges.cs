using System.Linq;
using Terraria;

namespace TmlRun;

// These verbs change tiles. Each change is read back, since the game declines some without saying so.
partial class Mutations
{
    /// <summary>Fills an area with one type of tile, and counts how many then hold it.</summary>
    private static Reply HandleSettile(Arguments arguments, Area area, int tile)
    {
        Area inside = area.Clipped;
        inside.RequireSupportFor(tile);
        Responder.Running.Stage.Reseed();
        bool Holds((int X, int Y) at) => Main.tile[at.X, at.Y] is { HasTile: true } found && found.TileType == tile;
        foreach ((int x, int y) in inside.Tiles().Where(at => !Holds(at)))
            WorldGen.PlaceTile(x, y, tile, mute: true, forced: true);
        inside.Sync();
        int placed = inside.Tiles().Count(Holds);
        return Reply.Ok(
            $"placed {placed} tile(s) of type {tile} over {inside.Size} looked at, of the {area.Size} asked for",
            new Row { ["asked"] = area.Size, ["placed"] = placed });
    }

    /// <summary>Removes the tiles in an area, with no drops, and counts how many are then empty.</summary>
    private static Reply HandleCleartile(Arguments arguments, Area area)
    {
        Area inside = area.Clipped;
        static bool IsEmpty((int X, int Y) at) => !Main.tile[at.X, at.Y].HasTile;
        int emptyBefore = inside.Tiles().Count(IsEmpty);
        Responder.Running.Stage.Reseed();
        // From the top, since the game won't take the ground from under a tree or a chest.
        foreach ((int x, int y) in inside.Tiles().Reverse().Where(at => !IsEmpty(at)))
            WorldGen.KillTile(x, y, noItem: true);
        inside.Sync();
        int empty = inside.Tiles().Count(IsEmpty);
        return Reply.Ok(
            $"cleared {empty - emptyBefore} tile(s) over {inside.Size} looked at, of the {area.Size} asked for",
            new Row { ["asked"] = area.Size, ["cleared"] = empty });
    }
}
