using System;
using Terraria.ModLoader;

namespace Broken;

/// <summary>Compiles, and fails to load.</summary>
public class Broken : Mod
{
    public override void Load() => throw new InvalidOperationException("Broken is broken on purpose");
}
