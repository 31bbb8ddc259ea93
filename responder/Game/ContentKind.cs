using System;
using System.Collections.Generic;
using System.Linq;
using ReLogic.Reflection;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// This class looks up one kind of content, vanilla and modded, by id and by name.
/// Nothing is kept, because the loader replaces the name tables while mods load.
/// </summary>
internal sealed class ContentKind(string kind, Func<IdDictionary> names, int lowest, Func<int> count)
{
    private const string VanillaPrefix = "Terraria/";

    public static readonly ContentKind Npcs = new("npc", () => NPCID.Search, NPCID.NegativeIDCount + 1, () => NPCLoader.NPCCount);
    public static readonly ContentKind Items = new("item", () => ItemID.Search, 1, () => ItemLoader.ItemCount);
    public static readonly ContentKind Projectiles = new("projectile", () => ProjectileID.Search, 1, () => ProjectileLoader.ProjectileCount);
    public static readonly ContentKind Tiles = new("tile", () => TileID.Search, 0, () => TileLoader.TileCount);
    public static readonly ContentKind Walls = new("wall", () => WallID.Search, 1, () => WallLoader.WallCount);
    public static readonly ContentKind Buffs = new("buff", () => BuffID.Search, 1, () => BuffLoader.BuffCount);
    public static readonly ContentKind Prefixes = new("prefix", () => PrefixID.Search, 1, () => PrefixLoader.PrefixCount);

    /// <summary>Lists the ids of all loaded content of this kind.</summary>
    public IEnumerable<int> Ids => Enumerable.Range(lowest, count() - lowest).Where(id => Exists(id));

    public string Kind => kind;

    /// <summary>Returns the kind with a name such as "npc", in any case.</summary>
    public static ContentKind Named(string name) =>
        new[] { Npcs, Items, Projectiles, Tiles, Walls, Buffs, Prefixes }.First(each => each.Kind.Equals(name, StringComparison.OrdinalIgnoreCase));

    /// <summary>Returns the internal name of the content with an id.</summary>
    public string NameOf(int id) => names().TryGetName(id, out string name) ? name : id.ToString();

    /// <summary>Returns the id of the content that a request's field names, or refuses unknown content.</summary>
    public int ReadId(Arguments arguments, string field) => arguments.Raw(field) switch
    {
        long id when Exists(id) => (int)id,
        long id => throw new Refusal($"unknown {kind} {id}; ids run from {lowest} to {count() - 1}{(lowest == 0 ? "" : ", and 0 means none")}"),
        string name when Find(name) is int id => id,
        string name => throw new Refusal($"unknown {kind} {Words.Quote(name)}; the nearest are {Words.Nearest(name, Ids.Select(NameOf))}"),
        _ => throw arguments.Wrong(field, "an id, a vanilla name or Mod/Name"),
    };

    // Only for tiles is 0 a thing: dirt.
    private bool Exists(long id) => id >= lowest && id < count() && (id != 0 || lowest == 0);

    /// <summary>Returns the id of the content with a name, or null.</summary>
    private int? Find(string name) =>
        names().TryGetId(name.StartsWith(VanillaPrefix, StringComparison.Ordinal) ? name[VanillaPrefix.Length..] : name, out int id) && Exists(id) ? id : null;
}
