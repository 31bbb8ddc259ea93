// What the game leaves to chance. Only the generators do anything here.
using System;
using StandIn;

namespace Terraria
{
    public partial class Main
    {
        public static int windCounter, extremeWindCounter;
        public static GameContent.Ambience.AmbienceServer AmbienceServer;

        public static Utilities.UnifiedRandom rand { get; set; } = new(Random.Shared.Next());

        public static void ResetWindCounter(bool resetExtreme = false) { }
    }

    public partial class NPC
    {
        public static void setFireFlyChance() => Detours.Run(nameof(setFireFlyChance), () => { Main.rand.Next(); });
    }

    public partial class WorldGen
    {
        public static Utilities.UnifiedRandom genRand { get; } = new(0);
    }
}

namespace Terraria.Utilities
{
    public class UnifiedRandom
    {
        private Random numbers;

        public UnifiedRandom() => Detours.Run(".ctor", new Action<UnifiedRandom>(self => self.SetSeed(Environment.TickCount)), this);

        public UnifiedRandom(int Seed) => SetSeed(Seed);

        public void SetSeed(int Seed) => numbers = new(Seed);

        public virtual int Next() => numbers.Next();

        public virtual int Next(int maxValue) => numbers.Next(maxValue);

        public virtual int Next(int minValue, int maxValue) => numbers.Next(minValue, maxValue);
    }
}

namespace Terraria.GameContent.Ambience
{
    public class AmbienceServer
    {
        public void ResetSpawnTime() { }
    }
}
