// State of every kind, for `state`, `set_state`, `call` and `content`.
using System;
using System.Collections.Generic;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace Ledger
{
    public class Ledger : Mod
    {
        public override object Call(params object[] args) => args[0] switch
        {
            "types" => args.Skip(1).Select(each => each?.GetType().Name).ToList(),
            "add" => Books.Kills += (int)args[1],
            "tally" => new Tally { Count = 2 },
            "GetApiKey" => Vault.ApiKey,
            "nothing" => null,
            _ => new ArgumentException("no such call"),
        };
    }

    public enum Phase { Idle, Angry, Furious = Angry, Done }

    [Flags]
    public enum Marks { None = 0, Fire = 1, FireBall = 2, Both = 3 }

    public struct Tally
    {
        public int Count;
        public Vector2 At;
    }

    public class Link
    {
        public int Value = 1;
        public Link Next;
    }

    public abstract class Shelf : ModSystem
    {
        private int inherited = 7;

        protected int Inherited => inherited;
    }

    public class Books : Shelf
    {
        public const int Limit = 9;
        public static int Kills, GetterRuns;
        public readonly int Fixed = 4;
        public readonly List<Link> Links = [new()];
        public Phase Phase = Phase.Angry;
        public Marks Marks = Marks.FireBall;
        public Vector2 Spot = new(1.5f, 0.1f);
        public Tally Tally;
        public float NotANumber = float.NaN;
        public long Big = long.MaxValue - 1;
        public ulong Bigger = ulong.MaxValue;
        public byte Small;
        public int? Maybe;
        public string Title = "old";
        public bool EachTick;
        public int Timer;
        public Link Ring = new();
        public int[] Medium = Enumerable.Range(0, 2_000).ToArray(), Huge = new int[1_000_000];
        public int[,] Grid = { { 1, 2 }, { 3, 4 } };
        public Dictionary<int, string> ById = new() { [3] = "three" };
        public Dictionary<string, int> Many = Enumerable.Range(0, 60_000).ToDictionary(each => $"k{each}");
        public HashSet<string> Seen = ["a"];
        public IEnumerable<int> Lazy = Enumerable.Range(0, 3).Select(_ => ++GetterRuns);
        public bool[] GamesArray;
        public NPC GamesNpc;
        public object GamesObject;
        public Imp Prototype;
        private int clamped;

        public int Auto { get; private set; } = 5;
        public int Computed => 40 + ++GetterRuns;
        public int Clamped { get => clamped; set => clamped = Math.Min(value, 10); }

        public override void OnWorldLoad()
        {
            Ring.Next = Ring;
            (GamesArray, GamesNpc, GamesObject, Prototype) = (Main.debuff, new NPC(), Main.ItemDropsDB, ModContent.GetInstance<Imp>());
        }

        public override void PostUpdateEverything() => (EachTick, Timer) = (false, Math.Max(0, Timer - 1));

        public static class Inner
        {
            public static int Depth;
        }
    }

    public class Stock : ModSystem
    {
        public static readonly List<int> Ids = [1, 2];
        public static readonly Dictionary<string, List<int>> ByName = new() { ["a"] = [1] };
        public static readonly bool[] GamesArray = Main.debuff;
        public readonly int[] Counts = new int[2];
        public int Tokens = 1250;

        public HashSet<string> Names { get; } = ["a"];
    }

    public static class Late
    {
        public static int Value;

        static Late() => Value = Books.Kills += 100;
    }

    public class Vault : ModSystem
    {
        public static string ApiKey;
        public string Password = "hunter-" + "two-42", Owner = "Ann";
        public List<string> Tokens = ["first-" + "hidden-1"];
        public Dictionary<string, string> Credentials = new() { ["discord"] = "second-" + "hidden-2" };
        public Dictionary<string, int> SessionTokens = new() { ["x9y8z7-" + "hidden-5"] = 1 };

        public string AuthToken => "third-" + "hidden-3";

        public override void Load() => ApiKey = "fourth-" + "hidden-4";
    }

    public class Purse : ModPlayer
    {
        public int Coins = 10;
    }

    public class Imp : ModNPC
    {
        public static int Made;
        public int Rage = 1;

        public override void SetDefaults() => (NPC.lifeMax, NPC.boss) = (50, false);
    }

    public class Charm : ModItem
    {
        public int Charges = 3;

        public override void SetDefaults() => Item.accessory = true;
    }

    public class Options : ModConfig
    {
        public static int Changes;
        public int Volume;

        [ReloadRequired]
        public Link AtLoad = new();

        public override ConfigScope Mode => ConfigScope.ServerSide;

        public override void OnChanged() => Changes++;
    }

    [Autoload(Side = ModSide.Client)]
    public class Panel : ModSystem
    {
        public bool IsOpen = true;
    }
}

namespace Ledger.North
{
    public static class Twin
    {
        public static int Side;
    }
}

namespace Ledger.South
{
    public static class Twin
    {
        public static string Side;
    }
}
