namespace TmlRun;

/// <summary>This group has the verbs that read the world, the player and the loaded content. They change nothing.</summary>
public sealed partial class Inspection : VerbGroup
{
    internal override void Attach(Session session) => session.FrameStarted += TileEntities.RememberShapes;
}
