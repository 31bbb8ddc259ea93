namespace TmlRun;

/// <summary>The verbs that read the world, the player and the loaded content. They change nothing.</summary>
public sealed class Inspection : VerbGroup
{
    internal override void Attach(Session session)
    {
        session.Framing += TileEntities.RememberShapes;
        session.Serve("world", "Report the clock, the weather and progress.", Needs.Nothing, "", _ => StateReads.World(session));
        session.Serve("player", "Report a player's stats and belongings.", Needs.Nothing, "name", StateReads.Character);
        session.Serve("tile", "Report one tile, with its tile entity.", Needs.Nothing, "at", StateReads.OneTile);
        session.Serve("saved", "Report what a ModPlayer or ModSystem would save.", Needs.Nothing, "name", StateReads.Saved);
        session.Serve("chests", "List the chests and their items.", Needs.Server, "item", StateReads.Chests);
        session.Serve("crafting", "List the recipes that make an item.", Needs.Nothing, "item", ContentReads.Crafting);
        session.Serve("loot", "List the drop rules of NPCs and bags.", Needs.Nothing, "npc item drops", ContentReads.Loot);
        session.Serve("shop", "List what NPCs sell.", Needs.Nothing, "npc item", ContentReads.Shop);
        session.Serve("info", "Report the defaults of some content.", Needs.Nothing, "kind content", ContentReads.Info);
    }
}
