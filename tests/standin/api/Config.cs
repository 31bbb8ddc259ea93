using System;
using System.ComponentModel;
using System.Globalization;
using System.IO;
using System.Reflection;
using Newtonsoft.Json;
using Newtonsoft.Json.Serialization;
using StandIn;
using Terraria.ID;

namespace Terraria.ModLoader.Config;

public enum ConfigScope
{
    ServerSide,
    ClientSide,
}

[AttributeUsage(AttributeTargets.Property | AttributeTargets.Field)]
public class ReloadRequiredAttribute : Attribute;

public abstract class ModConfig
{
    [JsonIgnore]
    public Mod Mod { get; internal set; }

    [JsonIgnore]
    public string Name { get; internal set; }

    [JsonIgnore]
    public abstract ConfigScope Mode { get; }

    public virtual void OnLoaded() { }
    public virtual void OnChanged() { }
}

public static class ConfigManager
{
    /// <summary>As in the game, a static field of this class leads to every config.</summary>
    internal static readonly System.Collections.IDictionary Configs = Loaded.Instances;

    public static readonly JsonSerializerSettings serializerSettings = new()
    {
        DefaultValueHandling = DefaultValueHandling.IgnoreAndPopulate,
        ObjectCreationHandling = ObjectCreationHandling.Replace,
        NullValueHandling = NullValueHandling.Ignore,
        ContractResolver = new KeepDefaults(),
    };

    /// <summary>As in the game, a field that the config lacks is ignored, and a file that can't be read is deleted.</summary>
    internal static void Add(Mod mod, ModConfig config)
    {
        (config.Mod, config.Name) = (mod, config.GetType().Name);
        string path = Path.Combine(Program.SavePath, "ModConfigs", $"{mod.Name}_{config.Name}.json");
        // Json.NET's caches keep a mod from unloading, and only the game clears them. So it is used only for a file.
        if (!File.Exists(path) || !TryRead(path, config))
            SetDefaults(config);
        Loaded.Instances[config.GetType()] = config;
        config.OnLoaded();
        config.OnChanged();
    }

    private static bool TryRead(string path, ModConfig config)
    {
        try
        {
            JsonConvert.PopulateObject(File.ReadAllText(path), config, serializerSettings);
            return true;
        }
        catch (Exception error) when (error is JsonReaderException or JsonSerializationException)
        {
            Log.Tml.Warn($"Then config file {config.Name} from the mod {config.Mod.Name} located at {path} failed to load. The file was likely corrupted somehow, so the defaults will be loaded and the file deleted.");
            File.Delete(path);
            return false;
        }
    }

    private static void SetDefaults(ModConfig config)
    {
        foreach (FieldInfo field in config.GetType().GetFields(BindingFlags.Public | BindingFlags.Instance))
            if (field.FieldType.IsValueType || field.FieldType == typeof(string))
                field.SetValue(config, field.GetCustomAttribute<DefaultValueAttribute>()?.Value);
    }

    /// <summary>As in the game, a list or an object that the file leaves out keeps its initial value.</summary>
    private sealed class KeepDefaults : DefaultContractResolver
    {
        protected override JsonProperty CreateProperty(MemberInfo member, MemberSerialization memberSerialization)
        {
            JsonProperty property = base.CreateProperty(member, memberSerialization);
            if (!property.PropertyType.IsValueType && property.PropertyType != typeof(string))
                property.DefaultValueHandling = DefaultValueHandling.Include;
            return property;
        }
    }
}

public abstract class EntityDefinition
{
    [DefaultValue("Terraria")]
    public string Mod = "Terraria";

    [DefaultValue("None")]
    public string Name = "None";

    public virtual bool IsUnloaded => Type <= 0 && (Mod, Name) != ("Terraria", "None");

    [JsonIgnore]
    public abstract int Type { get; }

    public override bool Equals(object obj) => obj is EntityDefinition other && (Mod, Name) == (other.Mod, other.Name);

    public override int GetHashCode() => (Mod, Name).GetHashCode();

    public override string ToString() => $"{Mod}/{Name}";
}

[TypeConverter(typeof(FromText))]
public class ItemDefinition : EntityDefinition
{
    public override int Type => ItemID.Search.TryGetId(Mod == "Terraria" ? Name : $"{Mod}/{Name}", out int id) ? id : -1;

    public static ItemDefinition FromString(string s) => s.Split('/', 2) is [string mod, string name] ? new() { Mod = mod, Name = name } : new() { Name = s };

    private sealed class FromText : TypeConverter
    {
        public override bool CanConvertTo(ITypeDescriptorContext context, Type destinationType) => destinationType != typeof(string);

        public override bool CanConvertFrom(ITypeDescriptorContext context, Type sourceType) => sourceType == typeof(string);

        public override object ConvertFrom(ITypeDescriptorContext context, CultureInfo culture, object value) => FromString((string)value);
    }
}
