using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Reflection;
using Terraria;

namespace StandIn;

/// <summary>The stand-in can't rewrite methods, so those that may be detoured run their bodies through this.</summary>
internal static class Detours
{
    private static readonly string[] Detourable = ["checkXMas", "checkHalloween", "UpdateTime", "UpdateTime_StartDay", "UpdateTime_StartNight", "UpdateUnconnectedPlayer", "SendToClients", "DoUpdate", "UpdateNPC", "Update",
        "LoadWorld", "setFireFlyChance", "ResetWindCounter", ".ctor"];
    private static readonly ConcurrentDictionary<string, Delegate> hooks = new();

    /// <summary>It returns whether the method can be detoured. A method takes one hook.</summary>
    public static bool TryAdd(MethodBase method, Delegate hook) =>
        !Launch.Has("-standinnodetours") && method.DeclaringType.Assembly == typeof(Main).Assembly && Array.IndexOf(Detourable, method.Name) >= 0 && hooks.TryAdd(method.Name, hook);

    public static bool Has(string name) => hooks.ContainsKey(name);

    public static void Clear() => hooks.Clear();

    /// <summary>It returns the arguments as the method left them, for those passed by reference.</summary>
    public static object[] Run(string name, Delegate body, params object[] arguments)
    {
        Delegate hook = hooks.GetValueOrDefault(name);
        if (hook == null)
        {
            body.Method.Invoke(body.Target, BindingFlags.DoNotWrapExceptions, null, arguments, null);
            return arguments;
        }
        Delegate original = Delegate.CreateDelegate(hook.Method.GetParameters()[0].ParameterType, body.Target, body.Method);
        object[] all = [original, .. arguments];
        hook.Method.Invoke(hook.Target, BindingFlags.DoNotWrapExceptions, null, all, null);
        return all[1..];
    }
}
