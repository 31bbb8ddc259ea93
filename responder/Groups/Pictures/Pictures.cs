using System;
using System.IO;
using Microsoft.Xna.Framework;
using Microsoft.Xna.Framework.Graphics;
using Terraria;

namespace TmlRun;

/// <summary>
/// The verbs that take pictures. Both read the frame that was just drawn: the game's own camera
/// leaves out dust and the interface, and can crash the engine.
/// </summary>
internal sealed class Pictures : VerbGroup
{
    private const int GiveUpMs = Session.SettleMs + 2_000;
    private const int CornerWidth = 640;
    private const int CornerHeight = 360;

    internal override void Attach(Session session)
    {
        session.Serve(new Verb("shot", "Save a picture of topleft, topright, bottomleft, bottomright or full.")
        {
            Needs = Needs.Client, Fields = "region", BaseForms = ["region"], Usage = "topleft|topright|bottomleft|bottomright|full",
            Run = arguments => Take(
                session, arguments.Choice("region", "topleft", "topright", "bottomleft", "bottomright", "full"), "SHOT", session.Mailbox.ShotPath),
        });
        session.Serve(new Verb("capture", "Save a picture of the whole frame in Captures.")
        {
            Needs = Needs.Client, Run = _ => Take(session, "full", "PNG", NewCapturePath()),
        });
    }

    private static string NewCapturePath()
    {
        string name = FormattableString.Invariant($"Capture {DateTime.Now:yyyy-MM-dd HH_mm_ss_fff} {Environment.ProcessId}.png");
        return Path.Combine(Directory.CreateDirectory(Path.Combine(Main.SavePath, "Captures")).FullName, name);
    }

    private static Reply Take(Session session, string region, string kind, string path)
    {
        long deadline = Environment.TickCount64 + GiveUpMs;
        return Reply.Later(() =>
        {
            if (!session.PicturesReady || !session.Drawn)
                return Environment.TickCount64 < deadline ? null : Reply.Error("the game is drawing no frames; restore its window if it is minimised");
            Files.Publish(path, Encode(region));
            return Reply.InFile(kind, path);
        });
    }

    private static byte[] Encode(string region)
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
