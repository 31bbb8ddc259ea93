using System;
using System.Collections.Generic;
using Terraria;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;

namespace Overgrowth;

public class Thornback : ModNPC
{
    public override void SetDefaults() => (NPC.lifeMax, NPC.width, NPC.height) = (100, 32, 32);

    public override void OnKill() => Checklist.Kills++;
}

public class Checklist : ModSystem
{
    public static int Kills;

    public override void ClearWorld()
    {
        if (!Bugs.On.KeepsProgress)
            Kills = 0;
    }

    public override void SaveWorldData(TagCompound tag) => tag["kills"] = Kills;

    public override void LoadWorldData(TagCompound tag) => Kills = tag.GetInt("kills");
}

/// <summary>It shows the hooks that have run since the mod was loaded, in order.</summary>
public class Diary : ModSystem
{
    internal static readonly List<string> Hooks = new();

    public override void Load() => AppDomain.CurrentDomain.ProcessExit += OnExit;

    public override void Unload()
    {
        if (Bugs.On.UnloadThrows)
            throw new InvalidOperationException("the roots are too deep");
        if (!Bugs.On.StaysInMemory)
            AppDomain.CurrentDomain.ProcessExit -= OnExit;
    }

    public override void ClearWorld() => Hooks.Add("clear");

    public override void PreWorldGen() => Hooks.Add("generate");

    public override void OnWorldLoad() => Hooks.Add("load");

    public override void PreSaveAndQuit() => Hooks.Add("quit");

    public override void OnWorldUnload() => Hooks.Add("unload");

    public override void SaveWorldData(TagCompound tag) => tag["hooks"] = string.Join(' ', Hooks);

    public override void LoadWorldData(TagCompound tag) { }

    private void OnExit(object sender, EventArgs e) => Hooks.Clear();
}

public class Visitor : ModPlayer
{
    public override void OnEnterWorld() => Diary.Hooks.Add("enter");
}
