// What a world keeps beside its tiles: signs, the queue of moving liquid, and town NPCs' rooms.
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;

namespace Microsoft.Xna.Framework
{
    public struct Point(int x, int y)
    {
        public int X = x;
        public int Y = y;
    }
}

namespace Terraria
{
    public partial class Main
    {
        public static Sign[] sign = new Sign[1000];
        public static Liquid[] liquid = Enumerable.Range(0, 25_000).Select(_ => new Liquid()).ToArray();
        public static LiquidBuffer[] liquidBuffer = [];
        public static bool[] tileCut = Enumerable.Range(0, 1_000).Select(id => id == StandIn.Vanilla.Herb).ToArray(), tileFrameImportant = new bool[1_000];
    }

    public partial class WorldGen
    {
        public static GameContent.TownRoomManager TownManager = new();
    }

    public class Sign
    {
        public int x, y;
        public string text;
    }

    /// <summary>Liquids are queued as in the game, but don't flow, so the queue never drains.</summary>
    public class Liquid
    {
        public static int numLiquid;
        public int x, y, kill, delay;

        public static void AddWater(int x, int y)
        {
            if (numLiquid == Main.liquid.Length)
                return;
            (Main.liquid[numLiquid].x, Main.liquid[numLiquid].y) = (x, y);
            numLiquid++;
        }
    }

    public class LiquidBuffer
    {
        public static int numLiquidBuffer;
        public int x, y;
    }
}

namespace Terraria.GameContent
{
    public class TownRoomManager
    {
        private readonly Dictionary<int, Point> rooms = new();

        public bool HasRoom(int npcID, out Point roomPosition) => rooms.TryGetValue(npcID, out roomPosition);

        public void SetRoom(int npcID, int x, int y) => rooms[npcID] = new Point(x, y);

        public void Clear() => rooms.Clear();
    }
}
