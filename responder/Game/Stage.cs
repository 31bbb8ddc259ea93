using System.Linq;
using Microsoft.Xna.Framework;
using Terraria;
using Terraria.ID;
using Terraria.Utilities;

namespace TmlRun;

/// <summary>What verbs have switched on until the next reset, and the changes that several groups make.</summary>
internal sealed class Stage
{
    public bool? NaturalSpawns { get; set; }
    public bool ClockRuns { get; set; } = true;
    public bool RandomEvents { get; set; }
    public bool ActiveTownNpcs { get; set; }
    public string Holiday { get; set; } = "none";
    public bool God { get; set; }
    public int Speed { get; set; } = 1;
    public UnifiedRandom Seeds { get; set; }
    public NpcWatch Npcs { get; } = new();

    /// <summary>Set while a verb makes things that it removes again at once, which are then no events.</summary>
    public bool Unrecorded { get; set; }

    public static bool HasPlayer => !Main.dedServ || Main.player.Take(Main.maxPlayers).Any(player => player is { active: true });

    /// <summary>
    /// Call it before an act that rolls dice. Each act gets a seed of its own, because the game
    /// draws an unknown amount of numbers between two requests.
    /// </summary>
    public void Reseed()
    {
        if (Seeds != null)
            (Main.rand, WorldGen._genRand) = (new UnifiedRandom(Seeds.Next()), new UnifiedRandom(Seeds.Next()));
    }

    /// <summary>The field of <c>now</c> that says why results since the last reset prove less than they seem to.</summary>
    public Row Caveats()
    {
        Npcs.Look();
        string[] caveats = Npcs.BossesWithoutPlayer.Select(name => $"{name} had no player to fight").ToArray();
        if (NaturalSpawns == true && !HasPlayer)
            caveats = [.. caveats, "natural spawns were on with no player to spawn around"];
        return caveats.Length == 0 ? [] : new Row { ["caveats"] = caveats };
    }

    public static void Sync(int message, int number = 0, int second = 0, int third = 0)
    {
        if (Main.netMode == NetmodeID.Server)
            NetMessage.SendData(message, number: number, number2: second, number3: third);
    }

    public static void Remove(NPC npc)
    {
        Responder.Running.Stage.Npcs.Ended(npc);
        // A client drops an NPC when it is sent one with no life.
        (npc.active, npc.life) = (false, 0);
        Sync(MessageID.SyncNPC, npc.whoAmI);
    }

    public static void RemoveItem(int slot)
    {
        Main.item[slot].TurnToAir();
        Main.item[slot].active = false;
        Sync(MessageID.SyncItem, slot);
    }

    public static void Move(Player player, Vector2 corner)
    {
        player.Teleport(corner);
        player.velocity = Vector2.Zero;
        if (Main.netMode == NetmodeID.MultiplayerClient)
            NetMessage.SendData(MessageID.TeleportEntity, -1, -1, null, 0, player.whoAmI, corner.X, corner.Y);
    }
}
