using System;
using System.Buffers.Binary;
using System.IO;
using System.IO.Compression;
using System.Linq;
using System.Runtime.InteropServices;
using Microsoft.Xna.Framework;
using Terraria;

namespace StandIn;

/// <summary>Draws tiles and bodies as blocks around the player, with STAND-IN written in every corner.</summary>
internal static class Scene
{
    private const int Dot = 6, Margin = 12;

    private static readonly Color Unframed = new(0, 0, 0, 255);

    private static readonly string[] Label =
    [
        "### ### ### #  # ##      ### #  #",
        "#    #  # # ## # # #      #  ## #",
        "###  #  ### # ## # # ###  #  # ##",
        "  #  #  # # #  # # #      #  #  #",
        "###  #  # # #  # ##      ### #  #",
    ];

    public static void Paint(Rectangle frame, Rectangle part, Span<Color> pixels)
    {
        Color[] canvas = new Color[part.Width * part.Height];
        void Fill(int left, int top, int width, int height, Color color)
        {
            (int from, int to) = (Math.Max(left - part.X, 0), Math.Min(left + width - part.X, part.Width));
            for (int y = Math.Max(top - part.Y, 0); from < to && y < Math.Min(top + height - part.Y, part.Height); y++)
                canvas.AsSpan(y * part.Width + from, to - from).Fill(color);
        }
        (int viewX, int viewY) = ((int)Main.LocalPlayer.Center.X - frame.Width / 2, (int)Main.LocalPlayer.Center.Y - frame.Height / 2);
        // A real back buffer's alpha is not opaque either.
        Fill(0, 0, frame.Width, frame.Height, Main.dayTime ? new Color(120, 170, 240, 0) : new Color(12, 14, 40, 0));
        for (int x = viewX / 16 - 1; x <= (viewX + frame.Width) / 16; x++)
            for (int y = viewY / 16 - 1; y <= (viewY + frame.Height) / 16; y++)
                if (WorldGen.InWorld(x, y) && Main.tile[x, y] is { HasTile: true, TileType: var type })
                    Fill(x * 16 - viewX, y * 16 - viewY, 16, 16, Main.tile[x, y].Framed ? new Color(150 - type * 40, 105 + type * 25, 75 + type * 9, 255) : Unframed);
        foreach (Entity body in Main.npc.Concat<Entity>(Main.item).Concat(Main.player).Where(each => each.active))
            Fill((int)body.position.X - viewX, (int)body.position.Y - viewY, body.width, body.height, body is Player ? Color.White : new Color(200, 40, 40, 255));
        foreach (int left in new[] { Margin, frame.Width - Margin - Label[0].Length * Dot })
            foreach (int top in new[] { Margin, frame.Height - Margin - Label.Length * Dot })
                for (int y = 0; y < Label.Length; y++)
                    for (int x = 0; x < Label[y].Length; x++)
                        if (Label[y][x] == '#')
                            Fill(left + x * Dot, top + y * Dot, Dot, Dot, new Color(255, 0, 255, 255));
        canvas.CopyTo(pixels);
    }
}

internal static class Png
{
    public static void Write(Stream stream, Color[] pixels, int width, int height)
    {
        var rows = new MemoryStream();
        using (var deflate = new ZLibStream(rows, CompressionLevel.Fastest))
            for (int y = 0; y < height; y++)
            {
                deflate.WriteByte(0);
                deflate.Write(MemoryMarshal.AsBytes(pixels.AsSpan(y * width, width)));
            }
        stream.Write([0x89, .. "PNG\r\n\x1a\n"u8]);
        Chunk(stream, [.. "IHDR"u8, .. BigEndian(width), .. BigEndian(height), 8, 6, 0, 0, 0]);
        Chunk(stream, [.. "IDAT"u8, .. rows.ToArray()]);
        Chunk(stream, [.. "IEND"u8]);
    }

    private static void Chunk(Stream stream, byte[] typeAndData)
    {
        uint crc = uint.MaxValue;
        foreach (byte next in typeAndData)
        {
            crc ^= next;
            for (int bit = 0; bit < 8; bit++)
                crc = (crc >> 1) ^ ((crc & 1) * 0xEDB88320);
        }
        stream.Write([.. BigEndian(typeAndData.Length - 4), .. typeAndData, .. BigEndian((int)~crc)]);
    }

    private static byte[] BigEndian(int number) => BitConverter.GetBytes(BinaryPrimitives.ReverseEndianness(number));
}
