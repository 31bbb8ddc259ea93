using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.Enums;
using Terraria.ID;
using Terraria.ObjectData;

namespace TmlRun;

// This builds what a tile needs around it, for `place`.
partial class Staging
{
    private const AnchorType Blocks = AnchorType.SolidTile | AnchorType.SolidSide | AnchorType.SolidBottom;

    /// <summary>Builds the ground, ceiling, sides, wall and liquid that a tile needs at a place, unless it fits there already.</summary>
    private static void BuildSupport(int type, int x, int y, int style)
    {
        TileObjectData shape = TileObjectData.GetTileData(type, style);
        if (shape == null && TileID.Sets.Falling[type] && WorldGen.InWorld(x, y + 1) && !Main.tile[x, y + 1].HasTile)
            Lay(new Area(x, y + 1, 1, 1), TileID.Stone);
        if (shape == null || TileObject.CanPlace(x, y, type, style, FacingRight, out _))
            return;
        var body = new Area(x - shape.Origin.X, y - shape.Origin.Y, shape.Width, shape.Height);
        var around = new Area(body.X - 1, body.Y - 1, body.Width + 2, body.Height + 2);
        if (around.Clipped != around || body.Tiles().Any(at => Main.tile[at.X, at.Y].HasTile))
            return;
        void Anchor(AnchorData anchor, Area area)
        {
            int? material = (anchor.type & Blocks) != 0 ? shape.AnchorValidTiles?.FirstOrDefault() ?? TileID.Stone
                : anchor.type.HasFlag(AnchorType.AlternateTile) ? shape.AnchorAlternateTiles?.FirstOrDefault()
                : (anchor.type & (AnchorType.SolidWithTop | AnchorType.Table | AnchorType.Platform)) != 0 ? TileID.Platforms : null;
            if (material != null && anchor.tileCount > 0)
                Lay(area.Clipped, material.Value);
        }
        // A sapling grows only with more soil beside its own.
        int margin = shape.AnchorValidTiles == null ? 0 : 1;
        Anchor(shape.AnchorBottom, new Area(body.X + shape.AnchorBottom.checkStart - margin, body.Y + body.Height, shape.AnchorBottom.tileCount + 2 * margin, 1));
        Anchor(shape.AnchorTop, new Area(body.X + shape.AnchorTop.checkStart, body.Y - 1, shape.AnchorTop.tileCount, 1));
        Anchor(shape.AnchorLeft, new Area(body.X - 1, body.Y + shape.AnchorLeft.checkStart, 1, shape.AnchorLeft.tileCount));
        Anchor(shape.AnchorRight, new Area(body.X + body.Width, body.Y + shape.AnchorRight.checkStart, 1, shape.AnchorRight.tileCount));
        string liquid = shape.WaterPlacement is LiquidPlacement.OnlyInLiquid or LiquidPlacement.OnlyInFullLiquid ? "water"
            : shape.LavaPlacement is LiquidPlacement.OnlyInLiquid or LiquidPlacement.OnlyInFullLiquid ? "lava" : null;
        if (liquid != null)
            HandleLiquid(null, liquid, body);
        foreach ((int i, int j) in body.Tiles().Where(_ => shape.AnchorWall))
            Main.tile[i, j].WallType = (ushort)(shape.AnchorValidWalls?.FirstOrDefault() ?? WallID.Wood);
        body.Sync();
    }

    /// <summary>Puts a block on each tile of an area that is empty or holds a plain block. It runs no hook.</summary>
    private static void Lay(Area area, int type)
    {
        foreach (Tile tile in area.Tiles().Select(at => Main.tile[at.X, at.Y]).Where(tile => !tile.HasTile || !Main.tileFrameImportant[tile.TileType]))
        {
            Tile block = tile;
            block.ClearEverything();
            (block.HasTile, block.TileType) = (true, (ushort)type);
        }
        area.Sync();
    }
}
