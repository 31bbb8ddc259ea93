// The clock, and what the world does by itself. What the game leaves to chance is certain here.
using System;
using System.Globalization;
using System.Runtime.CompilerServices;
using Microsoft.Xna.Framework;
using StandIn;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace Terraria
{
    public partial class Main
    {
        public static bool xMas, halloween, forceXMasForToday, forceHalloweenForToday, pumpkinMoon, snowMoon, slimeRain;
        public static double slimeRainTime, desiredWorldEventsUpdateRate = 1;
        public static int checkForSpawns, worldEventUpdates = 1;

        private const int RainStartsAt = 60;

        private static bool hasReadDate;

        private delegate void Turn(ref bool stopEvents);

        private static DateTime Today => Launch.Value("-standindate") is string date ? DateTime.Parse(date, CultureInfo.InvariantCulture) : DateTime.Now;

        public static void checkXMas() => Detours.Run(nameof(checkXMas), () => { xMas = Today is { Month: 12, Day: >= 15 }; });

        public static void checkHalloween() =>
            Detours.Run(nameof(checkHalloween), () => { halloween = Today is { Month: 10, Day: >= 10 } or { Month: 11, Day: 1 }; });

        public static void UpdateTime_StartDay(ref bool stopEvents) => Detours.Run(nameof(UpdateTime_StartDay), new Turn(StartDay), stopEvents);

        public static void UpdateTime_StartNight(ref bool stopEvents) => Detours.Run(nameof(UpdateTime_StartNight), new Turn(StartNight), stopEvents);

        private static void UpdateTime() => Detours.Run(nameof(UpdateTime), AdvanceClock);

        private static void AdvanceClock()
        {
            if (!hasReadDate)
                ReadDate();
            if (netMode != NetmodeID.MultiplayerClient && !raining && !dayTime && (int)time == RainStartsAt && desiredWorldEventsUpdateRate != 0)
                StartRain();
            (double rate, double unused, desiredWorldEventsUpdateRate) = (1, 1, 1);
            foreach (ModSystem system in Loaded.Systems)
                system.ModifyTimeRate(ref rate, ref unused, ref desiredWorldEventsUpdateRate);
            bloodMoon &= !dayTime;
            bool stopEvents = false;
            time += rate;
            if (dayTime && time > dayLength)
                UpdateTime_StartNight(ref stopEvents);
            else if (!dayTime && time > nightLength)
                UpdateTime_StartDay(ref stopEvents);
        }

        private static void StartDay(ref bool stopEvents)
        {
            (dayTime, time) = (true, 0);
            ReadDate();
        }

        private static void StartNight(ref bool stopEvents) =>
            (dayTime, time, bloodMoon) = (false, 0, !stopEvents && netMode != NetmodeID.MultiplayerClient);

        private static void ReadDate()
        {
            hasReadDate = true;
            checkXMas();
            checkHalloween();
        }
    }

    public partial class WorldGen
    {
        public static bool spawnMeteor;

        private const int FallingStarSpawner = 720;

        public static void UpdateWorld()
        {
            Loaded.Systems.ForEach(system => system.PreUpdateWorld());
            if (!Main.dayTime && Star.starfallBoost > 0 && Main.GameUpdateCount % 60 == 0)
                Projectile.NewProjectile(new EntitySource_Misc("star"), Vector2.Zero, Vector2.Zero, FallingStarSpawner, 0, 0);
            UpdateWorld_OvergroundTile(Main.spawnTileX, Main.spawnTileY - 1);
            Loaded.Systems.ForEach(system => system.PostUpdateWorld());
        }

        /// <summary>A herb withers at night. The method must show in stack traces, as the game's long one does.</summary>
        [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
        private static void UpdateWorld_OvergroundTile(int i, int j)
        {
            if (!Main.dayTime && Main.tile[i, j] is { HasTile: true, TileType: Vanilla.Herb })
                KillTile(i, j);
        }
    }

    public class Star
    {
        public static float starfallBoost = 1;
    }
}

namespace Terraria.GameContent.Events
{
    public class CultistRitual
    {
        public static double recheck;
    }
}
