namespace TmlRun;

/// <summary>This group has the verbs that set a scene, and act on it with no player.</summary>
public sealed partial class Staging : VerbGroup
{
    internal override void Attach(Session session) => session.Mod.AddContent(new TmlRunClock());
}
