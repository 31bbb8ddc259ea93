// What `force`, `travel`, `item_action` and `place` with `support` ask of the game. It has no pylons, fish, quests, emotes or research.
using System;
using System.Collections.Generic;
using Terraria.DataStructures;
using Terraria.Enums;
using Terraria.ModLoader;

namespace Terraria
{
    public partial class Main
    {
        public static GameContent.TeleportPylonsSystem PylonSystem = new();

        public static void AnglerQuestSwap() { }
    }

    public partial class WorldGen
    {
        private static void UpdateWorld_OvergroundTile(int i, int j, bool checkNPCSpawns, int wallDist) => TileLoader.Find(Main.tile[i, j].TileType)?.RandomUpdate(i, j);

        private static void UpdateWorld_UndergroundTile(int i, int j, bool checkNPCSpawns, int wallDist) => UpdateWorld_OvergroundTile(i, j, checkNPCSpawns, wallDist);
    }

    public partial class Projectile
    {
        public bool bobber;

        public void FishingCheck() { }
    }

    public partial class Item
    {
        public int mana;

        public void ResetPrefix() => prefix = 0;
    }
}

namespace Terraria.ModLoader
{
    public static partial class ItemLoader
    {
        public static bool ReforgePrice(Item item, ref int reforgePrice, ref bool canApplyDiscount) => true;

        public static bool CanReforge(Item item) => item.ModItem?.CanReforge() != false;

        public static void PreReforge(Item item) { }

        public static void PostReforge(Item item) => item.ModItem?.PostReforge();

        public static Item TransferWithLimit(Item source, int limit)
        {
            Item taken = source.Clone();
            source.stack -= taken.stack = limit;
            taken.ModItem?.SplitStack(source, limit);
            return taken;
        }
    }
}

namespace Terraria.Enums
{
    [Flags]
    public enum AnchorType
    {
        SolidTile = 1,
        SolidWithTop = 2,
        Table = 4,
        SolidSide = 8,
        AlternateTile = 0x20,
        SolidBottom = 0x80,
        Platform = 0x100,
    }

    public enum LiquidPlacement
    {
        Allowed,
        NotAllowed,
        OnlyInLiquid,
        OnlyInFullLiquid,
    }
}

namespace Terraria.DataStructures
{
    public struct AnchorData(AnchorType type, int count, int start)
    {
        public AnchorType type = type;
        public int tileCount = count, checkStart = start;
    }
}

namespace Terraria.GameContent
{
    public struct TeleportPylonInfo
    {
        public Point16 PositionInTiles;
    }

    public class TeleportPylonsSystem
    {
        public IReadOnlyList<TeleportPylonInfo> Pylons => [];

        public void RequestImmediateUpdate() { }

        public void HandleTeleportRequest(TeleportPylonInfo info, int playerIndex) { }
    }
}

namespace Terraria.GameContent.UI
{
    public class WorldUIAnchor(Entity anchor);

    public class EmoteBubble
    {
        public static int NewBubbleNPC(WorldUIAnchor bubbleAnchor, int time, WorldUIAnchor other = null) => -1;
    }
}

namespace Terraria.GameContent.Creative
{
    public class CreativeUI
    {
        public enum ItemSacrificeResult
        {
            CannotSacrifice,
        }

        public static ItemSacrificeResult SacrificeItem(Item toSacrifice, out int amountWeSacrificed) => (ItemSacrificeResult)(amountWeSacrificed = 0);
    }
}
