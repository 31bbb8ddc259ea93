using System;
using System.Collections;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;

namespace TmlRun;

/// <summary>This class changes the items of a collection that a readonly field holds, which no copy can replace.</summary>
internal static class ReadonlyCollections
{
    /// <summary>Says why a field's collection can't be given the items of another, or returns null.</summary>
    public static string WhyNotRefillable(FieldInfo field, object held, object wanted) => (held, wanted) switch
    {
        (Array own, Array other) when own.Length != other.Length => $"it is a readonly array, so it keeps its {own.Length} item(s)",
        _ when !IsMadeByMod(field, held.GetType()) => "it is readonly, and the mod may have been given this collection by the game",
        _ => null,
    };

    public static void Refill(object held, object wanted)
    {
        if (held is Array array)
        {
            ((Array)wanted).CopyTo(array, 0);
            return;
        }
        // A set has no interface without a type argument, and a dictionary's pairs fit this one too.
        Type collection = wanted.GetType().GetInterface("ICollection`1");
        collection.GetMethod("Clear").Invoke(held, null);
        foreach (object item in (IEnumerable)wanted)
            collection.GetMethod("Add").Invoke(held, [item]);
    }

    /// <summary>Tells whether the constructors, which alone set a readonly field, can have its collection only by making it.</summary>
    private static bool IsMadeByMod(FieldInfo field, Type held)
    {
        if (ModTypes.Owner(field.DeclaringType) == null)
            return false;
        if (held.GenericTypeArguments.Append(held.GetElementType() ?? held).Any(type => ModTypes.Owner(type) != null))
            return true;
        bool Fits(Type type) => type != typeof(object) && type.IsAssignableFrom(held);
        bool BringsOne(IlStep step) => step.Member switch
        {
            FieldInfo read when step.Code == OpCodes.Ldfld || step.Code == OpCodes.Ldsfld =>
                Fits(read.FieldType) && !(read.IsInitOnly && read.IsStatic == field.IsStatic && read.DeclaringType == field.DeclaringType),
            MethodInfo called => Fits(called.ReturnType) && called.DeclaringType != typeof(Enumerable),
            Type cast => (step.Code == OpCodes.Castclass || step.Code == OpCodes.Isinst) && Fits(cast),
            _ => false,
        };
        return !field.DeclaringType.GetConstructors(ModTypes.Declared | (field.IsStatic ? BindingFlags.Static : BindingFlags.Instance))
            .Any(constructor => constructor.GetParameters().Any(each => Fits(each.ParameterType)) || IlStep.AllOf(constructor).Any(BringsOne));
    }
}
