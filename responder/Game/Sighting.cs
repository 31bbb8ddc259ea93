using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>An NPC, item or projectile as rows show it. Id differs from Type only for an NPC's variant.</summary>
internal sealed record Sighting(Catalogue Catalogue, int Id, int Type, string DisplayName, int[] Tile, Row Details, string BaseDetails)
{
    public int Slot { get; private init; }

    public static Sighting Of(NPC npc) => new(
        Catalogue.Npcs, npc.netID, npc.type, npc.TypeName, Area.TileOf(npc),
        new Row { ["life"] = npc.life, ["life_max"] = npc.lifeMax }, $"life={npc.life}/{npc.lifeMax}");

    public static Sighting Of(Item item) => new(
        Catalogue.Items, item.type, item.type, item.Name, Area.TileOf(item),
        new Row { ["stack"] = item.stack }, $"stack={item.stack}");

    public static Sighting Of(Projectile projectile) => new(
        Catalogue.Projectiles, projectile.type, projectile.type, projectile.Name, Area.TileOf(projectile),
        new Row { ["owner"] = projectile.owner }, $"owner={projectile.owner}");

    public static int SlotsOf(Catalogue kind) =>
        kind == Catalogue.Npcs ? Main.maxNPCs : kind == Catalogue.Items ? Main.maxItems : Main.maxProjectiles;

    /// <summary>Everything of that kind that is in the world now.</summary>
    public static IEnumerable<Sighting> All(Catalogue kind)
    {
        Entity[] slots = kind == Catalogue.Npcs ? Main.npc : kind == Catalogue.Items ? Main.item : Main.projectile;
        return Enumerable.Range(0, SlotsOf(kind)).Where(slot => slots[slot] is { active: true }).Select(slot => Of(slots[slot]) with { Slot = slot });
    }

    /// <summary>A negative id is one variant; any other is the type, with its variants.</summary>
    public bool Is(int id) => id == (id < 0 ? Id : Type);

    public Row Names() => new() { ["name"] = Catalogue.NameOf(Id), ["display_name"] = DisplayName };

    public Row Labels() => Names().With(new Row { ["tile"] = Tile });

    private static Sighting Of(Entity entity) => entity switch
    {
        NPC npc => Of(npc),
        Item item => Of(item),
        _ => Of((Projectile)entity),
    };
}
