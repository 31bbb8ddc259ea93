// Walls and layers, and making and loading a world in a running game.
using System.Linq;
using System.Threading.Tasks;
using ReLogic.Reflection;
using StandIn;

namespace Terraria
{
    public partial class Main
    {
        public static bool[] wallDungeon = Enumerable.Range(0, 347).Select(id => id is (>= 7 and <= 9) or (>= 94 and <= 99)).ToArray();
        public static int dungeonX = 770, dungeonY = 250;
        public static double worldSurface = 280, rockLayer = 300;
        public static string autoGenFileLocation;

        public static int UnderworldLayer => maxTilesY - 200;

        public static void QueueMainThreadAction(System.Action action) => Frames.OnMainThread.Enqueue(action);
    }

    public partial class WorldGen
    {
        public static bool generatingWorld, loadFailed, loadSuccess;

        public static void do_worldGenCallBack(object threadContext)
        {
            Saves.CreateWorld(Main.ActiveWorldFileData);
            generatingWorld = false;
        }

        public static Task serverLoadWorld() => Task.Run(() => loadFailed = !(loadSuccess = Saves.TryLoadWorld(Main.worldPathName)));
    }
}

namespace Terraria.GameContent.UI.States
{
    public class UIWorldCreation
    {
        /// <summary>No seed is special here.</summary>
        public static void ProcessSpecialWorldSeeds(string processedSeed) { }
    }
}

namespace Terraria.ID
{
    public class WallID
    {
        public const ushort Wood = 4;
        public const ushort BlueDungeonUnsafe = 7;
        public static readonly ushort Count = 347;
        public static readonly IdDictionary Search = new("wall");
    }
}

namespace Terraria.ModLoader
{
    public static class WallLoader
    {
        public static int WallCount => ID.WallID.Count;
    }
}
