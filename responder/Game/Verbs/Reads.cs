using System;
using System.Linq;
using Terraria;

namespace TmlRun;

// These verbs read the world.
partial class BuiltIn
{
    private const int MaxBaseRows = 64;

    /// <summary>Reports the id and internal name of some content.</summary>
    private static Reply HandleContent(Arguments arguments, string kind, int content) =>
        Reply.Ok(new Row { ["id"] = content, ["name"] = ContentKind.Named(kind).NameOf(content) });

    /// <summary>Reports this side's state as text, which the base form puts in a file.</summary>
    private Reply HandleDiag(Arguments arguments)
    {
        string text = Session.Diag.Report();
        if (arguments.IsJson)
            return Reply.Plain(text);
        Files.Publish(Session.Mailbox.DiagPath, text);
        return Reply.InFile("DIAG", Session.Mailbox.DiagPath);
    }

    /// <summary>Lists the players in the world.</summary>
    private static Reply HandlePlayers(Arguments arguments, bool details)
    {
        Player[] players = Main.player.Take(Main.maxPlayers).Where(player => player is { active: true }).ToArray();
        var rows = players.Select(player => new Row
        {
            ["slot"] = player.whoAmI,
            ["name"] = player.name,
            ["tile"] = Area.TileOf(player),
            ["life"] = player.statLife,
            ["life_max"] = player.statLifeMax2,
        }.With(details ? RowNumbers.Of(player) : []));
        return Reply.Ok(
            $"looked at {Main.maxPlayers} player slot(s), {players.Length} active",
            new Row { ["rows"] = rows },
            players.Select(player =>
                $"  slot={player.whoAmI} name={player.name} tile={string.Join(',', Area.TileOf(player))} life={player.statLife}/{player.statLifeMax2}"));
    }

    /// <summary>Counts the tiles of each type in an area, once this side has been sent them.</summary>
    private static Reply HandleTiles(Arguments arguments, Area area) => area.Clipped.WhenLoaded(() => CountTiles(area));

    /// <summary>Answers with the count of each type of tile in the part of an area that is inside the world.</summary>
    private static Reply CountTiles(Area asked)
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
        var rows = counts.Select(type => new Row { ["id"] = type.Id, ["name"] = ContentKind.Tiles.NameOf(type.Id), ["count"] = type.Count });
        return Reply.Ok(
            $"looked at {area.Size} tile(s) of the {asked.Size} asked for, {empty} empty, {counts.Length} distinct type(s)",
            new Row { ["total"] = area.Size, ["empty"] = empty, ["rows"] = rows },
            counts.Select(type => $"  id={type.Id} count={type.Count}"));
    }

    /// <summary>Counts the entities of a kind by their id or, in the base form, by their type.</summary>
    private static Reply HandleEntities(Arguments arguments, string kind, Area? area)
    {
        if (FailureIfDeparted(kind, id: null, area) is Reply failure)
            return failure;
        EntityInfo[] seen = SelectEntities(kind, id: null, area);
        var types = seen.GroupBy(each => arguments.IsJson ? each.Id : each.Type).OrderBy(same => same.Key).ToArray();
        var rows = types.Select(same => new Row { ["id"] = same.Key, ["count"] = same.Count() }.With(same.First().Names()));
        string within = area is (int x, int y, int width, int height) ? $" in {width}x{height} tiles at {x},{y}" : "";
        return Reply.Ok(
            $"looked at {EntityInfo.SlotsOf(ContentKind.Named(kind))} {kind} slot(s){within}, {seen.Length} active, {types.Length} distinct type(s)",
            new Row { ["active"] = seen.Length, ["rows"] = rows },
            types.Select(same => $"  id={same.Key} count={same.Count()} name={same.First().DisplayName}"));
    }

    /// <summary>Lists the entities of a kind one by one, optionally only those with an id or in an area.</summary>
    private static Reply HandleFind(Arguments arguments, string kind, int? content, Area? area, bool details, string[] handles, string[] fields)
    {
        Type type = kind == ContentKind.Npcs.Kind ? typeof(NPC) : kind == ContentKind.Items.Kind ? typeof(Item) : typeof(Projectile);
        Func<object, Row> fieldsOf = GameFields.Reader(type, fields);
        if ((handles == null ? FailureIfDeparted(kind, content, area) : EntityHandles.FailureIfForeign(handles)) is Reply failure)
            return failure;
        object[] chosen = handles?.Select(EntityHandles.FindOrNull).Where(each => each != null).ToArray();
        if (chosen?.All(type.IsInstanceOfType) == false)
            return Reply.Error($"these rows are not of the kind {kind}");
        if (chosen?.OfType<NPC>().Select(npc => Responder.Running.Stage.Npcs.FailureIfDeparted(npc)).FirstOrDefault(each => each != null) is Reply departure)
            return departure;
        EntityInfo[] seen = SelectEntities(kind, content, area).Where(each => chosen?.Contains(each.Entity) != false).ToArray();
        EntityInfo[] shown = seen.Take(MaxBaseRows).ToArray();
        var rows = seen.Select(each => new Row { ["slot"] = each.Slot, ["id"] = each.Id }
            .With(each.NamesAndTile()).With(each.Details).With(details ? OptionalGroups.DetailsOf?.Invoke(each.ContentKind, each.Slot) ?? [] : [])
            .With(fieldsOf(each.Entity)));
        string ofType = content == null ? "" : $" of type {content}";
        return Reply.Ok(
            $"{seen.Length} {kind}{ofType} active, showing {shown.Length} of {EntityInfo.SlotsOf(ContentKind.Named(kind))} slot(s)",
            new Row { ["active"] = seen.Length, ["rows"] = rows },
            shown.Select(each => $"  slot={each.Slot} id={each.Type} name={each.DisplayName} tile={string.Join(',', each.Tile)} {each.BaseDetails}"));
    }

    /// <summary>Returns an error if an NPC that the request asks about has left the world, and otherwise null.</summary>
    private static Reply FailureIfDeparted(string kind, int? id, Area? area)
    {
        // An NPC that has left is in no area, so it spoils a count there only if it is asked for by name.
        if (kind != ContentKind.Npcs.Kind || (area != null && id == null))
            return null;
        return Responder.Running.Stage.Npcs.FailureIfDeparted(id);
    }

    /// <summary>Returns the entities of a kind, narrowed to an id and an area where those are given.</summary>
    private static EntityInfo[] SelectEntities(string kind, int? id, Area? area) =>
        EntityInfo.All(ContentKind.Named(kind)).Where(each => (id == null || each.Is(id.Value)) && area?.Contains(each.Tile) != false).ToArray();
}
