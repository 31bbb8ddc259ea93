using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Terraria;
using Terraria.DataStructures;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace TmlRun;

/// <summary>A target is the class that a request names, and the way to its live instance. It is never a prototype.</summary>
internal sealed class Target
{
    private readonly string name;
    private readonly string playerName;
    private readonly Mod mod;

    /// <summary>This is the object that the loader made, or the one that belongs to the request's entity.</summary>
    private readonly object instance;

    private readonly bool hasEntity;

    public Target(string name, string handle, string playerName)
    {
        (this.name, this.playerName, hasEntity) = (name, playerName, handle != null);
        if (hasEntity && playerName != null)
            throw new Refusal("give an entity or a player, and not both");
        if (name == null && !hasEntity)
            throw new Refusal("name a class, as Mod/Class, or give an entity");
        (Type, instance) = hasEntity ? OfEntity(EntityHandles.Find(handle)) : ByName();
        mod = ModTypes.Owner(Type);
        if (playerName != null && instance is not ModPlayer)
            throw new Refusal($"{name} is no ModPlayer, so a player has none");
    }

    public Type Type { get; }

    /// <summary>Returns the side whose copy counts: <c>server</c>, <c>client</c>, or <c>both</c> for a config that the game keeps alike.</summary>
    public string Owner => instance switch
    {
        ModConfig config => config.Mode == ConfigScope.ClientSide ? "client" : "both",
        ModPlayer when Side != ModSide.Server => "client",
        _ => Side == ModSide.Client ? "client" : "server",
    };

    public bool IsOwnedHere => Owner == "client" ? OwnPlayer.Exists : Session.OwnsWorld;

    /// <summary>Returns the side that loads the class, or the class that it is nested in.</summary>
    private ModSide Side => mod.Side is ModSide.Client or ModSide.Server ? mod.Side : SideOf(Type);

    /// <summary>Returns what holds the class's fields on this side, or refuses if this side doesn't load it.</summary>
    public Holder Open()
    {
        if (Side == (Main.dedServ ? ModSide.Client : ModSide.Server))
            throw new Refusal($"{name} is loaded only on a {(Main.dedServ ? "client, and this is a server" : "server, and this is a client")}");
        if (hasEntity)
            return new Holder(Type, instance, WithStatics: true);
        if (instance is ModPlayer prototype)
            return new Holder(Type, FindPlayer()?.GetModPlayer(prototype), WithStatics: true, "each player has its own; name one, ask a client, or launch a bot");
        if (IsOfEntities(Type))
            return new Holder(Type, null, WithStatics: true, "each entity has its own; give a row of one");
        return new Holder(Type, instance, WithStatics: true, "the loader has made no instance of this class; reach one through a field that holds it");
    }

    /// <summary>Tells whether a class's live instances belong to entities, so that the loader's own is only a prototype.</summary>
    private static bool IsOfEntities(Type type) => ClassNames.IsA(type, "ModNPC", "ModItem", "ModProjectile", "ModTileEntity", "GlobalNPC", "GlobalItem", "GlobalProjectile");

    private static ModSide SideOf(Type type) => type == null ? ModSide.Both : type.GetCustomAttribute<AutoloadAttribute>()?.Side ?? SideOf(type.DeclaringType);

