// The little of FNA, ReLogic and log4net that the responder and the sample mods use.
using System;
using System.Collections.Generic;
using System.IO;
using StandIn;

namespace Microsoft.Xna.Framework
{
    public struct Vector2(float x, float y)
    {
        public float X = x;
        public float Y = y;

        public static Vector2 Zero => default;
    }

    public struct Rectangle(int x, int y, int width, int height)
    {
        public int X = x;
        public int Y = y;
        public int Width = width;
        public int Height = height;
    }

    public struct Color(int r, int g, int b, int alpha)
    {
        public byte R { get; set; } = (byte)r;
        public byte G { get; set; } = (byte)g;
        public byte B { get; set; } = (byte)b;
        public byte A { get; set; } = (byte)alpha;

        public static Color White => new(255, 255, 255, 255);
    }

    public class GameTime;

    public class Game
    {
        public bool IsActive { get; internal set; }
    }

    public class GraphicsDeviceManager
    {
        internal GraphicsDeviceManager()
        {
        }

        public Graphics.GraphicsDevice GraphicsDevice { get; } = new();
    }
}

namespace Microsoft.Xna.Framework.Graphics
{
    public class PresentationParameters
    {
        public int BackBufferWidth { get; set; } = 1280;
        public int BackBufferHeight { get; set; } = 720;
    }

    public class GraphicsDevice
    {
        internal bool drawing;

        internal GraphicsDevice()
        {
        }

        public PresentationParameters PresentationParameters { get; } = new();

        public void GetBackBufferData<T>(Rectangle? rect, T[] data, int startIndex, int elementCount) where T : struct
        {
            if (!drawing)
                throw new InvalidOperationException("The back buffer holds a frame only inside OnPostDraw.");
            var frame = new Rectangle(0, 0, PresentationParameters.BackBufferWidth, PresentationParameters.BackBufferHeight);
            Rectangle part = rect ?? frame;
            if (part.X < 0 || part.Y < 0 || part.X + part.Width > frame.Width || part.Y + part.Height > frame.Height || elementCount != part.Width * part.Height)
                throw new ArgumentException("The rectangle does not fit the back buffer or the array.");
            // FNA3D's OpenGL driver counts the rectangle's y from the bottom, and only then turns the rows upright.
            part.Y = frame.Height - part.Y - part.Height;
            Scene.Paint(frame, part, ((Color[])(object)data).AsSpan(startIndex));
        }
    }

    public class Texture2D : IDisposable
    {
        private Color[] pixels;

        public Texture2D(GraphicsDevice graphicsDevice, int width, int height) => pixels = new Color[width * height];

        public void SetData<T>(T[] data) where T : struct => data.CopyTo(pixels, 0);

        public void SaveAsPng(Stream stream, int width, int height) => Png.Write(stream, pixels, width, height);

        public void Dispose() => pixels = null;
    }
}

namespace ReLogic.Reflection
{
    public class IdDictionary
    {
        private readonly Dictionary<string, int> ids = new();
        private readonly Dictionary<int, string> names = new();

        internal IdDictionary(string kind)
        {
            foreach ((string name, int id) in Install.VanillaNames(kind))
                Add(name, id);
        }

        public bool TryGetId(string name, out int id) => ids.TryGetValue(name, out id);

        public bool TryGetName(int id, out string name) => names.TryGetValue(id, out name);

        internal void Add(string name, int id) => (ids[name], names[id]) = (id, name);

        internal void Remove(int id)
        {
            if (names.Remove(id, out string name))
                ids.Remove(name);
        }
    }
}

namespace log4net
{
    public interface ILog
    {
        void Debug(object message);
        void Info(object message);
        void Warn(object message);
        void Error(object message);
        void Error(object message, Exception exception);
        void Fatal(object message);
    }
}
