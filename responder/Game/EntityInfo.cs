using System;
using System.Collections.Generic;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This is an NPC, item or projectile as rows show it. Id differs from Type only for an NPC's variant.</summary>
internal sealed record EntityInfo(ContentKind ContentKind, int Id, int Type, string DisplayName, int[] Tile, Row Details, string BaseDetails)
{
    public int Slot { get; private init; }

    public static EntityInfo Of(NPC npc) => new(
        ContentKind.Npcs, npc.netID, npc.type, npc.TypeName, Area.TileOf(npc),
        new Row { ["life"] = npc.life, ["life_max"] = npc.lifeMax }, $"life={npc.life}/{npc.lifeMax}");

    public static EntityInfo Of(Item item) => new(
        ContentKind.Items, item.type, item.type, item.Name, Area.TileOf(item),
        new Row { ["stack"] = item.stack }, $"stack={item.stack}");

    public static EntityInfo Of(Projectile projectile) => new(
        ContentKind.Projectiles, projectile.type, projectile.type, projectile.Name, Area.TileOf(projectile),
        new Row { ["owner"] = projectile.owner }, $"owner={projectile.owner}");

    /// <summary>Returns how many slots the game has for a kind of entity.</summary>
    public static int SlotsOf(ContentKind kind) =>
        kind == ContentKind.Npcs ? Main.maxNPCs : kind == ContentKind.Items ? Main.maxItems : Main.maxProjectiles;

    /// <summary>Lists every entity of that kind that is in the world now.</summary>
    public static IEnumerable<EntityInfo> All(ContentKind kind)
    {
        Entity[] slots = kind == ContentKind.Npcs ? Main.npc : kind == ContentKind.Items ? Main.item : Main.projectile;
        return Enumerable.Range(0, SlotsOf(kind)).Where(slot => slots[slot] is { active: true }).Select(slot => Of(slots[slot]) with { Slot = slot });
    }

    /// <summary>Returns the entity in this row's slot.</summary>
    public Entity Entity => ContentKind == ContentKind.Npcs ? Main.npc[Slot] : ContentKind == ContentKind.Items ? Main.item[Slot] : Main.projectile[Slot];

    /// <summary>Tells whether an NPC is in the world. One whose update throws is replaced in its slot, and stays active.</summary>
    public static bool Exists(NPC npc) => npc.active && Main.npc.ElementAtOrDefault(npc.whoAmI) == npc;

    /// <summary>Returns the NPC nearest to a player of those that pass a test, or null.</summary>
    public static NPC NearestNpc(Player player, Func<NPC, bool> isWanted) =>
        Main.npc.Take(Main.maxNPCs).Where(npc => npc.active && isWanted(npc)).MinBy(npc => player.DistanceSQ(npc.Center));

    /// <summary>Tells whether an NPC has an id, as <see cref="Is"/> does.</summary>
    public static bool Matches(NPC npc, int id) => id == (id < 0 ? npc.netID : npc.type);

    /// <summary>Tells whether it has an id. A negative id is one variant; any other is the type, with its variants.</summary>
    public bool Is(int id) => id == (id < 0 ? Id : Type);

    /// <summary>Returns its internal name and display name.</summary>
    public Row Names() => new() { ["name"] = ContentKind.NameOf(Id), ["display_name"] = DisplayName };

    /// <summary>Returns its internal name, display name and tile.</summary>
    public Row NamesAndTile() => Names().With(new Row { ["tile"] = Tile });

    private static EntityInfo Of(Entity entity) => entity switch
    {
        NPC npc => Of(npc),
        Item item => Of(item),
        _ => Of((Projectile)entity),
    };
}
