using System;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

// These verbs let several scenarios have one process, each as if it had been started for that scenario.
partial class Resetting
{
    private Checkpoint checkpoint;

    /// <summary>Copies the state of the game and its mods, or says why the game could never be put back to it.</summary>
    private Reply HandleCheckpoint(Arguments arguments)
    {
        checkpoint = null;
        Exception error = Quiet.Catch(() => checkpoint = new Checkpoint(Session), _ => true);
        string obstacle = error is null or Obstacle ? error?.Message : $"copying its state threw {error.GetType().Name}: {error.Message}";
        return Reply.Ok(new Row { ["obstacle"] = obstacle, ["objects"] = checkpoint?.Objects ?? 0 });
    }

    /// <summary>Runs the mods' hooks for leaving the world, as quitting would, and then goes back to the checkpoint.</summary>
    private Reply HandleRewind(Arguments arguments)
    {
        if (checkpoint == null)
            throw new Refusal("there is no checkpoint to go back to; send checkpoint first");
        if (checkpoint.FindObstacle() is string before)
            return Reply.Ok(new Row { ["obstacle"] = before, ["left_world"] = false });
        // A client is at its menu by then, and a server is not.
        Main.gameMenu |= !Main.dedServ;
        SystemLoader.OnWorldUnload();
        string obstacle = checkpoint.FindObstacle();
        if (obstacle == null)
            checkpoint.Restore();
        return Reply.Ok(new Row { ["obstacle"] = obstacle, ["left_world"] = true });
    }
}
