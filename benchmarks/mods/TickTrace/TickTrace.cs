using System.Collections.Generic;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TickTrace;

public class TickTrace : Mod
{
}

/// <summary>This system describes the scene after each update. It draws no random number, and changes nothing.</summary>
public class Tracer : ModSystem
{
    public static readonly List<string> Lines = new();

    public override void PostUpdateEverything()
    {
        var players = Main.player.Where(each => each.active).Select(each => $"player {each.position} {each.velocity} {each.statLife} {each.statMana} {each.itemAnimation}");
        var npcs = Main.npc.Where(each => each.active).Select(each => $"npc {each.whoAmI} {each.type} {each.position} {each.velocity} {each.life} {string.Join(' ', each.ai)}");
        var projectiles = Main.projectile.Where(each => each.active).Select(each => $"projectile {each.whoAmI} {each.type} {each.position} {each.damage}");
        var items = Main.item.Where(each => each.active).Select(each => $"item {each.type} {each.stack} {each.prefix} {each.position}");
        string sky = $"sky {Main.dayTime} {Main.time} {Main.moonPhase} {Main.windSpeedCurrent} {Main.numCloudsTemp} {Main.cloudBGActive} {Main.maxRaining}";
        Lines.Add(string.Join("; ", [$"TICK {Main.GameUpdateCount}", sky, .. players, .. npcs, .. projectiles, .. items]));
    }
}

public class TraceCommand : ModCommand
{
    public override string Command => "trace";
    public override CommandType Type => CommandType.World;

    public override void Action(CommandCaller caller, string input, string[] args) => Mod.Logger.Info($"The trace:\n{string.Join('\n', Tracer.Lines)}");
}
