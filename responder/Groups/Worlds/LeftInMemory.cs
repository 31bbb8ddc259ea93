using System;
using System.Collections;
using System.ComponentModel;
using System.Linq;
using System.Reflection;
using System.Runtime.Serialization;
using Newtonsoft.Json;
using Newtonsoft.Json.Serialization;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace TmlRun;

/// <summary>This class finds the mods whose code is still in memory after a reload.</summary>
/// <remarks>The game's own warning can't tell: it always names the mod that was loaded last, and each mod that has a config.</remarks>
internal static class LeftInMemory
{
    private const BindingFlags AnyStatic = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;
    private const int MostCollections = 10;

    public static (string, WeakReference)[] Watch() =>
        ModLoader.Mods.Where(mod => mod.Code.IsCollectible).Select(mod => (mod.Name, new WeakReference(mod.Code))).ToArray();

    /// <summary>Logs each of the watched mods that can't be collected.</summary>
    public static void Report(Mod logger, (string Name, WeakReference Code)[] watched)
    {
        for (int round = 0; round < MostCollections && watched.Any(each => each.Code.IsAlive); round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        foreach ((string name, _) in watched.Where(each => each.Code.IsAlive))
            logger.Logger.Info($"Still in memory after reloading: {name}");
    }

    /// <summary>Takes the mods' types out of the caches in which Json.NET and .NET keep whatever the game has read a config into.</summary>
    public static void ClearTypeCaches()
    {
        Assembly json = typeof(JsonConvert).Assembly;
        Type[] attributes = [typeof(JsonContainerAttribute), typeof(JsonObjectAttribute), typeof(JsonConverterAttribute), typeof(DataContractAttribute), typeof(DataMemberAttribute)];
        Type perAttribute = json.GetType("Newtonsoft.Json.Serialization.CachedAttributeGetter`1", throwOnError: true);
        var stores = json.GetTypes().Where(type => !type.ContainsGenericParameters).Concat(attributes.Select(each => perAttribute.MakeGenericType(each)))
            .SelectMany(type => type.GetFields(AnyStatic)).Where(field => field.FieldType.Name == "ThreadSafeStore`2");
        FieldInfo contracts = typeof(DefaultContractResolver).GetField("_contractCache", BindingFlags.Instance | BindingFlags.NonPublic);
        IContractResolver[] resolvers = [new JsonSerializer().ContractResolver, ConfigManager.serializerSettings.ContractResolver];
        foreach (object store in stores.Select(field => field.GetValue(null)).Concat(resolvers.OfType<DefaultContractResolver>().Select(contracts.GetValue)))
            (FieldOf(store, "_concurrentStore") as IDictionary)?.Clear();
        object provider = FieldOf(TypeDescriptor.GetProvider(typeof(object)), "Provider");
        var tables = typeof(TypeDescriptor).GetFields(AnyStatic).Concat(provider?.GetType().GetFields(AnyStatic) ?? []).Select(field => field.GetValue(null));
        foreach (IDictionary table in tables.Append(FieldOf(provider, "_typeData")).OfType<IDictionary>())
            foreach (Type key in table.Keys.OfType<Type>().Where(type => type.IsCollectible).ToArray())
                table.Remove(key);
    }

    private static object FieldOf(object owner, string name) =>
        owner?.GetType().GetField(name, BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic)?.GetValue(owner);
}
