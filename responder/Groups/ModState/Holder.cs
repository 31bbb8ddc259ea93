using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using Terraria.ModLoader;
using Terraria.ModLoader.Config;

namespace TmlRun;

/// <summary>A holder is something with members: an object of a mod's, a class with no instance, or any struct.</summary>
internal sealed record Holder(Type Type, object Instance, bool WithStatics = false, string WhyNoInstance = null)
{
    private static readonly Dictionary<(Type, bool), Dictionary<string, MemberInfo>> membersByType = new();

    /// <summary>These classes' initializers were run from here, which matters where the runtime can't tell.</summary>
    private static readonly HashSet<Type> initialized = new();

    /// <summary>Returns the members by name. Of a mod's class, those are the ones that mods declare.</summary>
    public Dictionary<string, MemberInfo> Members =>
        membersByType.TryGetValue((Type, WithStatics), out var known) ? known : membersByType[(Type, WithStatics)] = ListMembers();

    /// <summary>Returns the holder of a value's members, or null for a value that no path may enter.</summary>
    /// <remarks>What the loader made is left to be named, since a field may well hold a prototype of it.</remarks>
    public static Holder Of(object value) => value switch
    {
        Holder holder => holder,
        null or Enum or decimal or Delegate or ILoadable or Mod or ModConfig => null,
        _ when value.GetType().IsPrimitive || Collection.Of(value) != null => null,
        _ => value is ValueType || ModTypes.Owner(value.GetType()) != null ? new Holder(value.GetType(), value) : null,
    };

    public static Type TypeOf(MemberInfo member) => (member as FieldInfo)?.FieldType ?? ((PropertyInfo)member).PropertyType;

    /// <summary>Returns the member with that name, or refuses with those that exist.</summary>
    public MemberInfo Find(object name) => Members.GetValueOrDefault($"{name}") ?? throw new Refusal(
        $"unknown field {Words.Quote($"{name}")}; {Type.Name} has {(Members.Count == 0 ? "none" : Words.Cut(Words.List(Members.Keys), 600))}");

    /// <summary>Says why a member has no value that could be read, or returns null.</summary>
    public string WhyAbsent(MemberInfo member)
    {
        if (Instance == null && !IsStatic(member))
            return WhyNoInstance;
        Type type = null;
        if (Quiet.Catch(() => type = TypeOf(member), _ => true) != null)
            return "its type is in a mod that is not loaded";
        return type.IsByRefLike || type.IsPointer || type.IsFunctionPointer ? $"reflection can't read a {type.Name}" : null;
    }

    /// <summary>Says which of the mod's code it takes to read a member, or returns null if it takes none.</summary>
    public static string CodeToRead(MemberInfo member) => member switch
    {
        PropertyInfo => "a property, whose getter is code",
        FieldInfo { IsStatic: true, IsLiteral: false, DeclaringType: { TypeInitializer: not null } type }
            when !initialized.Contains(type) && RuntimeLayout.HasInitializerRun(type) != true => "a static field whose class's initializer has yet to run",
        _ => null,
    };

    public object Get(MemberInfo member)
    {
        if (WhyAbsent(member) is string why)
            throw new Refusal($"{ModTypes.NameOf(member)} has no value here: {why}");
        if (member is PropertyInfo property)
            return property.GetMethod.Invoke(Instance, BindingFlags.DoNotWrapExceptions, null, null, null);
        var field = (FieldInfo)member;
        if (!field.IsStatic)
            return ModTypes.Owner(field.DeclaringType) == null ? field.GetValue(Instance) : ModTypes.Read(field, Instance);
        if (CodeToRead(field) != null)
        {
            RuntimeHelpers.RunClassConstructor(field.DeclaringType.TypeHandle);
            initialized.Add(field.DeclaringType);
        }
        return field.GetValue(null);
    }

    /// <summary>Says why a member can't be written, or returns null.</summary>
    public string WhyNotWritable(MemberInfo member) => member switch
    {
        FieldInfo { IsLiteral: true } => "it is a const, which the compiler has copied into the code",
        FieldInfo { IsInitOnly: true } => "it is readonly, and the mod's code may rely on that",
        FieldInfo { IsPublic: false } when ModTypes.Owner(Type) == null => $"it is private to {Type.Name}, which is no mod's own type",
        PropertyInfo { SetMethod: null } => "it is a property with no setter",
        _ => null,
    };

    public void Set(MemberInfo member, object value)
    {
        if (member is FieldInfo field)
            field.SetValue(Instance, value);
        else
            ((PropertyInfo)member).SetMethod.Invoke(Instance, BindingFlags.DoNotWrapExceptions, null, [value], null);
    }

    public bool NeedsReload(MemberInfo member) => Type.GetMember(ModTypes.NameOf(member))
        .SelectMany(named => named.CustomAttributes).Any(each => ClassNames.IsA(each.AttributeType, "ReloadRequiredAttribute"));

    private static bool IsStatic(MemberInfo member) => (member as FieldInfo)?.IsStatic ?? ((PropertyInfo)member).GetMethod.IsStatic;

    private Dictionary<string, MemberInfo> ListMembers()
    {
        BindingFlags flags = ModTypes.Declared | BindingFlags.Instance | (WithStatics ? BindingFlags.Static : 0);
        if (ModTypes.Owner(Type) == null)
            return Type.GetFields(flags).DistinctBy(ModTypes.NameOf).ToDictionary(ModTypes.NameOf, MemberInfo (field) => field);
        var members = new Dictionary<string, MemberInfo>();
        foreach (Type type in ModTypes.WithBases(Type))
        {
            // A base class's field that a derived class hides by its name is listed as Base.field.
            foreach (FieldInfo field in type.GetFields(flags).Where(field => !field.Name.StartsWith("<>", StringComparison.Ordinal)))
                if (!members.TryAdd(ModTypes.NameOf(field), field))
                    members.TryAdd($"{type.Name}.{ModTypes.NameOf(field)}", field);
            // An auto-property has been listed as its field. An indexer's getter is get_Item, and takes arguments.
            foreach (PropertyInfo property in type.GetProperties(flags).Where(each => each.GetMethod != null && (each.Name != "Item" || each.GetIndexParameters() is [])))
                members.TryAdd(property.Name, property);
        }
        return members;
    }
}
