using System;
using System.Collections.Generic;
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

    /// <summary>Edits a method's IL, from a cursor at its start.</summary>
    public static void Edit(MethodInfo method, Action<ILCursor> edit)
    {
        try
        {
            MonoModHooks.Modify(method, il => edit(new ILCursor(il)));
        }
        catch (KeyNotFoundException)
        {
            // This is how a cursor says that it found no match.
            throw new InvalidOperationException($"{method.DeclaringType.Name}.{method.Name} lacks the instructions that were expected");
        }
    }

    /// <summary>Makes a method that returns nothing do nothing.</summary>
    public static void Skip(Type type, string name) => Edit(Find(type, name), cursor => cursor.Emit(OpCodes.Ret));

    /// <summary>Passes each value that a method reads from one of Main's fields through a function. There must be one.</summary>
    public static void ReplaceReads<T>(Type type, string name, string field, Func<T, T> replace, params Type[] firstParameters) =>
        Edit(Find(type, name, firstParameters), cursor =>
        {
            bool IsRead(Instruction step) => step.MatchLdsfld<Main>(field);
            cursor.GotoNext(MoveType.After, IsRead);
            do
                cursor.EmitDelegate(replace);
            while (cursor.TryGotoNext(MoveType.After, IsRead));
        });
}
