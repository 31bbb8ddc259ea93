namespace TmlRun;

/// <summary>This responder serves every group that compiled. It names none as a type, so any folder may be left out.</summary>
internal sealed class CompanionResponder : Responder
{
    private static readonly string[] Groups = ["Mutations", "Commands", "Chat", "Inspection", "Catalog", "ModState", "Staging", "Outfitting", "Acting", "Trading", "Combat", "Wires", "Measuring", "Resetting", "Searching", "Texts", "Tooltips", "Worlds", "Checking", "Forcing", "Configs"];

    protected override void Configure() => OptionalGroups.Enable(Running, Groups);
}
