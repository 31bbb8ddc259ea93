using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace StandIn;

/// <summary>Loads and unloads mods in the game's order, and holds what they add.</summary>
internal static class Loaded
{
    public static readonly Dictionary<Type, object> Instances = new();
    public static readonly List<ModNPC> Npcs = new();
    public static readonly List<ModItem> Items = new();
    public static readonly List<ModSystem> Systems = new();

    private static readonly List<ModType> everything = new();
    private static readonly List<ModContext> contexts = new();
    private static readonly List<FileStream> held = new();

    public static IEnumerable<T> All<T>() => everything.OfType<T>();

    public static void Each<T>(Action<T> hook)
    {
        foreach (T each in All<T>())
            hook(each);
    }

    public static void Add(ModType added)
    {
        everything.Add(added);
        switch (added)
        {
            case ModSystem system:
                Systems.Add(system);
                break;
            case ModNPC npc:
                NPCID.Search.Add(npc.FullName, NPCLoader.NPCCount);
                Npcs.Add(npc);
                break;
            case ModItem item:
                ItemID.Search.Add(item.FullName, ItemLoader.ItemCount);
                Items.Add(item);
                break;
            case ModProjectile projectile:
                ProjectileID.Search.Add(projectile.FullName, ProjectileLoader.ProjectileCount - 1);
                break;
            case ModTile tile:
                TileID.Search.Add(tile.FullName, tile.Type = (ushort)(TileLoader.TileCount - 1));
                break;
            case ModAccessorySlot slot:
                slot.Type = All<ModAccessorySlot>().Count() - 1;
                break;
        }
    }

    /// <summary>Loads the enabled mods. If one fails, it is disabled along with those that need it.</summary>
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static bool TryLoad()
    {
        var clock = Stopwatch.StartNew();
        var available = ModFinder.Find();
        if (ModFinder.Enabled.Except(available.Keys).ToArray() is { Length: > 0 } missing)
            Log.Tml.Info($"The following mods were missing from enabled.json: {string.Join(", ", missing)}");
        ModSide otherSide = Main.dedServ ? ModSide.Client : ModSide.Server;
        TmodFile[] files = Sorted(ModFinder.Enabled.Intersect(available.Keys).Select(name => available[name].File).Where(file => file.Properties.Side != otherSide).ToArray());
        TmodFile current = null;
        try
        {
            var mods = new List<Mod> { new() { file = new TmodFile("ModLoader", BuildInfo.tMLVersion, null), Code = typeof(Mod).Assembly, Side = ModSide.NoSync } };
            foreach (TmodFile file in files)
            {
                CheckReferences(current = file, files);
                held.Add(File.OpenRead(available[file.Name].Path));
                mods.Add(Instantiate(file));
            }
            ModLoader.Mods = [.. mods];
            foreach (Action<Mod> stage in new Action<Mod>[] { LoadContent, SetUpContent, FinishContent, AddRules })
                foreach (Mod mod in mods.Skip(1))
                {
                    current = mod.file;
                    stage(mod);
                }
        }
        catch (Exception error)
        {
            Disable(current.Name, files);
            string message = $"An error occurred while loading {current.Name} v{current.Version}\nThe mod(s) and any dependencies have been automatically disabled.";
            Log.Tml.Error(message, error);
            if (Main.dedServ)
                Console.WriteLine($"{message}\n{error}");
            return false;
        }
        if (Main.dedServ)
            Messages.UseNetMods(ModLoader.Mods.Where(mod => mod.Side != ModSide.Server).Select(mod => mod.Name).ToArray());
        Log.Tml.Info($"Mod Load Completed in {clock.ElapsedMilliseconds}ms");
        return true;
    }

    /// <summary>As in the game, the world is cleared first, and an exception in unloading is fatal.</summary>
    public static void Reload()
    {
        try
        {
            Saves.ClearWorld();
            Unload();
        }
        catch (Exception error)
        {
            Log.Tml.Fatal($"One or more errors occurred while unloading and tModLoader must be restarted to prevent further issues.\n{error}");
            Environment.Exit(-1);
        }
        while (!TryLoad())
            Unload();
        ModLoader.OnSuccessfulLoad?.Invoke();
        ModLoader.OnSuccessfulLoad = null;
    }

