using System;
using System.Linq;
using System.Reflection;
using Mono.Cecil;
using Mono.Cecil.Cil;
using MonoMod.Cil;
using MonoMod.Utils;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// This class calls the mods' OnEnterWorld for the bot. No real server calls that hook, so a mod may skip there
/// the set-up that its own player's other hooks need.
/// </summary>
[System.Diagnostics.StackTraceHidden]
internal static class EnteringWorld
{
    public static void CallHooks(Player player)
    {
        using OwnPlayer.Scope scope = OwnPlayer.AsLocal();
        foreach (ModPlayer hooks in ModContent.GetContent<ModPlayer>().Select(player.GetModPlayer))
        {
            try
            {
                if (!TryAsSingleplayer(hooks))
                    hooks.OnEnterWorld();
            }
            catch (Exception)
            {
                // The game has logged it. The bot still joins, for a run that accepts it.
            }
        }
    }

    /// <summary>Runs a hook that begins by testing the side as singleplayer would, and returns whether it ran to its end.</summary>
    /// <remarks>What it throws is only a caveat, since the test may be there to keep a server from the interface.</remarks>
    private static bool TryAsSingleplayer(ModPlayer hooks)
    {
        MethodInfo hook = hooks.GetType().GetMethod(nameof(ModPlayer.OnEnterWorld), []);
        if (hook?.DeclaringType.Assembly == typeof(Main).Assembly)
            return false;
        (bool testsMode, bool testsServer) = (false, false);
        Quiet.Catch(() =>
        {
            using var method = new DynamicMethodDefinition(hook);
            // Whatever comes before the test would be done twice if the hook has to run again.
            Instruction[] start = method.Definition.Body.Instructions.TakeWhile(step => !HasEffect(step)).ToArray();
            testsMode = start.Any(step => step.MatchLdsfld<Main>(nameof(Main.netMode)));
            testsServer = start.Any(step => step.MatchLdsfld<Main>(nameof(Main.dedServ)));
        }, _ => true);
        if (!testsMode && !testsServer)
            return false;
        (Main.netMode, Main.dedServ) = (testsMode ? NetmodeID.SinglePlayer : NetmodeID.Server, !testsServer);
        Exception error = Quiet.Catch(hooks.OnEnterWorld, _ => true);
        (Main.netMode, Main.dedServ) = (NetmodeID.Server, true);
        if (error != null)
        {
            Responder.Running.Caveats.Add($"{hook.DeclaringType.FullName}.{hook.Name} threw {error.GetType().Name} where it skips a server, "
                + $"which may need a client or be a bug: {Words.Cut(Words.OneLine(error.Message), 200)}");
        }
        return error == null;
    }

    private static bool HasEffect(Instruction step) => step.OpCode.Code is Code.Stfld or Code.Stsfld
        || (step.Operand is MethodReference call && !call.Name.StartsWith("get_", StringComparison.Ordinal));
}
