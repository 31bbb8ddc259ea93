using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>Each change is read back: the game declines some without saying so.</summary>
internal static class TileChanges
{
    public static Reply Set(Arguments arguments)
    {
        Area asked = Area.Read(arguments, Area.MaxTiles);
        int type = Catalogue.Tiles.Read(arguments, "tile");
        Area area = asked.Clipped;
        area.RequireSupportFor(type);
        Responder.Running.Stage.Reseed();
        bool Holds((int X, int Y) at) => Main.tile[at.X, at.Y] is { HasTile: true } tile && tile.TileType == type;
        foreach ((int x, int y) in area.Tiles().Where(at => !Holds(at)))
            WorldGen.PlaceTile(x, y, type, mute: true, forced: true);
        area.Sync();
        int placed = area.Tiles().Count(Holds);
        return Reply.Ok(
            $"placed {placed} tile(s) of type {type} over {area.Size} looked at, of the {asked.Size} asked for",
            new Row { ["asked"] = asked.Size, ["placed"] = placed });
    }

    public static Reply Clear(Arguments arguments)
    {
        Area asked = Area.Read(arguments, Area.MaxTiles);
        Area area = asked.Clipped;
        static bool IsEmpty((int X, int Y) at) => !Main.tile[at.X, at.Y].HasTile;
        int emptyBefore = area.Tiles().Count(IsEmpty);
        Responder.Running.Stage.Reseed();
        // From the top, since the game won't take the ground from under a tree or a chest.
        foreach ((int x, int y) in area.Tiles().Reverse().Where(at => !IsEmpty(at)))
            WorldGen.KillTile(x, y, noItem: true);
        area.Sync();
        int empty = area.Tiles().Count(IsEmpty);
        return Reply.Ok(
            $"cleared {empty - emptyBefore} tile(s) over {area.Size} looked at, of the {asked.Size} asked for",
            new Row { ["asked"] = asked.Size, ["cleared"] = empty });
    }
}
