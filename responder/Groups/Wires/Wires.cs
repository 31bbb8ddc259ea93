using Terraria;

namespace TmlRun;

/// <summary>This group has the verbs that lay wires and send a signal through them.</summary>
public sealed partial class Wires : VerbGroup
{
    /// <summary>Adds a wire or an actuator to each tile of an area, or takes all of them away.</summary>
    private static Reply HandleWire(Arguments arguments, Area area, string kind)
    {
        foreach ((int x, int y) in area.Tiles())
        {
            Tile tile = Main.tile[x, y];
            bool After(bool has, string part) => kind != "none" && (has || kind == part);
            (tile.RedWire, tile.BlueWire) = (After(tile.RedWire, "red"), After(tile.BlueWire, "blue"));
            (tile.GreenWire, tile.YellowWire) = (After(tile.GreenWire, "green"), After(tile.YellowWire, "yellow"));
            tile.HasActuator = After(tile.HasActuator, "actuator");
        }
        area.Sync();
        return Reply.Ok(new Row());
    }

    /// <summary>Sends a signal from a tile, as a switch there would. The game syncs what that changes.</summary>
    private Reply HandleTrip(Arguments arguments, (int X, int Y) at)
    {
        if (Main.tile[at.X, at.Y] is { RedWire: false, BlueWire: false, GreenWire: false, YellowWire: false })
            throw new Refusal($"there is no wire at {at.X},{at.Y}; lay one with `wire`");
        Session.Stage.Reseed();
        Wiring.TripWire(at.X, at.Y, 1, 1);
        return Reply.Ok(new Row());
    }
}