    /// <summary>Returns the named player, or else this side's own or a server's only one, or null.</summary>
    private Player FindPlayer()
    {
        Player[] online = Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).ToArray();
        if (playerName == null)
            return OwnPlayer.Current ?? (online is [Player only] ? only : null);
        return Array.Find(online, player => player.name == playerName) ?? throw new Refusal(
            $"there is no player {Words.Quote(playerName)}; " + (online is [] ? "nobody is online" : $"online are {Words.List(online.Select(player => player.name))}"));
    }

    private (Type, object) ByName()
    {
        (Type Type, object Instance)[] found = Candidates();
        if (found.Length == 1 || (IsOfEntities(found[0].Type) && found.All(each => each.Type == found[0].Type)))
            return found[0];
        Mod its = ModTypes.Owner(found[0].Type);
        Dictionary<Type, string> names = ClassNames.Of(its);
        var choices = found.Select(each => found.Count(other => other.Type == each.Type) > 1 ? (each.Instance as ModType)?.FullName : names.GetValueOrDefault(each.Type));
        throw new Refusal($"{found.Length} things are named {Words.Quote(name)}; write one of {Words.List(choices.Order(StringComparer.Ordinal).Take(20))}");
    }

    /// <summary>Lists the classes that the name may mean, each with each instance that the loader has. It refuses if there is none.</summary>
    private (Type Type, object Instance)[] Candidates()
    {
        if (name.Split('/', 2) is not [string modName, string own])
            throw new Refusal($"{Words.Quote(name)} is not a class; write Mod/Class");
        Mod its = ClassNames.ModNamed(modName);
        object[] loaded = [its, .. its.GetContent<ILoadable>()];
        Type[] types = ClassNames.ClassesOf(its).Where(type => own.EndsWith(type.Name, StringComparison.Ordinal) && ClassNames.Endings(type).Contains(own)).ToArray();
        // A class's whole name may be the end of another's.
        if (Array.Find(types, type => ClassNames.Endings(type).Last() == own) is Type exact)
            types = [exact];
        var byClass = types.SelectMany(type => loaded.Where(each => each.GetType() == type).DefaultIfEmpty(ConfigOf(type)).Select(each => (type, each))).ToArray();
        // A mod may load one class several times, under names of its own.
        var found = byClass is not [] ? byClass
            : loaded.Where(each => each is ModType content && ModTypes.Owner(each.GetType()) != null && content.Name == own).Select(each => (each.GetType(), each)).ToArray();
        return found is not [] ? found : throw new Refusal(ClassNames.Of(its) is { Count: > 0 } names
            ? $"unknown class {Words.Quote(name)}; the nearest are {Words.Nearest(name, names.Values)}; content('class', '{modName}') lists all {names.Count}"
            : $"unknown class {Words.Quote(name)}; {modName} has none that a recipe can reach");
    }

    private static ModConfig ConfigOf(Type type) =>
        type.IsSubclassOf(typeof(ModConfig)) ? typeof(ModContent).GetMethod(nameof(ModContent.GetInstance)).MakeGenericMethod(type).Invoke(null, null) as ModConfig : null;

    /// <summary>Returns the entity's instance of the named class, or with no name its ModNPC, ModItem, ModProjectile or ModTileEntity.</summary>
    private (Type, object) OfEntity(object entity)
    {
        object own = entity switch { NPC npc => npc.ModNPC, Item item => item.ModItem, Projectile projectile => projectile.ModProjectile, _ => entity as ModTileEntity };
        object[] attached = GlobalsOf(entity).Prepend(own).Where(each => each != null && ModTypes.Owner(each.GetType()) != null).ToArray();
        Type[] wanted = name == null ? [own?.GetType()] : Candidates().Select(each => each.Type).ToArray();
        object[] found = attached.Where(each => wanted.Contains(each.GetType())).ToArray();
        if (found is [object only])
            return (only.GetType(), only);
        string has = attached is [] ? "none" : Words.List(attached.Select(each => ClassNames.Of(ModTypes.Owner(each.GetType())).GetValueOrDefault(each.GetType(), each.GetType().Name)));
        string problem = name == null ? "is no mod's own" : found is [] ? $"has no {name}" : $"has {found.Length} classes named {name}";
        throw new Refusal($"this {(entity is TileEntity ? "tile entity" : entity.GetType().Name)} {problem}; of mods' classes it has {has}");
    }

    private static IEnumerable<object> GlobalsOf(object entity) => entity switch
    {
        NPC npc => ModContent.GetContent<GlobalNPC>().Select(each => npc.TryGetGlobalNPC(each, out GlobalNPC its) ? its : null),
        Item item => ModContent.GetContent<GlobalItem>().Select(each => item.TryGetGlobalItem(each, out GlobalItem its) ? its : null),
        Projectile projectile => ModContent.GetContent<GlobalProjectile>().Select(each => projectile.TryGetGlobalProjectile(each, out GlobalProjectile its) ? its : null),
        _ => [],
    };
}
