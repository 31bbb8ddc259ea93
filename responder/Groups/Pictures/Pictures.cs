using System;
using System.IO;
using Microsoft.Xna.Framework;
using Microsoft.Xna.Framework.Graphics;
using Terraria;

namespace TmlRun;

/// <summary>
/// This group has the verbs that take pictures. Both read the frame that was just drawn: the game's own camera
/// leaves out dust and the interface, and can crash the engine.
/// </summary>
internal sealed partial class Pictures : VerbGroup
{
    private const int GiveUpMs = Session.SettleMs + 2_000;
    private const int CornerWidth = 640;
    private const int CornerHeight = 360;

    /// <summary>Saves a picture of the window, or of a corner of it, in this side's own file.</summary>
    private Reply HandleShot(Arguments arguments, string region) => TakePicture(region, "SHOT", Session.Mailbox.ShotPath);

    /// <summary>Saves a picture of the window in a new file under Captures.</summary>
    private Reply HandleCapture(Arguments arguments) => TakePicture("full", "PNG", NewCapturePath());

    private static string NewCapturePath()
    {
        string name = FormattableString.Invariant($"Capture {DateTime.Now:yyyy-MM-dd HH_mm_ss_fff} {Environment.ProcessId}.png");
        return Path.Combine(Directory.CreateDirectory(Path.Combine(Main.SavePath, "Captures")).FullName, name);
    }

    /// <summary>Waits for a drawn frame, saves a region of it, and answers with the file's path.</summary>
    private Reply TakePicture(string region, string kind, string path)
    {
        long deadline = Environment.TickCount64 + GiveUpMs;
        return Reply.Later(() =>
        {
            if (!Session.PicturesReady || !Session.Drawn)
                return Environment.TickCount64 < deadline ? null : Reply.Error("the game is drawing no frames; restore its window if it is minimised");
            Files.Publish(path, EncodeFrameAsPng(region));
            return Reply.InFile(kind, path);
        });
    }

    /// <summary>Returns the frame that was just drawn, or a corner of it, as a PNG.</summary>
    private static byte[] EncodeFrameAsPng(string region)
    {
        GraphicsDevice device = Main.graphics.GraphicsDevice;
        (int frameWidth, int frameHeight) = (device.PresentationParameters.BackBufferWidth, device.PresentationParameters.BackBufferHeight);
        int width = region == "full" ? frameWidth : Math.Min(CornerWidth, frameWidth);
        int height = region == "full" ? frameHeight : Math.Min(CornerHeight, frameHeight);
        int left = region is "topright" or "bottomright" ? frameWidth - width : 0;
        int top = region is "bottomleft" or "bottomright" ? frameHeight - height : 0;
        // Under OpenGL, FNA counts a rectangle's y from the bottom, and under Direct3D from the top.
        // Only the whole frame reads the same on both, so a corner is cut out here.
        var frame = new Color[frameWidth * frameHeight];
        device.GetBackBufferData(null, frame, 0, frame.Length);
        var pixels = new Color[width * height];
        for (int row = 0; row < height; row++)
            Array.Copy(frame, (top + row) * frameWidth + left, pixels, row * width, width);
        // The back buffer's alpha is whatever blending left there.
        for (int i = 0; i < pixels.Length; i++)
            pixels[i].A = byte.MaxValue;
        using var texture = new Texture2D(device, width, height);
        texture.SetData(pixels);
        using var png = new MemoryStream();
        texture.SaveAsPng(png, width, height);
        return png.ToArray();
    }
}
