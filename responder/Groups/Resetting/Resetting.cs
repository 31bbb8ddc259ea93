using System;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>The verbs that start afresh without a new process. Only a managed game serves them.</summary>
public sealed class Resetting : VerbGroup
{
    private const int BusyMenu = 10;

    private Session session;
    private Action restore;

    internal override void Attach(Session session)
    {
        this.session = session;
        session.Framing += Remember;
        session.Serve("reset", "Put the scene and the player back as at launch.", Needs.Nothing, "", _ => Reset());
        session.Serve("reenter", "Save, leave and enter a singleplayer world again.", Needs.Client, "", _ => Reenter());
    }

    private void Remember()
    {
        if (restore != null || session.Manager == null)
            return;
        // If remembering fails, it is not tried on every frame.
        restore = () => throw new InvalidOperationException("the state at launch could not be kept; the log says why");
        restore = (Session.OwnsWorld ? TileMemory.Keep() + SceneMemory.Keep() : null) + (Main.dedServ ? null : PlayerMemory.Keep());
    }

    private Reply Reset()
    {
        session.ManagerFor("reset");
        foreach (Projectile projectile in Main.projectile)
            projectile.active = false;
        restore();
        session.Reset();
        return Reply.Ok(new Row());
    }

    /// <summary>What "Save and Exit" and then the two menus do. The game saves and loads on other threads.</summary>
    private Reply Reenter()
    {
        session.ManagerFor("reenter");
        if (Main.netMode != NetmodeID.SinglePlayer)
            throw new Refusal("only a singleplayer game can enter its world again in one process; launch it as singleplayer, or restart with saving");
        string character = Main.ActivePlayerFileData.Path;
        bool left = false;
        SystemLoader.PreSaveAndQuit();
        (session.Travelling, Main.menuMode, Main.gameMenu) = (true, BusyMenu, true);
        WorldGen.SaveAndQuit(() => left = true);
        return Reply.Later(() =>
        {
            if (!left)
                return null;
            Player.LoadPlayer(character, cloudSave: false).SetAsActive();
            Main.menuMode = BusyMenu;
            WorldGen.playWorld();
            return Reply.Later(() => (session.Travelling = !session.InWorld || Main.gameMenu) ? null : Reply.Ok(new Row()));
        });
    }
}
