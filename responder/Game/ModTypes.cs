using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class lists the types and fields that mods declare, and runs none of their code.</summary>
internal static class ModTypes
{
    public const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    /// <summary>This class of the game's is not in its published API, so it is looked for by name.</summary>
    private static readonly Type AssemblyManager = typeof(Mod).Assembly.GetType("Terraria.ModLoader.Core.AssemblyManager");

    private static readonly Dictionary<FieldInfo, Func<object, object>> readers = new();

    /// <summary>Lists a mod's own types, less those of a responder that it carries.</summary>
    public static IEnumerable<Type> Of(Mod mod) => mod.Code == null || mod.Code == typeof(Mod).Assembly ? [] : TypesOf(mod.Code).Where(type => type.Namespace != nameof(TmlRun));

    /// <summary>Lists a mod's code and its libraries.</summary>
    public static Assembly[] AssembliesOf(Mod mod) => mod.Code == null || mod.Code == typeof(Mod).Assembly ? []
        : [.. AssemblyManager?.GetMethod("GetModAssemblies")?.Invoke(null, [mod.Name]) as IEnumerable<Assembly> ?? [mod.Code]];

    /// <summary>Lists an assembly's types, less those that need a weakly referenced mod which is not loaded.</summary>
    public static Type[] TypesOf(Assembly code) =>
        AssemblyManager?.GetMethod("GetLoadableTypes", [typeof(Assembly)])?.Invoke(null, [code]) as Type[] ?? code.GetTypes();

    /// <summary>Returns the loaded mod that declares a type, or null for a type of the game, of a library or of a responder.</summary>
    public static Mod Owner(Type type) => type.HasElementType || type.Namespace == nameof(TmlRun) || type.Assembly == typeof(Mod).Assembly
        ? null
        : Array.Find(ModLoader.Mods, mod => mod.Code == type.Assembly);

    /// <summary>Lists a type and its base classes, as far as mods declare them.</summary>
    public static IEnumerable<Type> WithBases(Type type)
    {
        for (; type != null && Owner(type) != null; type = type.BaseType)
            yield return type;
    }

    /// <summary>Returns a field's name as its source has it: the compiler calls an auto-property's field <c>&lt;Name&gt;k__BackingField</c>.</summary>
    public static string NameOf(MemberInfo member) =>
        member.Name.StartsWith('<') && member.Name.IndexOf('>') is > 1 and int end ? member.Name[1..end] : member.Name;

    /// <summary>Reads an object's field. Reflection would first run the initializer of its class, which may not have run yet.</summary>
    public static object Read(FieldInfo field, object instance)
    {
        Type type = field.DeclaringType;
        if (type.TypeInitializer == null)
            return field.GetValue(instance);
        if (!readers.TryGetValue(field, out Func<object, object> read))
        {
            var method = new DynamicMethod("Read", typeof(object), [typeof(object)], type.Module, skipVisibility: true);
            ILGenerator code = method.GetILGenerator();
            code.Emit(OpCodes.Ldarg_0);
            code.Emit(type.IsValueType ? OpCodes.Unbox : OpCodes.Castclass, type);
            code.Emit(OpCodes.Ldfld, field);
            code.Emit(OpCodes.Box, field.FieldType);
            code.Emit(OpCodes.Ret);
            readers[field] = read = method.CreateDelegate<Func<object, object>>();
        }
        return read(instance);
    }
}
