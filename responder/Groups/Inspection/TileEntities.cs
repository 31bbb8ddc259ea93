using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using Terraria;
using Terraria.DataStructures;
using Terraria.ObjectData;

namespace TmlRun;

/// <summary>This class finds the tile entity that belongs to a tile, also one that has outlived its object.</summary>
internal static class TileEntities
{
    private static readonly ConditionalWeakTable<TileEntity, StrongBox<Area>> covered = new();

    /// <summary>Notes the area that each new tile entity's object covers.</summary>
    /// <remarks>Call it on each frame. Once an object is broken, nothing in the game says what shape it had.</remarks>
    public static void RememberShapes()
    {
        foreach (TileEntity entity in TileEntity.ByID.Values)
        {
            (int x, int y) = (entity.Position.X, entity.Position.Y);
            if (!covered.TryGetValue(entity, out _) && WorldGen.InWorld(x, y) && ShapeAt(x, y) is TileObjectData shape)
                covered.Add(entity, new StrongBox<Area>(new Area(x, y, shape.Width, shape.Height)));
        }
    }

    /// <summary>Returns the tile entity of the object at a tile, or one that a broken object left there, or null.</summary>
    /// <remarks>An object keeps its entity at its top left corner.</remarks>
    public static TileEntity At(int x, int y)
    {
        TileObjectData shape = ShapeAt(x, y);
        (int width, int height) = (shape?.Width ?? 1, shape?.Height ?? 1);
        TileEntity own = new Area(x - width + 1, y - height + 1, width, height).Clipped.Tiles()
            .Where(at => Main.tile[at.X, at.Y].TileType == Main.tile[x, y].TileType)
            .Select(at => TileEntity.ByPosition.GetValueOrDefault(new Point16(at.X, at.Y))).FirstOrDefault(entity => entity != null);
        return own ?? TileEntity.ByID.Values.FirstOrDefault(entity => IsLeftBehind(entity) && covered.TryGetValue(entity, out StrongBox<Area> area) && area.Value.Contains([x, y]));
    }

    /// <summary>Tells whether a tile entity's object is gone.</summary>
    private static bool IsLeftBehind(TileEntity entity) =>
        WorldGen.InWorld(entity.Position.X, entity.Position.Y) && ShapeAt(entity.Position.X, entity.Position.Y) == null;

    /// <summary>Returns the shape of the object at a tile, or null for air or a plain block.</summary>
    private static TileObjectData ShapeAt(int x, int y) => Main.tile[x, y].HasTile ? TileObjectData.GetTileData(Main.tile[x, y]) : null;
}
