using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ObjectData;

namespace TmlRun;

// These verbs clear, place and break tiles, and pour liquids.
partial class Staging
{
    private const int FacingRight = 1;

    /// <summary>These are the liquids' names, in the order of LiquidID.</summary>
    private static readonly string[] Liquids = ["water", "lava", "honey", "shimmer"];

    /// <summary>Clears a room around the spawn, and lays a stone floor under it.</summary>
    private static Reply HandleArena(Arguments arguments, int width, int height)
    {
        var room = new Area(Main.spawnTileX - width / 2, Main.spawnTileY - height, width, height);
        Area all = room with { Height = height + 1 };
        if (all.Clipped != all)
            throw new Refusal("an arena of that size would reach outside the world");
        int blocked = 0;
        LeaveNothingBehind(() => blocked = ClearAndLayFloor(all));
        all.Sync();
        return Reply.Ok(new Row { ["area"] = new[] { room.X, room.Y, width, height }, ["blocked"] = blocked });
    }

    /// <summary>Empties an area and lays stone in the spawn's row, and returns how many tiles could not be removed.</summary>
    private static int ClearAndLayFloor(Area all)
    {
        // From the top, since the game won't take the ground from under a tree or a chest.
        foreach ((int x, int y) in all.Tiles().Reverse().Where(at => Main.tile[at.X, at.Y].HasTile))
            WorldGen.KillTile(x, y, noItem: true);
        int blocked = all.Tiles().Count(at => Main.tile[at.X, at.Y].HasTile);
        foreach ((int x, int y) in all.Tiles().Where(at => !Main.tile[at.X, at.Y].HasTile))
        {
            Main.tile[x, y].ClearEverything();
            // Unforced, it leaves a hole wherever a body is.
            if (y == Main.spawnTileY)
                WorldGen.PlaceTile(x, y, TileID.Stone, mute: true, forced: true);
        }
        return blocked;
    }

    /// <summary>Runs an action that clears tiles, and then removes the items, NPCs and projectiles that it made.</summary>
    /// <remarks>Even with noItem, trees and furniture drop items, sand falls, and pots and larvae release things.</remarks>
    private static void LeaveNothingBehind(Action clear)
    {
        Stage stage = Responder.Running.Stage;
        HashSet<Entity> before = [.. Main.item.Where(each => each.active), .. Main.npc.Where(each => each.active), .. Main.projectile.Where(each => each.active)];
        stage.Reseed();
        stage.Unrecorded = true;
        try
        {
            clear();
        }
        finally
        {
            stage.Unrecorded = false;
        }
        bool IsNew(Entity entity) => entity.active && !before.Contains(entity);
        foreach (int slot in Enumerable.Range(0, Main.maxItems).Where(slot => IsNew(Main.item[slot])))
            Stage.RemoveItem(slot);
        foreach (NPC npc in Main.npc.Where(IsNew))
            Stage.Remove(npc);
        foreach (Projectile projectile in Main.projectile.Where(IsNew))
            projectile.active = false;
    }

    /// <summary>Places a block or an object as the game does for a player: the check, the tiles, the entity's hook, and PlaceInWorld.</summary>
    private static Reply HandlePlace(Arguments arguments, int tile, (int X, int Y) at, int style, bool support)
    {
        (int x, int y) = at;
        string name = ContentKind.Tiles.NameOf(tile);
        HashSet<int> before = TileEntity.ByID.Keys.ToHashSet();
        Responder.Running.Stage.Reseed();
        if (support)
            BuildSupport(tile, x, y, style);
        var covered = new Area(x, y, 1, 1);
        if (TileObjectData.GetTileData(tile, style) is TileObjectData shape)
        {
            if (!TileObject.CanPlace(x, y, tile, style, FacingRight, out TileObject placed) || !TileObject.Place(placed))
                throw new Refusal($"{name} can't go at {x},{y}: its {shape.Width}x{shape.Height} tiles are blocked, or it has nothing to stand on{OriginAdvice(shape, y)}");
            TileObjectData.CallPostPlacementPlayerHook(x, y, tile, style, FacingRight, placed.alternate, placed);
            covered = new Area(placed.xCoord, placed.yCoord, shape.Width, shape.Height);
        }
        else
        {
            RequireFree(covered, each => each.HasTile);
            covered.RequireSupportFor(tile);
            WorldGen.PlaceTile(x, y, tile, mute: true, style: style);
            if (Main.tile[x, y] is not { HasTile: true } found || found.TileType != tile)
                throw new Refusal($"the game would not put {name} at {x},{y}; a player or an NPC may be in the way, or it may need something to stand on");
        }
        TileLoader.PlaceInWorld(x, y, ItemThatPlaces(tile, style));
        covered.Sync();
        foreach (TileEntity entity in TileEntity.ByID.Values.Where(each => !before.Contains(each.ID)))
            Stage.Sync(MessageID.TileEntitySharing, entity.ID, entity.Position.X, entity.Position.Y);
        return Reply.Ok(new Row { ["area"] = new[] { covered.X, covered.Y, covered.Width, covered.Height } });
    }

