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

/// <summary>This command logs the trace, and a checksum of the world's tiles.</summary>
public class TraceCommand : ModCommand
{
    public override string Command => "trace";
    public override CommandType Type => CommandType.World;

    public override void Action(CommandCaller caller, string input, string[] args)
    {
        long tiles = 0;
        for (int x = 0; x < Main.maxTilesX; x++)
            for (int y = 0; y < Main.maxTilesY; y++)
                tiles = tiles * 31 + (Main.tile[x, y].HasTile ? Main.tile[x, y].TileType + 1 : 0) + Main.tile[x, y].LiquidAmount * 1000;
        Mod.Logger.Info($"The trace:\n{string.Join('\n', Tracer.Lines)}\nTICK last; tiles {tiles}");
    }
}
