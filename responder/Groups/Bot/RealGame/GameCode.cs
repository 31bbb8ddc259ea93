using System;
using System.Linq;
using System.Reflection;
using Mono.Cecil.Cil;
using MonoMod.Cil;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class changes the game's methods, which it finds by name. Each change throws if the game has no such code.</summary>
internal static class GameCode
{
    private const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;

    /// <summary>Returns a method by its name and, for one that has overloads, the types of its first parameters.</summary>
    public static MethodInfo Find(Type type, string name, params Type[] firstParameters)
    {
        MethodInfo[] found = type.GetMethods(Any)
            .Where(method => method.Name == name && method.GetParameters().Select(each => each.ParameterType).Take(firstParameters.Length).SequenceEqual(firstParameters))
            .ToArray();
        return found is [MethodInfo only] ? only : throw new MissingMethodException($"the game has {found.Length} methods {type.Name}.{name}, where one was expected");
    }

    /// <summary>Has a hook called in place of a method. The hook's first parameter is the original.</summary>
    public static void Detour(Type type, string name, Delegate hook, params Type[] firstParameters) => MonoModHooks.Add(Find(type, name, firstParameters), hook);

    /// <summary>Makes a method that returns nothing do nothing.</summary>
    public static void Skip(Type type, string name) => MonoModHooks.Modify(Find(type, name), il => new ILCursor(il).Emit(OpCodes.Ret));

    /// <summary>Passes each value that a method reads from one of Main's fields through a function.</summary>
    public static void ReplaceReads<T>(Type type, string name, string field, Func<T, T> replace, params Type[] firstParameters) => MonoModHooks.Modify(Find(type, name, firstParameters), il =>
    {
        var cursor = new ILCursor(il);
        if (!il.Instrs.Any(each => each.MatchLdsfld<Main>(field)))
            throw new MissingFieldException($"{type.Name}.{name} doesn't read Main.{field}");
        while (cursor.TryGotoNext(MoveType.After, each => each.MatchLdsfld<Main>(field)))
            cursor.EmitDelegate(replace);
    });
}