    /// <summary>Returns advice on which tile of an object <c>at</c> must name.</summary>
    private static string OriginAdvice(TileObjectData shape, int y)
    {
        int rowsBelow = shape.Height - 1 - shape.Origin.Y;
        string origin = $"; `at` is its origin, which is column {shape.Origin.X + 1} of row {shape.Origin.Y + 1} from its top left";
        return rowsBelow == 0 ? origin : $"{origin}, so give y = {y - rowsBelow} for its bottom row to be at {y}";
    }

    /// <summary>Returns an item that places a tile in a style.</summary>
    /// <remarks>The loader finds the tile's hook through the item, so a tile that no item places gets a blank one.</remarks>
    private static Item ItemThatPlaces(int type, int style)
    {
        Item item = ContentSamples.ItemsByType.Values.Where(each => each.createTile == type).OrderBy(each => each.placeStyle != style).FirstOrDefault()?.Clone() ?? new Item();
        (item.createTile, item.placeStyle) = (type, style);
        return item;
    }

    /// <summary>Breaks a tile, or the object that it is part of, and reports the drops.</summary>
    private static Reply HandleBreak(Arguments arguments, (int X, int Y) at)
    {
        (int x, int y) = at;
        if (!Main.tile[x, y].HasTile)
            throw new Refusal($"there is no tile at {x},{y}");
        string name = ContentKind.Tiles.NameOf(Main.tile[x, y].TileType);
        List<Row> drops = ItemTools.DropsOf(() => WorldGen.KillTile(x, y));
        if (Main.tile[x, y].HasTile)
            throw new Refusal($"the {name} at {x},{y} did not break; it may hold items, or carry a tree or a chest");
        // The first number is the kind of change, and 0 is breaking.
        Stage.Sync(MessageID.TileManipulation, 0, x, y);
        return Reply.Ok(new Row { ["name"] = name, ["drops"] = drops });
    }

    /// <summary>Fills an area with a liquid, or drains it.</summary>
    private static Reply HandleLiquid(Arguments arguments, string kind, Area area)
    {
        bool drains = kind == "none";
        RequireFree(area, tile => !drains && tile.HasTile && Main.tileSolid[tile.TileType] && !Main.tileSolidTop[tile.TileType]);
        Responder.Running.Stage.Reseed();
        foreach ((int x, int y) in area.Tiles())
        {
            Tile tile = Main.tile[x, y];
            tile.LiquidType = drains ? 0 : Array.IndexOf(Liquids, kind);
            tile.LiquidAmount = drains ? byte.MinValue : byte.MaxValue;
            Liquid.AddWater(x, y);
        }
        area.Sync();
        return Reply.Ok(new Row());
    }

    /// <summary>Refuses the request if any tile in an area is in the way.</summary>
    private static void RequireFree(Area area, Func<Tile, bool> blocks)
    {
        foreach ((int x, int y) in area.Tiles().Where(at => blocks(Main.tile[at.X, at.Y])))
            throw new Refusal($"{x},{y} is blocked by {ContentKind.Tiles.NameOf(Main.tile[x, y].TileType)}; clear it first");
    }
}
