using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;

namespace TmlRun;

/// <summary>This class tells, from its IL, whether a mod's class initializer does the same whenever it runs, and so may be run early.</summary>
/// <remarks>Such a one has no loop, reads only constants, and writes only its own class's fields.</remarks>
internal sealed class Initializers(Origins origins)
{
    /// <summary>The methods of these work only on their arguments.</summary>
    private static readonly HashSet<string> Callable =
    [
        "System.Object", "System.String", "System.Math", "System.MathF", "System.Array", "System.Nullable", "System.Tuple", "System.ValueTuple",
        "System.TimeSpan", "System.Decimal", "System.Span", "System.ReadOnlySpan", "System.Type", "System.Collections", "System.Text", "System.Random",
        "System.Runtime.CompilerServices.DefaultInterpolatedStringHandler", "System.Runtime.InteropServices.CollectionsMarshal",
        "Microsoft.Xna.Framework.Color", "Microsoft.Xna.Framework.MathHelper", "Microsoft.Xna.Framework.Point", "Microsoft.Xna.Framework.Rectangle",
        "Microsoft.Xna.Framework.Vector2", "Microsoft.Xna.Framework.Vector3", "Microsoft.Xna.Framework.Vector4",
        "Terraria.Audio.SoundStyle", "Terraria.DataStructures.Point16",
    ];

    /// <summary>The constructors of these only store their arguments, and call no delegate.</summary>
    private static readonly HashSet<string> Constructible =
    [
        "System.Lazy", "System.Threading.ThreadLocal", "System.Runtime.CompilerServices.ConditionalWeakTable", "System.Diagnostics.Stopwatch",
        "Terraria.Condition", "Terraria.Utilities.UnifiedRandom",
    ];

    private readonly Dictionary<Type, bool> known = new();

    public bool MayRunEarly(Type type)
    {
        if (type.TypeInitializer == null || ModStatics.IsCompilersCache(type))
            return true;
        // An initializer that leads back to itself meets this entry.
        if (known.TryAdd(type, false))
            Quiet.Catch(() => known[type] = IsSelfContained(type.TypeInitializer, type, []), _ => true);
        return known[type];
    }

    private static bool IsDelegate(Type type) => type.IsAssignableTo(typeof(Delegate));

    private bool IsSelfContained(MethodBase method, Type initialized, MethodBase[] callers) =>
        callers.Length < 8 && method.GetMethodBody() != null && IlStep.AllOf(method).All(step =>
            !step.JumpsBack && step.Code != OpCodes.Throw && step.Code != OpCodes.Calli && step.Member switch
            {
                FieldInfo { IsStatic: true } field => MayUse(field, initialized),
                MethodBase called when step.Code.FlowControl == FlowControl.Call => MayCall(called, initialized, [.. callers, method]),
                _ => true,
            });

    private bool MayUse(FieldInfo field, Type initialized)
    {
        Type owner = field.DeclaringType, held = field.FieldType;
        if (owner == initialized || ModStatics.IsCompilersCache(owner))
            return true;
        bool isConstant = field.IsInitOnly && (held.IsPrimitive || held.IsEnum || held == typeof(string) || (held.IsValueType && Origins.Lists(Callable, held)));
        return isConstant && (origins.Of(owner) != Origin.Mod || MayRunEarly(owner));
    }

    private bool MayCall(MethodBase called, Type initialized, MethodBase[] callers)
    {
        Type owner = called.DeclaringType;
        if (owner.IsArray || (called.IsConstructor && (IsDelegate(owner) || Origins.Lists(Constructible, owner))))
            return true;
        if (origins.Of(owner) == Origin.Mod)
            return (!called.IsVirtual || called.IsFinal) && (owner == initialized || MayRunEarly(owner)) && IsSelfContained(called, initialized, callers);
        // These could run the mod's own code: a callback, an enumerator or a ToString.
        if (called.GetParameters().Any(parameter => IsDelegate(parameter.ParameterType)) || owner.IsInterface || (owner == typeof(object) && called.IsVirtual))
            return false;
        return owner.IsPrimitive || Origins.Lists(Callable, owner) || (owner.FullName, called.Name) switch
        {
            ("System.Runtime.CompilerServices.RuntimeHelpers", "InitializeArray" or "CreateSpan") => true,
            // --coverage starts every method with this.
            ("TmlRun.Coverage", "Enter") => true,
            ("Terraria.Localization.Language", "GetText" or "GetOrRegister") => true,
            // Content has its number once the mods have loaded.
            ("Terraria.ModLoader.ModContent", string name) => name.EndsWith("Type", StringComparison.Ordinal),
            _ => false,
        };
    }
}
