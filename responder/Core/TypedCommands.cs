namespace TmlRun;

/// <summary>This is what the Chat group asks of the Commands group. Neither names the other, so either can be left out.</summary>
internal abstract class TypedCommands
{
    /// <summary>This is the Commands group's implementation, or null while that group is off.</summary>
    public static TypedCommands Current { get; set; }

    /// <summary>Offers a line to the mods' commands, as this side's chat box does. Returns null if none takes it.</summary>
    public abstract Reply RunInChat(string line);

    /// <summary>Says how a line ended that a player has just sent to this side's world.</summary>
    public abstract Reply TakeOutcome(string player, string line);
}
