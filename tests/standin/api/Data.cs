using StandIn;

namespace Terraria.DataStructures
{
    public interface IEntitySource
    {
        string Context { get; }
    }

    public class EntitySource_Misc(string context) : IEntitySource
    {
        public string Context { get; } = context;
    }

    public class EntitySource_Parent(Entity entity, string context = null) : IEntitySource
    {
        public Entity Entity { get; } = entity;
        public string Context { get; } = context;
    }

    public class EntitySource_Loot(Entity entity, string context = null) : EntitySource_Parent(entity, context);

    public class PlayerDeathReason
    {
        public static PlayerDeathReason ByCustomReason(string reasonInEnglish) => new();

        public static PlayerDeathReason LegacyDefault() => new();
    }

    public struct TileReachCheckSettings
    {
        public static TileReachCheckSettings Simple => default;
    }
}

namespace Terraria.Utilities
{
    public class UnifiedRandom(int Seed)
    {
        private readonly System.Random numbers = new(Seed);

        public virtual int Next() => numbers.Next();

        public virtual int Next(int maxValue) => numbers.Next(maxValue);

        public virtual int Next(int minValue, int maxValue) => numbers.Next(minValue, maxValue);
    }
}

namespace Terraria.IO
{
    public enum FileType : byte
    {
        None,
        Map,
        World,
        Player,
    }

    public class FileMetadata
    {
        public FileType Type;

        private FileMetadata()
        {
        }

        public static FileMetadata FromCurrentSettings(FileType type) => new() { Type = type };
    }

    public abstract class FileData
    {
        public FileMetadata Metadata;
        public string Name;

        internal FileData(string path) => Path = path;

        public string Path { get; }

        public abstract void SetAsActive();
    }

    public class PlayerFileData(string path, bool cloudSave) : FileData(path)
    {
        public Player Player { get; set; }

        public override void SetAsActive() => (Main.ActivePlayerFileData, Main.player[Main.myPlayer]) = (this, Player);
    }

    public class WorldFileData(string path, bool cloudSave) : FileData(path)
    {
        public override void SetAsActive() => Main.ActiveWorldFileData = this;
    }

    public class WorldFile
    {
        public static void LoadWorld(bool loadFromCloud) => Saves.TryLoadWorld(Main.worldPathName);

        public static void SaveWorld() => Saves.WriteWorld();
    }
}

namespace Terraria.Localization
{
    public class LocalizedText
    {
        internal LocalizedText(string value) => Value = value;

        public string Value { get; }
    }

    public class NetworkText
    {
        private readonly string text;

        private NetworkText(string text) => this.text = text;

        public static NetworkText FromLiteral(string text) => new(text);

        public override string ToString() => text;
    }
}
