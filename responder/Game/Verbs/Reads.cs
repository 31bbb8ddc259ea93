using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>The verbs that look at the world.</summary>
internal static class Reads
{
    private const int MaxBaseRows = 64;

    public static void Attach(Session session)
    {
        session.Serve(new Verb("diag", "Report this side's state.") { Run = arguments => Report(session, arguments) });
        session.Serve(new Verb("players", "List the players in the world.") { Fields = "details", Run = Players });
        session.Serve(new Verb("tiles", "Count the tiles of each type in x,y,w,h.")
        {
            Fields = "area", BaseForms = ["area:4"], Usage = "x,y,w,h", Run = Tiles,
        });
        session.Serve(new Verb("entities", "Count the NPCs, items or projectiles of each type.")
        {
            Fields = "kind area", BaseForms = ["kind", "kind,area:4"], Usage = "npc|item|projectile[,x,y,w,h]", Run = arguments => Departed(arguments) ?? Entities(arguments),
        });
        session.Serve(new Verb("find", "List NPCs, items or projectiles one by one.")
        {
            Fields = "kind content area details", BaseForms = ["kind", "kind,content"], Usage = "npc|item|projectile[,id]", Run = arguments => Departed(arguments) ?? Find(arguments),
        });
        session.Serve(new Verb("content", "Give the id and name of loaded content.") { Fields = "kind content", BaseForms = [], Run = Identify });
    }

    private static Reply Identify(Arguments arguments)
    {
        Catalogue kind = Catalogue.Choose(arguments, Catalogue.Npcs, Catalogue.Items, Catalogue.Projectiles, Catalogue.Tiles, Catalogue.Buffs, Catalogue.Prefixes);
        int id = kind.Read(arguments, "content");
        return Reply.Ok(new Row { ["id"] = id, ["name"] = kind.NameOf(id) });
    }

    private static Reply Report(Session session, Arguments arguments)
    {
        string text = session.Diag.Report();
        if (arguments.IsJson)
            return Reply.Plain(text);
        Files.Publish(session.Mailbox.DiagPath, text);
        return Reply.InFile("DIAG", session.Mailbox.DiagPath);
    }

    private static Reply Players(Arguments arguments)
    {
        Player[] players = Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).ToArray();
        var rows = players.Select(player => new Row
        {
            ["slot"] = player.whoAmI,
            ["name"] = player.name,
            ["tile"] = Area.TileOf(player),
            ["life"] = player.statLife,
            ["life_max"] = player.statLifeMax2,
        }.With(arguments.Flag("details", otherwise: false) ? Measures.Of(player) : []));
        return Reply.Ok(
            $"looked at {Main.maxPlayers} player slot(s), {players.Length} active",
            new Row { ["rows"] = rows },
            players.Select(player =>
                $"  slot={player.whoAmI} name={player.name} tile={string.Join(',', Area.TileOf(player))} life={player.statLife}/{player.statLifeMax2}"));
    }

    private static Reply Tiles(Arguments arguments)
    {
        Area asked = Area.Read(arguments, arguments.IsJson ? long.MaxValue : Area.MaxTiles);
        return asked.Clipped.WhenLoaded(() => Count(asked));
    }

    private static Reply Count(Area asked)
    {
        Area area = asked.Clipped;
        int[] byType = new int[ushort.MaxValue + 1];
        // The game stores its tiles column after column.
        for (int x = area.X; x < area.X + area.Width; x++)
            for (int y = area.Y; y < area.Y + area.Height; y++)
                if (Main.tile[x, y] is { HasTile: true } tile)
                    byType[tile.TileType]++;
        var counts = byType.Select((count, id) => (Id: id, Count: count)).Where(type => type.Count > 0).ToArray();
        long empty = area.Size - counts.Sum(type => type.Count);
        var rows = counts.Select(type => new Row { ["id"] = type.Id, ["name"] = Catalogue.Tiles.NameOf(type.Id), ["count"] = type.Count });
        return Reply.Ok(
            $"looked at {area.Size} tile(s) of the {asked.Size} asked for, {empty} empty, {counts.Length} distinct type(s)",
            new Row { ["total"] = area.Size, ["empty"] = empty, ["rows"] = rows },
            counts.Select(type => $"  id={type.Id} count={type.Count}"));
    }

    private static Reply Entities(Arguments arguments)
    {
        (Catalogue kind, Sighting[] seen) = Select(arguments);
        var types = seen.GroupBy(each => arguments.IsJson ? each.Id : each.Type).OrderBy(same => same.Key).ToArray();
        var rows = types.Select(same => new Row { ["id"] = same.Key, ["count"] = same.Count() }.With(same.First().Names()));
        string within = arguments.Has("area") && Area.Read(arguments) is var area ? $" in {area.Width}x{area.Height} tiles at {area.X},{area.Y}" : "";
        return Reply.Ok(
            $"looked at {Sighting.SlotsOf(kind)} {kind.Kind} slot(s){within}, {seen.Length} active, {types.Length} distinct type(s)",
            new Row { ["active"] = seen.Length, ["rows"] = rows },
            types.Select(same => $"  id={same.Key} count={same.Count()} name={same.First().DisplayName}"));
    }

    private static Reply Find(Arguments arguments)
    {
        (Catalogue kind, Sighting[] seen) = Select(arguments);
        Sighting[] shown = seen.Take(MaxBaseRows).ToArray();
        bool inDetail = arguments.Flag("details", otherwise: false);
        var rows = seen.Select(each => new Row { ["slot"] = each.Slot, ["id"] = each.Id }
            .With(each.Labels()).With(each.Details).With(inDetail ? Optional.DetailsOf?.Invoke(kind, each.Slot) ?? [] : []));
        string ofType = arguments.Has("content") ? $" of type {kind.Read(arguments, "content")}" : "";
        return Reply.Ok(
            $"{seen.Length} {kind.Kind}{ofType} active, showing {shown.Length} of {Sighting.SlotsOf(kind)} slot(s)",
            new Row { ["active"] = seen.Length, ["rows"] = rows },
            shown.Select(each => $"  slot={each.Slot} id={each.Type} name={each.DisplayName} tile={string.Join(',', each.Tile)} {each.BaseDetails}"));
    }

    /// <summary>An NPC that has left is in no area, so it spoils a count there only if it is asked for by name.</summary>
    private static Reply Departed(Arguments arguments)
    {
        if (!arguments.Is("kind", Catalogue.Npcs.Kind) || (arguments.Has("area") && !arguments.Has("content")))
            return null;
        return Responder.Running.Stage.Npcs.FailureIfDeparted(arguments.Has("content") ? Catalogue.Npcs.Read(arguments, "content") : null);
    }

    private static (Catalogue, Sighting[]) Select(Arguments arguments)
    {
        Catalogue kind = Catalogue.Choose(arguments, Catalogue.Npcs, Catalogue.Items, Catalogue.Projectiles);
        int? id = arguments.Has("content") ? kind.Read(arguments, "content") : null;
        Area? area = arguments.Has("area") ? Area.Read(arguments) : null;
        return (kind, Sighting.All(kind).Where(each => (id == null || each.Is(id.Value)) && area?.Holds(each.Tile) != false).ToArray());
    }
}
