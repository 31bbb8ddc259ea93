namespace TmlRun;

/// <summary>The verbs that change the world or the player.</summary>
public sealed class Mutations : VerbGroup
{
    internal override void Attach(Session session)
    {
        session.Serve(new Verb("time", "Set the clock to dawn, noon, dusk or midnight.")
        {
            Needs = Needs.Server, Fields = "to", BaseForms = ["to"], Usage = "dawn|noon|dusk|midnight", Run = WorldChanges.Time,
        });
        session.Serve(new Verb("weather", "Set the weather to clear, rain or storm.")
        {
            Needs = Needs.Server, Fields = "to", BaseForms = ["to"], Usage = "clear|rain|storm", Run = WorldChanges.Weather,
        });
        session.Serve(new Verb("spawn", "Spawn id[,count] NPCs at the world's spawn.")
        {
            Needs = Needs.Server, Fields = "npc count at", BaseForms = ["npc", "npc,count"], Usage = "id[,count]", Run = WorldChanges.Spawn,
        });
        session.Serve(new Verb("despawn", "Remove the NPCs with an id, or all but town NPCs.")
        {
            Needs = Needs.Server, Fields = "npc", BaseForms = ["npc"], Usage = "id|all", Run = WorldChanges.Despawn,
        });
        session.Serve(new Verb("settile", "Fill x,y,w,h with one type of tile.")
        {
            Needs = Needs.Server, Fields = "area tile", BaseForms = ["area:4,tile"], Usage = "x,y,w,h,type", Run = TileChanges.Set,
        });
        session.Serve(new Verb("cleartile", "Remove the tiles in x,y,w,h.")
        {
            Needs = Needs.Server, Fields = "area", BaseForms = ["area:4"], Usage = "x,y,w,h", Run = TileChanges.Clear,
        });
        session.Serve(new Verb("give", "Put id[,count] of an item in the player's inventory.")
        {
            Needs = Needs.Client, Fields = "item count prefix slot", BaseForms = ["item", "item,count"], Usage = "id[,count]", Run = PlayerChanges.Give,
        });
        session.Serve(new Verb("teleport", "Move the player to spawn, or to x,y.")
        {
            Needs = Needs.Client, Fields = "to", BaseForms = ["to", "to:2"], Usage = "spawn|x,y", Run = PlayerChanges.Teleport,
        });
    }

    internal static int Count(Arguments arguments, int mostInJson) =>
        arguments.Has("count") ? (int)arguments.Whole("count", 1, arguments.IsJson ? mostInJson : 50) : 1;
}
