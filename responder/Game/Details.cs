using System;
using System.Globalization;
using System.Linq;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The fields that rows have only on request, since some of them run a mod's code.</summary>
internal static class Details
{
    public static Row Of(Catalogue kind, int slot) =>
        kind == Catalogue.Npcs ? Of(Main.npc[slot]) : kind == Catalogue.Items ? Of(Main.item[slot]) : Of(Main.projectile[slot]);

    public static Row Of(Player player) => Motion(player).With(new Row { ["dead"] = player.dead });

    /// <summary>0.1f is 0.1 here, and not 0.10000000149.</summary>
    public static double Number(float value) => double.Parse(value.ToString(CultureInfo.InvariantCulture), CultureInfo.InvariantCulture);

    private static Row Of(NPC npc) => Motion(npc).With(new Row
    {
        ["damage"] = npc.damage,
        ["defense"] = npc.defense,
        ["boss"] = npc.boss,
        ["target"] = Main.player.ElementAtOrDefault(npc.target) is { active: true } player ? player.name : "",
        ["ai"] = npc.ai.Select(Number),
        ["synced"] = Convert.ToHexString(NPCLoader.WriteExtraAI(npc)),
    });

    private static Row Of(Item item) => Motion(item).With(new Row { ["prefix"] = Belongings.PrefixOf(item) });

    private static Row Of(Projectile projectile) =>
        Motion(projectile).With(new Row { ["damage"] = projectile.damage, ["ai"] = projectile.ai.Select(Number) });

    private static Row Motion(Entity entity) => new()
    {
        ["position"] = new[] { Number(entity.Bottom.X / 16), Number(entity.Bottom.Y / 16) },
        ["velocity"] = new[] { Number(entity.velocity.X), Number(entity.velocity.Y) },
    };
}
