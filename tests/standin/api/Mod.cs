using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using log4net;
using StandIn;
using Terraria.ID;

namespace Terraria.ModLoader;

public enum ModSide
{
    Both,
    Client,
    Server,
    NoSync,
}

public class Mod
{
    internal readonly List<ILoadable> content = new();
    internal TmodFile file;
    internal short netID = -1;
    internal bool loading;

    public virtual string Name => file.Name;
    public virtual Version Version => file.Version;
    public Assembly Code { get; internal set; }
    public ILog Logger { get; internal set; }
    public ModSide Side { get; internal set; }
    public bool IsNetSynced => netID >= 0;

    public virtual void Load() { }
    public virtual void PostSetupContent() { }
    public virtual void Unload() { }
    public virtual void HandlePacket(BinaryReader reader, int whoAmI) { }
    public virtual object Call(params object[] args) => null;

    public bool FileExists(string name) => file.Files.ContainsKey(name);

    public Stream GetFileStream(string name, bool newFileStream = false) => new MemoryStream(file.Files[name]);

    public IEnumerable<T> GetContent<T>() where T : ILoadable => content.OfType<T>();

    public Config.ModConfig GetConfig(string name) =>
        Loaded.Instances.Values.OfType<Config.ModConfig>().Single(config => config.Mod == this && config.Name == name);

    public bool AddContent(ILoadable instance)
    {
        if (!loading)
            throw new Exception("Content can only be added while a mod is loading.");
        if (!instance.IsLoadingEnabled(this))
            return false;
        instance.Load(this);
        content.Add(instance);
        Loaded.Instances[instance.GetType()] = instance;
        return true;
    }

    public ModPacket GetPacket(int capacity = 256)
    {
        if (netID < 0)
            throw new Exception($"Cannot get packet for {Name} because it does not exist on the other side");
        var packet = new ModPacket();
        packet.Write((byte)netID);
        return packet;
    }
}

public sealed class ModPacket : BinaryWriter
{
    internal ModPacket() : base(new MemoryStream())
    {
    }

    public void Send(int toClient = -1, int ignoreClient = -1) =>
        Link.Send(MessageID.ModPacket, toClient, ignoreClient, writer => writer.Write(((MemoryStream)OutStream).ToArray()));
}

internal static class ModNet
{
    public static void HandleModPacket(BinaryReader reader, int whoAmI, int length)
    {
        try
        {
            Mod mod = Messages.NetMods[reader.ReadByte()];
            mod?.HandlePacket(reader, whoAmI);
            if (reader.BaseStream.Position != length)
                throw new IOException($"Read underflow {reader.BaseStream.Position - 4} of {length - 4} bytes caused by {mod.Name} in HandlePacket");
        }
        catch (Exception)
        {
            // The game swallows it; the first-chance logger has seen it.
        }
    }
}

public static class ModLoader
{
    internal static Action OnSuccessfulLoad;

    public static Mod[] Mods { get; internal set; } = [];

    /// <summary>As in the game, a server reloads at once, and a client on another thread.</summary>
    internal static void Reload()
    {
        if (Main.dedServ)
            Loaded.Reload();
        else
            Main.QueueMainThreadAction(() => System.Threading.Tasks.Task.Run(Loaded.Reload).Wait());
    }

    public static bool TryGetMod(string name, out Mod result) =>
        (result = Array.Find(Mods, mod => mod.Name.Equals(name, StringComparison.OrdinalIgnoreCase))) != null;
}

public static class ModContent
{
    public static T GetInstance<T>() where T : class => (T)Loaded.Instances.GetValueOrDefault(typeof(T));

    public static IEnumerable<T> GetContent<T>() where T : ILoadable => ModLoader.Mods.SelectMany(mod => mod.GetContent<T>());

    public static int TileType<T>() where T : ModTile => GetInstance<T>().Type;

    public static int NPCType<T>() where T : ModNPC => GetInstance<T>().Type;

    public static int ItemType<T>() where T : ModItem => GetInstance<T>().Type;
}

public static partial class NPCLoader
{
    public static int NPCCount => NPCID.Count + Loaded.Npcs.Count;

    /// <summary>The last byte is how many bits the global hooks wrote.</summary>
    public static byte[] WriteExtraAI(NPC npc) => [.. Bytes.Of(writer => npc.ModNPC?.SendExtraAI(writer)), 0];
}

