namespace TmlRun;

/// <summary>This group has the verbs that look for faults which a mod shows only after a save, over the network or on a client.</summary>
public sealed partial class Checking : VerbGroup;
