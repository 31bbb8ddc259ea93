using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace Covered;

public class Phases : ModSystem
{
    public int Generated { get; set; }

    public override void PreWorldGen() => Generated++;

    public override void Unload() => Helpers.Shared();

    public override void PostUpdateEverything()
    {
        if (!Main.dedServ)
            Helpers.BehindDedServ();
        if (Main.netMode == NetmodeID.Server)
            return;
        Helpers.AfterReturn();
    }

    public override void PostUpdateInput()
    {
        Helpers.FromClientsHook();
        Helpers.Shared();
    }
}

[Autoload(Side = ModSide.Client)]
public class Panel : ModSystem
{
    public override void Load() => Helpers.Shared();
}

public class Count : ModCommand
{
    public override string Command => "count";
    public override CommandType Type => CommandType.Console;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        if (args is ["throw"])
            throw new InvalidOperationException("as asked");
        if (args is ["crash"])
            Helpers.Crash();
        if (args is ["never"] || Main.netMode != NetmodeID.Server)
            Helpers.EitherWay();
        caller.Reply($"{Helpers.Numbers().Sum(number => number * 2)}");
    }
}

public static class Helpers
{
    public static IEnumerable<int> Numbers()
    {
        yield return 21;
    }

    public static void Crash() => Environment.FailFast("as asked");
    public static void Shared() { }
    public static void BehindDedServ() { }
    public static void AfterReturn() { }
    public static void FromClientsHook() { }
    public static void EitherWay() { }
    public static void Uncalled() { }
}
