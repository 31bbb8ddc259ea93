using System;
using System.Linq;
using Terraria;

namespace TmlRun;

/// <summary>This class finds the NPCs that a request means: those with some handles, those with an id, or else all but the town's.</summary>
internal static class ChosenNpcs
{
    /// <summary>Runs a verb on the NPCs. It refuses if there is none of that kind.</summary>
    /// <remarks>One that is gone is an error and no refusal, because the scenario has gone wrong, and not the request.</remarks>
    public static Reply Run(int? id, string[] handles, Func<NPC[], Reply> act)
    {
        if (handles != null)
            return RunOnHandles(handles, npcs => npcs.Select(npc => Responder.Running.Stage.Npcs.FailureIfDeparted(npc)).FirstOrDefault(failure => failure != null) ?? act(npcs));
        if (Responder.Running.Stage.Npcs.FailureIfDeparted(id) is Reply failure)
            return failure;
        NPC[] found = Main.npc.Take(Main.maxNPCs).Where(npc => npc.active && (id == null ? !npc.townNPC : EntityInfo.Matches(npc, id.Value))).ToArray();
        return found.Length > 0 ? act(found)
            : throw new Refusal($"there is no {(id == null ? "NPC but the town's" : ContentKind.Npcs.NameOf(id.Value))} in the world; spawn one first");
    }

    /// <summary>Runs a verb on the NPCs with some handles, if all of them are still there.</summary>
    public static Reply RunOnHandles(string[] handles, Func<NPC[], Reply> act)
    {
        if (EntityHandles.FailureIfForeign(handles) is Reply failure)
            return failure;
        object[] found = handles.Distinct().Select(EntityHandles.FindOrNull).ToArray();
        if (found.Length == 0 || found.Any(each => each is not (NPC or null)))
            return Reply.Error("this takes rows of NPCs, from find(npc=…) or spawn");
        int gone = found.Count(each => each == null);
        return gone == 0 ? act(found.Cast<NPC>().ToArray())
            : Reply.Error($"{(found.Length == 1 ? "the chosen NPC is" : $"{gone} of the {found.Length} chosen NPCs are")} gone, and another may have the slot by now");
    }
}
