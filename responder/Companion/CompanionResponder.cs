using System;

namespace TmlRun;

/// <summary>Serves every group that compiled. It names none as a type, so any folder may be left out.</summary>
internal sealed class CompanionResponder : Responder
{
    private static readonly string[] Groups = ["Mutations", "Commands", "Chat", "Inspection", "Staging", "Outfitting", "Acting", "Resetting", "Configs"];

    protected override void Configure()
    {
        foreach (string name in Groups)
        {
            if (Mod.Code.GetType($"{nameof(TmlRun)}.{name}") is Type group)
                Running.Enable((VerbGroup)Activator.CreateInstance(group));
            else
                Running.Degrade($"the {name} group: it was left out of the build, so its verbs are not served");
        }
    }
}