    /// <summary>Unloads every mod, and warns of each that something still holds on to.</summary>
    public static void Unload()
    {
        var watched = Release();
        for (int round = 0; round < 10 && watched.Any(each => each.Context.IsAlive); round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
            System.Threading.Thread.Sleep(round * 10);
        }
        foreach ((string name, _) in watched.Where(each => each.Context.IsAlive))
            Log.Tml.Warn($"{name} AssemblyLoadContext still using memory. Some classes are being held by Terraria or another mod. Use a heap dump to figure out why.");
        Log.Tml.Info("The stand-in has unloaded its mods.");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    private static (string Name, WeakReference Context)[] Release()
    {
        Log.Tml.Info("Unloading mods");
        foreach (Mod mod in ModLoader.Mods.Reverse())
        {
            mod.Unload();
            Enumerable.Reverse(mod.content).ToList().ForEach(each => each.Unload());
        }
        Server.updateConnectedClients = Netplay.Original;
        ChatDetours.Reset();
        Detours.Clear();
        Npcs.ForEach(npc => NPCID.Search.Remove(npc.Type));
        Items.ForEach(item => ItemID.Search.Remove(item.Type));
        Each<ModTile>(tile => TileID.Search.Remove(tile.Type));
        Array.ForEach(Main.player, player => player.ForgetMods());
        (Main.ItemDropsDB, Main.recipe, Recipe.numRecipes) = (new(), new Recipe[Main.recipe.Length], 0);
        NPCShopDatabase.shops.Clear();
        Terraria.ObjectData.TileObjectData.ForgetMods();
        held.ForEach(file => file.Dispose());
        contexts.ForEach(context => context.Unload());
        var watched = contexts.Select(context => (context.Name, new WeakReference(context, trackResurrection: true))).ToArray();
        ModLoader.Mods = [];
        Messages.NetMods = [];
        Array.ForEach<System.Collections.IList>([Npcs, Items, Systems, everything, contexts, held], list => list.Clear());
        Instances.Clear();
        Terraria.Localization.LanguageManager.Instance.texts.Clear();
        Log.PastExceptions.Clear();
        (Logging.previousException, SystemLoader.unloadDetour) = (null, null);
        return watched;
    }

    private static TmodFile[] Sorted(TmodFile[] files)
    {
        var (visited, sorted) = (new HashSet<string>(), new List<TmodFile>());
        TmodFile[] byName = files.OrderBy(file => file.Name, StringComparer.InvariantCulture).ToArray();
        void Visit(TmodFile file)
        {
            if (!visited.Add(file.Name))
                return;
            foreach (TmodFile earlier in byName.Where(other => file.Properties.List("sortAfter").Contains(other.Name) || other.Properties.List("sortBefore").Contains(file.Name)))
                Visit(earlier);
            sorted.Add(file);
        }
        Array.ForEach(byName, Visit);
        return [.. sorted];
    }

    private static void CheckReferences(TmodFile file, TmodFile[] files)
    {
        foreach (string[] reference in file.Properties.List("modReferences").Select(each => each.Split('@')))
        {
            TmodFile found = Array.Find(files, other => other.Name == reference[0]) ?? throw new Exception($"Missing mod: {reference[0]} required by {file.Name}");
            if (reference.Length > 1 && found.Version < new Version(reference[1]))
                throw new Exception($"{file.Name} requires {found.Name} version {reference[1]} or greater but version {found.Version} is installed");
        }
    }

    private static void Disable(string name, TmodFile[] files)
    {
        ModFinder.Enabled = [.. ModFinder.Enabled.Except([name])];
        foreach (TmodFile dependent in files.Where(file => ModFinder.Enabled.Contains(file.Name) && file.Properties.Names("modReferences").Contains(name)))
            Disable(dependent.Name, files);
    }

    private static Mod Instantiate(TmodFile file)
    {
        var context = new ModContext(file.Name);
        contexts.Add(context);
        foreach (string library in file.Properties.List("dllReferences"))
            context.LoadFromStream(new MemoryStream(file.Files[$"lib/{library}.dll"]));
        Stream symbols = file.Files.TryGetValue(file.Name + ".pdb", out byte[] bytes) ? new MemoryStream(bytes) : null;
        Assembly code = context.LoadFromStream(new MemoryStream(file.Files[file.Name + ".dll"]), symbols);
        if (code.GetName().Name != file.Name)
            throw new Exception($"Mod name {file.Name} does not match assembly name {code.GetName().Name}");
        if (!code.GetTypes().Any(type => type.Namespace?.StartsWith(file.Name) == true))
            throw new Exception("Namespace and Folder name do not match. The top level namespace must match the folder name.");
        var mod = (Mod)Activator.CreateInstance(code.GetTypes().SingleOrDefault(type => type.IsSubclassOf(typeof(Mod))) ?? typeof(Mod), nonPublic: true);
        (mod.file, mod.Code, mod.Logger, mod.Side) = (file, code, new Log(file.Name), file.Properties.Side);
        return mod;
    }

    private static void LoadContent(Mod mod)
    {
        Log.Tml.Info($"Adding Content: {mod.Name} v{mod.Version}");
        Type[] types = mod.Code.GetTypes().Where(type => !type.IsAbstract && !type.ContainsGenericParameters).OrderBy(type => type.FullName, StringComparer.InvariantCulture).ToArray();
        Instances[mod.GetType()] = mod;
        LocalizationLoader.Autoload(mod);
        mod.loading = true;
        foreach (Type type in types.Where(type => type.IsSubclassOf(typeof(ModConfig))))
            ConfigManager.Add(mod, (ModConfig)Activator.CreateInstance(type));
        foreach (Type type in types.Where(type => type.IsAssignableTo(typeof(ILoadable)) && Autoloads(type)))
            mod.AddContent((ILoadable)Activator.CreateInstance(type, nonPublic: true));
        mod.Load();
        mod.GetContent<ModSystem>().ToList().ForEach(system => system.OnModLoad());
        mod.loading = false;
    }

    private static bool Autoloads(Type type) => type.GetCustomAttribute<AutoloadAttribute>()?.Value != false
        && type.GetCustomAttribute<AutoloadAttribute>()?.Side != (Main.dedServ ? ModSide.Client : ModSide.Server)
        && type.GetConstructor(BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic, Type.EmptyTypes) != null;

    private static void SetUpContent(Mod mod) => mod.GetContent<ModType>().ToList().ForEach(each => each.SetStaticDefaults());

    private static void AddRules(Mod mod)
    {
        foreach (ModNPC npc in mod.GetContent<ModNPC>())
        {
            npc.ModifyNPCLoot(new NPCLoot(npc.Type, Main.ItemDropsDB));
            npc.AddShops();
        }
        foreach (ModItem item in mod.GetContent<ModItem>())
        {
            item.ModifyItemLoot(new ItemLoot(item.Type, Main.ItemDropsDB));
            item.AddRecipes();
        }
        foreach (GlobalNPC hooks in mod.GetContent<GlobalNPC>())
        {
            hooks.ModifyGlobalLoot(new GlobalLoot(Main.ItemDropsDB));
            hooks.ModifyNPCLoot(NPC.Create(0, Terraria.ID.NPCID.Bunny), new NPCLoot(Terraria.ID.NPCID.Bunny, Main.ItemDropsDB));
        }
        mod.GetContent<ModSystem>().ToList().ForEach(system => system.AddRecipes());
    }

    private static void FinishContent(Mod mod)
    {
        mod.PostSetupContent();
        mod.GetContent<ModSystem>().ToList().ForEach(system => system.PostSetupContent());
    }

    private sealed class ModContext(string name) : AssemblyLoadContext(name, isCollectible: true)
    {
        protected override Assembly Load(AssemblyName wanted) => contexts.SelectMany(each => each.Assemblies).FirstOrDefault(each => each.GetName().Name == wanted.Name);
    }
}
