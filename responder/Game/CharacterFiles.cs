using System;
using System.Reflection;
using Terraria;
using Terraria.IO;

namespace TmlRun;

/// <summary>This class writes a character's files on a server.</summary>
internal static class CharacterFiles
{
    /// <summary>Writes a character's .plr and .tplr.</summary>
    /// <remarks>The public SavePlayer also saves achievements and the map, which a server has not got.</remarks>
    public static void Save(PlayerFileData file)
    {
        MethodInfo save = typeof(Player).GetMethod("InternalSavePlayerFile", BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic)
            ?? throw new MissingMethodException(nameof(Player), "InternalSavePlayerFile");
        save.Invoke(null, BindingFlags.DoNotWrapExceptions, null, [file], null);
    }
}
