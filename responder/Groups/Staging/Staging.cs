namespace TmlRun;

/// <summary>The verbs that set a scene, and act on it with no player.</summary>
public sealed class Staging : VerbGroup
{
    internal override void Attach(Session session)
    {
        session.Mod.AddContent(new TmlRunClock());
        var pace = new Pace(session);
        session.Serve("arena", "Clear a flat floor at the world's spawn.", Needs.Server, "width height", Building.Arena);
        session.Serve("place", "Place a whole object, with its tile entity.", Needs.Server, "tile at style", Building.Place);
        session.Serve("break", "Break a tile, with its drops.", Needs.Server, "at", Building.Break);
        session.Serve("liquid", "Fill an area with a liquid.", Needs.Server, "kind area", Building.Pour);
        session.Serve("strike", "Hit NPCs.", Needs.Server, "npc damage", Fighting.Strike);
        session.Serve("kill", "Kill NPCs, with their loot.", Needs.Server, "npc", Fighting.Kill);
        session.Serve("set_world", "Set progress, what happens by itself, and whether the clock runs.", Needs.Nothing,
            "hardmode blood_moon downed natural_spawns clock holiday random_events active_town_npcs", arguments => Rules.Set(session, arguments));
        session.Serve("seed", "Seed the random numbers.", Needs.Nothing, "seed", arguments => Rules.Seed(session.Stage, arguments));
        session.Serve("speed", "Fast-forward a managed server that has no client.", Needs.Server, "times", pace.Set);
    }
}