public static partial class ItemLoader
{
    public static int ItemCount => ItemID.Count + Loaded.Items.Count;

    public static bool CanRightClick(Item item) => item.ModItem?.CanRightClick() == true;

    /// <summary>The hooks that could forbid it are not modelled.</summary>
    public static bool CanEquipAccessory(Item item, int slot, bool modded) => true;
}

public static class ProjectileLoader
{
    public static int ProjectileCount => ProjectileID.Count + Loaded.All<ModProjectile>().Count();
}

public static partial class TileLoader
{
    public static int TileCount => TileID.Count + Loaded.All<ModTile>().Count();

    internal static ModTile Find(int type) => type < TileID.Count ? null : Loaded.All<ModTile>().ElementAtOrDefault(type - TileID.Count);
}

public static class BuffLoader
{
    public static int BuffCount => BuffID.Count;
}

public static class PrefixLoader
{
    public static int PrefixCount => PrefixID.Count;
}

public static class SystemLoader
{
    internal static Action<Action> unloadDetour;

    public static void PreSaveAndQuit() => Loaded.Systems.ForEach(system => system.PreSaveAndQuit());

    public static void OnWorldUnload() => (unloadDetour ?? (original => original()))(UnloadEach);

    private static void UnloadEach()
    {
        foreach (ModSystem system in Loaded.Systems)
        {
            try
            {
                system.OnWorldUnload();
            }
            catch (Exception)
            {
                Log.Tml.Error($"Encountered an error while running the \"{system.Name}.OnWorldUnload\" method from the \"{system.Mod.Name}\" mod.");
            }
        }
    }
}

public static class PlayerLoader
{
    public static List<Item> GetStartingItems(Player player, IEnumerable<Item> vanillaItems, bool mediumCoreDeath = false) =>
        [.. vanillaItems, .. player.ModPlayers.SelectMany(hooks => hooks.AddStartingItems(mediumCoreDeath))];

    public static void OnEnterWorld(int playerIndex) => Array.ForEach(Main.player[playerIndex].ModPlayers, hooks => hooks.OnEnterWorld());

    public static void SetStartInventory(Player player, IList<Item> items) => items.CopyTo(player.inventory, 0);
}

public static class MonoModHooks
{
    /// <summary>The stand-in can detour only the methods that it calls through a list.</summary>
    public static void Add(MethodBase method, Delegate hookDelegate)
    {
        MonoMod.RuntimeDetour.DetourManager.RaiseApplied(hookDelegate);
        if (ChatDetours.TryAdd(method, hookDelegate) || Detours.TryAdd(method, hookDelegate))
            return;
        if (method.DeclaringType == typeof(SystemLoader) && method.Name == nameof(SystemLoader.OnWorldUnload) && !Launch.Has("-standinnodetours"))
        {
            SystemLoader.unloadDetour = (Action<Action>)hookDelegate;
            return;
        }
        if (method != Netplay.Original.Method || Launch.Has("-standinnodetours"))
            throw new NotSupportedException($"The stand-in can't detour {method.Name}.");
        var hook = (Action<Action>)hookDelegate;
        Action inner = Server.updateConnectedClients;
        Server.updateConnectedClients = () => hook(inner);
    }
}

public static class BuildInfo
{
    public static readonly string BuildIdentifier = typeof(Mod).Assembly.GetCustomAttribute<AssemblyInformationalVersionAttribute>().InformationalVersion;
    public static readonly Version tMLVersion = new(BuildIdentifier.Split('+', '|')[1]);
    public static readonly string BranchName = BuildIdentifier.Split('|')[2];
    public static readonly string versionedName = $"tModLoader v{tMLVersion} {BranchName}";
}

public static class Logging
{
    public readonly ref struct QuietExceptionHandle
    {
        public QuietExceptionHandle() => Log.quiet++;

        public readonly void Dispose() => Log.quiet--;
    }

    /// <summary>The exception that was logged last.</summary>
    internal static Exception previousException;

    internal static readonly System.Collections.Concurrent.ConcurrentDictionary<string, bool>
        pastExceptions = Log.PastExceptions, ignoreContents = Log.IgnoredContents, ignoreSources = Log.IgnoredSources;

    public static string LogPath { get; internal set; }

    public static void IgnoreExceptionContents(string source) => Log.IgnoredContents[source] = true;

    public static void IgnoreExceptionSource(string source) => Log.IgnoredSources[source] = true;
}
