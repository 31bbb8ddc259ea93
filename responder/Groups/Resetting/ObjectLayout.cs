using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace TmlRun;

/// <summary>This says whose class an object has, which decides what a snapshot does with the object.</summary>
internal enum Origin
{
    Mod,
    Game,
    Responder,

    /// <summary>It is the responder's dispatcher, which is at work during a rewind, and leads to the verbs.</summary>
    Dispatcher,

    /// <summary>It is an array, or a class of .NET or a library that is nothing but its fields, such as a list.</summary>
    Plain,

    /// <summary>It never changes, is only a cache, or belongs to the process and not to the world.</summary>
    Ignored,

    Unknown,
}

/// <summary>A layout says where the objects of one class, or the elements of one kind of array, have references and native pointers.</summary>
internal sealed class ObjectLayout
{
    private const BindingFlags Declared = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.DeclaredOnly;

    private readonly Func<Type, Origin> originOf;
    private readonly List<Place> values = new();

    public ObjectLayout(Type type, Func<Type, Origin> originOf)
    {
        this.originOf = originOf;
        Origin = type.IsArray ? Origin.Plain : originOf(type);
        if (Origin == Origin.Ignored)
            return;
        Size = RuntimeLayout.SizeOf(type);
        if (type.IsArray)
        {
            ElementSize = RuntimeLayout.ElementSizeOf(type);
            AddValue(type.GetElementType(), new Place(Size, null, false));
        }
        for (Type level = type; !type.IsArray && level != null; level = level.BaseType)
        {
            bool isUnknown = originOf(level) == Origin.Unknown && level.GetFields(Declared).Length > 0;
            if (isUnknown && Origin == Origin.Game)
            {
                // Main extends the graphics library's Game, whose clock and window must run on.
                Start = References.Concat(values).Select(place => place.Offset).DefaultIfEmpty(Size).Min();
                break;
            }
            if (isUnknown && Origin == Origin.Mod)
                Origin = Origin.Unknown;
            AddFields(level, new Place(0, null, false));
        }
        References.Sort((one, other) => one.Offset.CompareTo(other.Offset));
    }

    public Origin Origin { get; }

    /// <summary>The bytes before this offset are left alone.</summary>
    public int Start { get; }

    /// <summary>For an array, this is the size of what comes before its elements.</summary>
    public int Size { get; }

    public int ElementSize { get; }
    public List<Place> References { get; } = new();
    public List<Place> Pointers { get; } = new();

    /// <summary>Tells whether a value of a type can point to memory or a handle that .NET doesn't manage.</summary>
    public static bool IsPointer(Type type) => type.IsPointer || type == typeof(IntPtr) || type == typeof(UIntPtr);

    private void AddFields(Type type, Place whole)
    {
        if (type.IsValueType && type.IsDefined(typeof(InlineArrayAttribute), inherit: false))
            throw new Obstacle($"{type} is an inline array, which can't be copied");
        Origin origin = originOf(type);
        foreach (FieldInfo field in type.GetFields(Declared))
        {
            // A class of a weakly referenced mod may be missing. A missing struct would have failed the whole type.
            Type held = typeof(object);
            if (origin == Origin.Mod)
                Quiet.Catch(() => held = field.FieldType, _ => true);
            else
                held = field.FieldType;
            AddValue(held, new Place(whole.Offset + RuntimeLayout.OffsetOf(field), origin == Origin.Mod ? field : whole.ModsField, whole.IsTheGames || origin is Origin.Game or Origin.Responder));
        }
    }

    private void AddValue(Type type, Place place)
    {
        if (IsPointer(type))
            Pointers.Add(place);
        else if (type.IsValueType && !type.IsPrimitive && !type.IsEnum)
            AddFields(type, place);
        else if (!type.IsValueType && !type.IsFunctionPointer)
            References.Add(place);
        else
            values.Add(place);
    }

    /// <summary>A place is an offset in an object, and who declared the field there. A list's own fields belong to whoever holds the list.</summary>
    public readonly record struct Place(int Offset, FieldInfo ModsField, bool IsTheGames)
    {
        /// <summary>Returns the mod's field that holds what is here, given the one that holds the object. It is null for the game's.</summary>
        public FieldInfo Holder(FieldInfo holderOfObject) => ModsField ?? (IsTheGames ? null : holderOfObject);
    }
}
