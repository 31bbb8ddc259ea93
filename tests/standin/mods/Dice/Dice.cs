// A mod that rolls at each moment that a seed must cover. It also builds on the real game.
using Terraria;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;
using Terraria.Utilities;

namespace Dice;

public class Options : ModConfig
{
    public bool RollsAtStart;

    public override ConfigScope Mode => ConfigScope.ServerSide;
}

public class Rolls : ModSystem
{
    public static int Loading, Enter, First, Update;

    public static int RollAtStart() => ModContent.GetInstance<Options>().RollsAtStart ? Main.rand.Next() : 0;

    public override void OnWorldLoad() => Loading = RollAtStart();

    public override void PostUpdateWorld()
    {
        Update = Main.rand.Next();
        First = First == 0 ? Update : First;
    }
}

public class Entering : ModPlayer
{
    public override void OnEnterWorld() => Rolls.Enter = Rolls.RollAtStart();
}

public class Roll : ModCommand
{
    public override string Command => "dice";
    public override CommandType Type => CommandType.Console | CommandType.Chat;

    public override void Action(CommandCaller caller, string input, string[] args) => caller.Reply(
        $"load={Rolls.Loading} enter={Rolls.Enter} first={Rolls.First} update={Rolls.Update} "
        + $"act={Main.rand.Next()} tiles={WorldGen.genRand.Next()} own={new UnifiedRandom().Next()}");
}
