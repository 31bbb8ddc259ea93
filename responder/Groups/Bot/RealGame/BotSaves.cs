using System;
using System.IO;
using System.Runtime.CompilerServices;
using Terraria;
using Terraria.IO;
using static TmlRun.GameCode;

namespace TmlRun;

/// <summary>These detours keep a bot's server from damaging the character or the world when it saves them.</summary>
internal static class BotSaves
{
    /// <summary>This has the name of the mod's hair dye that each character was loaded with, or empty text.</summary>
    private static readonly ConditionalWeakTable<Player, string> modHairDyes = new();

    /// <summary>This is set while the world is being loaded again, and stays set if that fails.</summary>
    public static bool WorldIsIncomplete { get; set; }

    public static void Install(Bot bot)
    {
        bot.Patch("save", () => Detour(typeof(WorldFile), "SaveWorld", SaveWorld, typeof(bool)));
        // A server loads no hair dyes, so the game would throw on saving any. These carry the dye through unchanged.
        bot.Patch("save", () =>
        {
            Type playerIO = typeof(Main).Assembly.GetType("Terraria.ModLoader.IO.PlayerIO", throwOnError: true);
            Detour(playerIO, "LoadHairDye", LoadHairDye);
            Detour(playerIO, "SaveHairDye", SaveHairDye);
            Detour(playerIO, "WriteByteVanillaHairDye", WriteVanillaHairDye);
        });
    }

    /// <summary>Saves the world, unless that would replace a whole one by a part.</summary>
    private static void SaveWorld(Action<bool, bool> original, bool toCloud, bool resetTime)
    {
        if (WorldIsIncomplete)
            Responder.Running.Mod.Logger.Warn("The world was not saved, because it is only partly loaded. Its file is as reenter saved it");
        else
            original(toCloud, resetTime);
    }

    private static void LoadHairDye(Action<Player, string> original, Player player, string name) => modHairDyes.AddOrUpdate(player, name);

    private static string SaveHairDye(Func<int, string> original, int dye) =>
        OwnPlayer.BotIsLocal && modHairDyes.TryGetValue(OwnPlayer.Current, out string name) ? name : "";

    private static void WriteVanillaHairDye(Action<int, BinaryWriter> original, int dye, BinaryWriter writer) => writer.Write((byte)dye);
}
