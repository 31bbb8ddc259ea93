using System;
using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.DataStructures;
using Terraria.ID;
using Terraria.ModLoader;

namespace Sample;

public class Echo : ModCommand
{
    public override string Command => "echo";
    public override string Usage => "/echo <words>";
    public override CommandType Type => CommandType.Chat | CommandType.Console;

    public override void Action(CommandCaller caller, string input, string[] args) => caller.Reply(string.Join(' ', args));
}

public class Hurt : ModCommand
{
    public override string Command => "hurt";
    public override string Usage => "/hurt <damage>";
    public override CommandType Type => CommandType.Chat;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        caller.Player.immune = false;
        caller.Player.Hurt(PlayerDeathReason.ByCustomReason("a test"), args.Length == 1 ? int.Parse(args[0]) : throw new UsageException("how much?"), 0);
    }
}

public class WhoAmI : ModCommand
{
    public override string Command => "whoami";
    public override CommandType Type => CommandType.World;

    public override void Action(CommandCaller caller, string input, string[] args) => caller.Reply($"{caller.Player.name} {caller.CommandType} {input}");
}

/// <summary>Makes things happen that no verb can.</summary>
public class Cause : ModCommand
{
    public override string Command => "sample";
    public override string Usage => "/sample ring|miscall|shoot|strike <damage>|throw <updates>|boom|rethrow|wrap|vary <times>";
    public override CommandType Type => CommandType.Chat | CommandType.Console;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        switch (args)
        {
            case ["ring"]:
                caller.Reply($"{Sample.Tell("event", Mod, "bell_rung", "times", ++Sample.Rung, "notes", new[] { 0.5f, float.NaN })}");
                break;
            case ["miscall"]:
                caller.Reply($"{Sample.Tell("event", Mod, "bell_rung", "tick", 1)}");
                break;
            case ["shoot"]:
                Projectile.NewProjectile(new EntitySource_Misc("sample"), Main.LocalPlayer.Center, Vector2.Zero, ProjectileID.WoodenArrowFriendly, 1, 0);
                break;
            case ["strike", string damage]:
                foreach (NPC npc in Main.npc.Where(each => each.active && !each.townNPC))
                    npc.SimpleStrikeNPC(int.Parse(damage), 0);
                break;
            case ["throw", string updates]:
                Faults.Planned = int.Parse(updates);
                break;
            case ["boom"]:
                throw new InvalidOperationException("boom");
            case ["rethrow" or "wrap"]:
                Swallow(() => PassOn(wrapped: args[0] == "wrap"));
                break;
            case ["vary", string times]:
                for (int i = 0; i < int.Parse(times); i++)
                    Swallow(() => throw new InvalidOperationException($"number {i}"));
                break;
            default:
                throw new UsageException(Usage);
        }
    }

    private static void PassOn(bool wrapped)
    {
        try
        {
            int.Parse("not a number");
        }
        catch (FormatException error)
        {
            if (wrapped)
                throw new InvalidOperationException("wrapped", error);
            throw;
        }
    }

    private static void Swallow(Action work)
    {
        try
        {
            work();
        }
        catch (Exception)
        {
        }
    }
}
