using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Terraria;

namespace TmlRun;

/// <summary>This class finds and calls the game's virtual methods by name, since each of a mod's base classes declares its own.</summary>
internal static class Hook
{
    private static readonly Dictionary<(Type, string), MethodInfo> overrides = new();

    /// <summary>Returns a mod's override of one of the game's methods, or null.</summary>
    public static MethodInfo Find(object owner, string name) =>
        overrides.TryGetValue((owner.GetType(), name), out MethodInfo known) ? known
        : overrides[(owner.GetType(), name)] = owner.GetType().GetMember(name, MemberTypes.Method, BindingFlags.Public | BindingFlags.Instance).Cast<MethodInfo>()
            .FirstOrDefault(method => ModTypes.Owner(method.DeclaringType) != null && method.GetBaseDefinition().Module == typeof(Main).Module);

    /// <summary>Calls an override, if there is one, with those of the values that it takes.</summary>
    public static void Call(object owner, string name, params object[] values)
    {
        if (Find(owner, name) is MethodInfo method)
            method.Invoke(owner, BindingFlags.DoNotWrapExceptions, null, [.. method.GetParameters().Select(each => values.First(each.ParameterType.IsInstanceOfType))], null);
    }
}
