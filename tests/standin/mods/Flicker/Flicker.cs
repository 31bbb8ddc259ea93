using System;
using System.Threading;
using Terraria;
using Terraria.Chat;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.Localization;
using Terraria.ModLoader;

namespace Flicker;

/// <summary>It counts updates, and in a chosen one does something that lasts for that update alone.</summary>
public class Flickers : ModSystem
{
    public static long Updates, Due = -1;
    public static string What;

    private static long hookedAfter, hooks;
    private static NPC bunny;
    private static Mod companion;

    public override void Load() => Main.OnTickForThirdPartySoftwareOnly += CountHook;

    public override void Unload() => Main.OnTickForThirdPartySoftwareOnly -= CountHook;

    public override void PostSetupContent()
    {
        ModLoader.TryGetMod("TmlRun", out companion);
        companion.Call("diag", Mod, "lit", () => (object)(Updates == Due));
        companion.Call("declare", Mod, "flickered");
    }

    public override void PostUpdateEverything()
    {
        Updates++;
        if (bunny != null)
            (bunny.active, bunny) = (false, null);
        if (What == "hardmode")
            Main.hardMode = Updates == Due;
        if (What == "events" && Updates <= Due)
            Push();
        if (Updates != Due)
            return;
        switch (What)
        {
            case "event":
                Push();
                break;
            case "log":
                Mod.Logger.Info("it flickered");
                break;
            case "chat":
                ChatHelper.BroadcastChatMessage(NetworkText.FromLiteral("it flickered"), default);
                break;
            case "bunny":
                bunny = Main.npc[NPC.NewNPC(new EntitySource_Misc("flicker"), Main.spawnTileX * 16, Main.spawnTileY * 16, NPCID.Bunny)];
                break;
            case "trip":
                // The game's own AI then throws, with none of this mod's code on the stack.
                NPC lost = Main.npc[NPC.NewNPC(new EntitySource_Misc("flicker"), Main.spawnTileX * 16, Main.spawnTileY * 16, NPCID.BlueSlime)];
                (lost.aiStyle, lost.target) = (1, 9999);
                break;
            case "throw":
                throw new InvalidOperationException("it flickered");
            case "hang":
                Thread.Sleep(Timeout.Infinite);
                break;
        }
    }

    /// <summary>Says how many updates there were, and how many of them the server's frame hook did not follow.</summary>
    public static string Counts => $"{Updates} {Updates - hooks}";

    private static void CountHook()
    {
        if (hookedAfter != Updates)
            (hookedAfter, hooks) = (Updates, hooks + 1);
    }

    private void Push() => companion.Call("event", Mod, "flickered");
}

public class Flick : ModCommand
{
    public override string Command => "flick";
    public override string Usage => "/flick [<what> <in so many updates>]";
    public override CommandType Type => CommandType.Chat | CommandType.Console;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        if (args.Length == 2)
            (Flickers.What, Flickers.Due) = (args[0], Flickers.Updates + int.Parse(args[1]));
        caller.Reply(Flickers.Counts);
    }
}
