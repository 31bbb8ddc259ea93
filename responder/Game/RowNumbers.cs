using System.Globalization;
using Terraria;

namespace TmlRun;

/// <summary>This class gives the game's fractional numbers as rows show them.</summary>
internal static class RowNumbers
{
    /// <summary>Widens a float without adding digits: 0.1f is 0.1 here, and not 0.10000000149.</summary>
    public static double Number(float value) => double.Parse(value.ToString(CultureInfo.InvariantCulture), CultureInfo.InvariantCulture);

    /// <summary>Returns an entity's position in tiles and its velocity.</summary>
    public static Row Motion(Entity entity) => new()
    {
        ["position"] = new[] { Number(entity.Bottom.X / 16), Number(entity.Bottom.Y / 16) },
        ["velocity"] = new[] { Number(entity.velocity.X), Number(entity.velocity.Y) },
    };

    /// <summary>Returns a player's position, velocity and whether it is dead.</summary>
    public static Row Of(Player player) => Motion(player).With(new Row { ["dead"] = player.dead });
}
