using System;
using System.Collections.Generic;
using System.Linq;
using ReLogic.Reflection;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>
/// One kind of content, vanilla and modded, by id and by name.
/// Nothing is kept, because the loader replaces the name tables while mods load.
/// </summary>
internal sealed class Catalogue(string kind, Func<IdDictionary> names, int lowest, Func<int> count)
{
    private const string VanillaPrefix = "Terraria/";

    public static readonly Catalogue Npcs = new("npc", () => NPCID.Search, NPCID.NegativeIDCount + 1, () => NPCLoader.NPCCount);
    public static readonly Catalogue Items = new("item", () => ItemID.Search, 1, () => ItemLoader.ItemCount);
    public static readonly Catalogue Projectiles = new("projectile", () => ProjectileID.Search, 1, () => ProjectileLoader.ProjectileCount);
    public static readonly Catalogue Tiles = new("tile", () => TileID.Search, 0, () => TileLoader.TileCount);
    public static readonly Catalogue Buffs = new("buff", () => BuffID.Search, 1, () => BuffLoader.BuffCount);
    public static readonly Catalogue Prefixes = new("prefix", () => PrefixID.Search, 1, () => PrefixLoader.PrefixCount);

    public IEnumerable<int> Ids => Enumerable.Range(lowest, count() - lowest).Where(id => Exists(id));

    public string Kind => kind;

    /// <summary>The one of these that the field "kind" names.</summary>
    public static Catalogue Choose(Arguments arguments, params Catalogue[] choices)
    {
        string chosen = arguments.Choice("kind", choices.Select(choice => choice.Kind).ToArray());
        return choices.First(choice => choice.Kind == chosen);
    }

    public string NameOf(int id) => names().TryGetName(id, out string name) ? name : id.ToString();

    /// <summary>The id of the content that a field names.</summary>
    public int Read(Arguments arguments, string field) => arguments.Raw(field) switch
    {
        long id when Exists(id) => (int)id,
        long id => throw new Refusal($"unknown {kind} {id}; ids run from {lowest} to {count() - 1}{(lowest == 0 ? "" : ", and 0 means none")}"),
        string name when Find(name) is int id => id,
        string name => throw new Refusal($"unknown {kind} {Words.Quote(name)}; the nearest are {Words.Nearest(name, Ids.Select(NameOf))}"),
        _ => throw arguments.Wrong(field, "an id, a vanilla name or Mod/Name"),
    };

    // Only for tiles is 0 a thing: dirt.
    private bool Exists(long id) => id >= lowest && id < count() && (id != 0 || lowest == 0);

    private int? Find(string name) =>
        names().TryGetId(name.StartsWith(VanillaPrefix, StringComparison.Ordinal) ? name[VanillaPrefix.Length..] : name, out int id) && Exists(id) ? id : null;
}
