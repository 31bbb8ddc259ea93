using System.Globalization;
using Terraria;

namespace TmlRun;

/// <summary>The game's fractional numbers, as rows show them.</summary>
internal static class Measures
{
    /// <summary>0.1f is 0.1 here, and not 0.10000000149.</summary>
    public static double Number(float value) => double.Parse(value.ToString(CultureInfo.InvariantCulture), CultureInfo.InvariantCulture);

    public static Row Motion(Entity entity) => new()
    {
        ["position"] = new[] { Number(entity.Bottom.X / 16), Number(entity.Bottom.Y / 16) },
        ["velocity"] = new[] { Number(entity.velocity.X), Number(entity.velocity.Y) },
    };

    public static Row Of(Player player) => Motion(player).With(new Row { ["dead"] = player.dead });
}
