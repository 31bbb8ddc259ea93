using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;

namespace TmlRun;

/// <summary>This class copies every tile, tile entity, chest and sign.</summary>
internal static class TileSnapshot
{
    private const int Patch = 10;

    /// <summary>Copies the world's tiles and what is in them, and returns the action that restores them.</summary>
    public static Action Capture() => CaptureLayers([]) + CaptureEntities() + CaptureChests() + CaptureSigns() + CaptureLiquidQueue();

    /// <summary>Copies the tiles, with the data of any of these types that mods keep for each, and returns the action that restores them.</summary>
    public static Action CaptureLayers(IEnumerable<Type> modTypes)
    {
        var changed = new HashSet<(int X, int Y)>();
        Action restore = CaptureLayer<TileTypeData>(changed) + CaptureLayer<WallTypeData>(changed) + CaptureLayer<TileWallWireStateData>(changed)
            + CaptureLayer<LiquidData>(changed) + CaptureLayer<TileWallBrightnessInvisibilityData>(changed);
        MethodInfo capture = typeof(TileSnapshot).GetMethod(nameof(CaptureLayer), BindingFlags.NonPublic | BindingFlags.Static);
        foreach (Type data in modTypes.Where(type => type.IsValueType && type.IsAssignableTo(typeof(ITileData))))
            restore += (Action)capture.MakeGenericMethod(data).Invoke(null, [changed]);
        return restore + (() => SyncPatches(changed));
    }

    /// <summary>Copies one kind of the tiles' data, and returns the action that restores it and notes which patches changed.</summary>
    /// <remarks>The game stores each part of its tiles in one array, column after column.</remarks>
    private static Action CaptureLayer<T>(HashSet<(int X, int Y)> changed) where T : unmanaged, ITileData
    {
        int height = Main.tile.Height;
        Span<byte> Column(int x) => MemoryMarshal.AsBytes(Main.tile.GetData<T>().AsSpan(x * height, Main.maxTilesY));
        byte[][] kept = new byte[Main.maxTilesX][];
        for (int x = 0; x < kept.Length; x++)
            kept[x] = x > 0 && Column(x).SequenceEqual(kept[x - 1]) ? kept[x - 1] : Column(x).ToArray();
        return () =>
        {
            for (int x = 0; x < kept.Length; x++)
            {
                Span<byte> now = Column(x);
                for (int at = 0; (at += now[at..].CommonPrefixLength(kept[x].AsSpan(at))) < now.Length; at++)
                {
                    now[at] = kept[x][at];
                    changed.Add((x / Patch, at / (now.Length / Main.maxTilesY) / Patch));
                }
            }
        };
    }

    /// <summary>Sends the restored patches of tiles to the clients, and has a client draw them anew.</summary>
    private static void SyncPatches(HashSet<(int X, int Y)> changed)
    {
        foreach ((int x, int y) in changed)
        {
            Area area = new Area(x * Patch, y * Patch, Patch, Patch).Clipped;
            area.Sync();
            // Tiles get their frames when first drawn, so most were kept with none. This has them framed again.
            if (!Main.dedServ)
                Main.sectionManager.SetTilesLoaded(area.X, area.Y, area.X + area.Width - 1, area.Y + area.Height - 1);
        }
        changed.Clear();
    }

    /// <summary>Copies which tile entities exist, and returns the action that restores that.</summary>
    /// <remarks>What is inside an entity is its mod's own state, and stays.</remarks>
    private static Action CaptureEntities()
    {
        var kept = new Dictionary<Point16, TileEntity>(TileEntity.ByPosition);
        return () =>
        {
            foreach (TileEntity added in TileEntity.ByPosition.Values.Where(each => kept.GetValueOrDefault(each.Position)?.type != each.type).ToArray())
            {
                TileEntity.ByPosition.Remove(added.Position);
                TileEntity.ByID.Remove(added.ID);
                SyncEntity(added);
            }
            foreach (TileEntity lost in kept.Values.Where(each => !TileEntity.ByPosition.ContainsKey(each.Position)))
            {
                lost.ID = TileEntity.AssignNewID();
                TileEntity.ByPosition[lost.Position] = TileEntity.ByID[lost.ID] = lost;
                SyncEntity(lost);
            }
            // The game keeps a list of its pylons, and allows only one of each kind.
            Main.PylonSystem.RequestImmediateUpdate();
        };
    }

    /// <summary>Tells the clients that a tile entity was added or removed.</summary>
    private static void SyncEntity(TileEntity entity) => Stage.Sync(MessageID.TileEntitySharing, entity.ID, entity.Position.X, entity.Position.Y);

    /// <summary>Copies the signs and their texts, and returns the action that restores them.</summary>
    private static Action CaptureSigns()
    {
        Sign[] signs = [.. Main.sign];
        string[] texts = signs.Select(sign => sign?.text).ToArray();
        return () =>
        {
            signs.CopyTo(Main.sign, 0);
            foreach ((Sign sign, string text) in signs.Zip(texts).Where(each => each.First != null))
                sign.text = text;
        };
    }

    /// <summary>Copies the queue of flowing liquid, and returns the action that restores it.</summary>
    /// <remarks>The game moves only the liquid in its queue. A mark on each tile says that it is queued, so the two must agree.</remarks>
    public static Action CaptureLiquidQueue()
    {
        var queue = Main.liquid.Take(Liquid.numLiquid).Select(each => (each.x, each.y, each.kill, each.delay)).ToArray();
        var overflow = Main.liquidBuffer.Take(LiquidBuffer.numLiquidBuffer).Select(each => (each.x, each.y)).ToArray();
        return () =>
        {
            (Liquid.numLiquid, LiquidBuffer.numLiquidBuffer) = (queue.Length, overflow.Length);
            for (int i = 0; i < queue.Length; i++)
                (Main.liquid[i].x, Main.liquid[i].y, Main.liquid[i].kill, Main.liquid[i].delay) = queue[i];
            for (int i = 0; i < overflow.Length; i++)
                (Main.liquidBuffer[i].x, Main.liquidBuffer[i].y) = overflow[i];
        };
    }

    /// <summary>Copies the chests and their contents, and returns the action that restores them.</summary>
    private static Action CaptureChests()
    {
        Chest[] chests = [.. Main.chest];
        Action[] contents = chests.Where(chest => chest != null).Select(chest => PlayerSnapshot.CaptureItems(() => chest.item)).ToArray();
        return () =>
        {
            chests.CopyTo(Main.chest, 0);
            Array.ForEach(contents, restore => restore());
        };
    }
}
