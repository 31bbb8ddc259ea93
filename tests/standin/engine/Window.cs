using System;
using System.Globalization;
using Terraria;

namespace StandIn;

/// <summary>What a client makes of the size and the interface's scale in config.json.</summary>
internal static class Window
{
    private const int LongestSide = 4096;

    /// <summary>Until ResetDefaultUIScale is false, the game picks a scale for the display. This is that of 1080 lines.</summary>
    private const float PickedScale = 1.1f;

    public static float Scale { get; private set; }

    public static void Open(Func<string, string> setting)
    {
        var size = Main.graphics.GraphicsDevice.PresentationParameters;
        if (int.TryParse(setting("DisplayWidth"), out int width) && int.TryParse(setting("DisplayHeight"), out int height))
            (size.BackBufferWidth, size.BackBufferHeight) = (Math.Clamp(width, 800, LongestSide), Math.Clamp(height, 720, LongestSide));
        float wanted = setting("ResetDefaultUIScale") == "False" ? float.Parse(setting("UIScale") ?? "1", CultureInfo.InvariantCulture) : PickedScale;
        Scale = Math.Min(wanted, Math.Min(size.BackBufferWidth / 800f, size.BackBufferHeight / 600f));
    }
}
