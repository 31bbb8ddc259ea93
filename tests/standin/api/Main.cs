using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria.GameContent.UI.Chat;
using Terraria.IO;

namespace Terraria;

public static class Program
{
    public static Dictionary<string, string> LaunchParameters = new();
    public static string SavePath;
}

public partial class Main : Game
{
    public const int maxPlayers = 255;
    public const double dayLength = 54000.0;
    public const double nightLength = 32400.0;
    public static readonly int maxNPCs = 200;
    public static readonly int maxItems = 400;
    public static readonly int maxProjectiles = 1000;

    public static Main instance = new();
    public static GraphicsDeviceManager graphics;
    public static IChatMonitor chatMonitor = new RemadeChatMonitor();
    public static WorldSections sectionManager = new();
    public static PlayerFileData ActivePlayerFileData;
    public static WorldFileData ActiveWorldFileData;
    public static string PlayerPath = Path.Combine(SavePath, "Players");
    public static string WorldPath = Path.Combine(SavePath, "Worlds");
    public static bool dedServ, gamePaused, hasFocus, autoPause, raining;
    public static bool gameMenu = true, autoSave = true, dayTime = true;
    public static int netMode, myPlayer, maxTilesX, maxTilesY, spawnTileX, spawnTileY;
    public static double time = 13500, rainTime;
    public static float maxRaining, cloudAlpha;
    public static string worldName = "";
    public static Tilemap tile;
    public static NPC[] npc = Slots<NPC>(maxNPCs);
    public static Item[] item = Slots<Item>(maxItems);
    public static Projectile[] projectile = Slots<Projectile>(maxProjectiles);
    public static Player[] player = Slots<Player>(maxPlayers);

    public static bool hardMode, bloodMoon, eclipse, playerInventory, mapFullscreen, clothesWindow, mouseLeft, mouseRight, mouseLeftRelease, mouseRightRelease;
    public static int moonPhase, invasionType, menuMode, mouseX, mouseY, screenWidth, screenHeight;
    public static Vector2 screenPosition;
    public static Graphics.SpriteViewMatrix GameViewMatrix = new();
    public static Item mouseItem = new();
    public static Chest[] chest = new Chest[8000];
    public static Recipe[] recipe = new Recipe[3000];
    public static GameContent.ItemDropRules.ItemDropDatabase ItemDropsDB = new();
    public static bool[] debuff = StandIn.Vanilla.Debuffs(), tileSolid = StandIn.Vanilla.SolidTiles(), tileSolidTop = new bool[tileSolid.Length];

    public static bool[] projHook = new bool[short.MaxValue];

    private static Stopwatch saveTime = new();

    public static event Action OnTickForThirdPartySoftwareOnly;
    public static event Action<GameTime> OnPostDraw;

    public static string SavePath => Program.SavePath;
    public static string worldPathName => ActiveWorldFileData.Path;
    public static Player LocalPlayer => player[myPlayer];
    public static Vector2 MouseWorld => new(screenPosition.X + mouseX, screenPosition.Y + mouseY);
    public static float UIScale => StandIn.Window.Scale;
    public static int GameMode { get; set; }
    public static DataStructures.GameModeData GameModeInfo => new() { IsJourneyMode = GameMode == 3 };
    public static uint GameUpdateCount { get; internal set; }

    public static void NewText(string newText, byte R = byte.MaxValue, byte G = byte.MaxValue, byte B = byte.MaxValue) =>
        chatMonitor.NewText(newText, R, G, B);

    public static void StartRain() => (raining, rainTime, maxRaining) = (true, 28800, 0.2f);

    public static void StopRain() => (raining, rainTime, maxRaining) = (false, 0, 0);

    /// <summary>As in the game, only singleplayer heeds the setting, and the wait is in real time.</summary>
    internal static void AutoSave()
    {
        if (gameMenu || (netMode == ID.NetmodeID.SinglePlayer && !autoSave))
            return;
        bool joined = netMode == ID.NetmodeID.MultiplayerClient;
        saveTime.Start();
        if (saveTime.ElapsedMilliseconds <= int.Parse(StandIn.Launch.Value("-standinautosave") ?? (joined ? "300000" : "600000")))
            return;
        saveTime.Reset();
        if (!dedServ)
            Player.SavePlayer(ActivePlayerFileData);
        if (!joined)
            WorldFile.SaveWorld();
    }

    internal static void RaiseTick() => OnTickForThirdPartySoftwareOnly?.Invoke();

    internal static void RaisePostDraw(GameTime gameTime) => OnPostDraw?.Invoke(gameTime);

    internal static T[] Slots<T>(int count) where T : Entity, new() =>
        Enumerable.Range(0, count + 1).Select(slot => new T { whoAmI = slot }).ToArray();
}
