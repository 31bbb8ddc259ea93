using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

namespace TmlRun;

/// <summary>This class finds the mods' static fields, and sets apart the classes whose initializers must wait for their first use.</summary>
internal sealed class ModStatics
{
    private const int MaxGenericUses = 50_000;

    private readonly Origins origins;
    private readonly List<Type> waiting = new();

    /// <summary>Runs each initializer that <see cref="Initializers"/> allows to be run early, and no other.</summary>
    public ModStatics(Origins origins)
    {
        this.origins = origins;
        var initializers = new Initializers(origins);
        Type[] all = [.. origins.ModAssemblies.SelectMany(ModTypes.TypesOf).Where(type => origins.Of(type) == Origin.Mod)];
        IEnumerable<Type> classes = all.Where(type => !type.IsGenericType && HasState(type));
        if (Array.Find(all, type => type.IsGenericType && HasState(type)) is Type generic)
            PassOverIfLenient(() => classes = classes.Concat(FindInstantiations(all, generic).Where(HasState)));
        foreach (Type type in classes)
        {
            bool? hasRun = RuntimeLayout.HasInitializerRun(type);
            if (hasRun == true || initializers.MayRunEarly(type))
                PassOverIfLenient(() => Add(type));
            else if (IsLenient)
                continue;
            else if (hasRun == null)
                throw new Obstacle($"the static initializer of {type} depends on more than constants, and may or may not have run");
            else
                waiting.Add(type);
        }
        // A responder's statics don't keep a game from being rewound. Those that it has not used yet are only caches.
        foreach (Type type in origins.ModAssemblies.SelectMany(ModTypes.TypesOf).Where(type => origins.Of(type) == Origin.Responder && !type.IsGenericType && HasState(type)))
            if (RuntimeLayout.HasInitializerRun(type) == true || initializers.MayRunEarly(type))
                Add(type);
    }

    /// <summary>Tells whether a class whose statics can't be copied is left as it is, instead of being an obstacle.</summary>
    public static bool IsLenient { get; set; }

    public List<FieldInfo> Fields { get; } = new();

    public static IEnumerable<FieldInfo> StaticsOf(Type type) => type.GetFields(ModTypes.Declared | BindingFlags.Static).Where(field => !field.IsLiteral);

    /// <summary>Tells whether the compiler made a class. The statics of those only cache lambdas, call sites and constant arrays.</summary>
    /// <remarks>A class that is local to a file is the mod's own, and is called <c>&lt;File&gt;hash__Name</c>.</remarks>
    public static bool IsCompilersCache(Type type) => type.Name.StartsWith("<>", StringComparison.Ordinal) || type.Name.StartsWith("<PrivateImpl", StringComparison.Ordinal);

    /// <summary>Says which waiting initializer has run, which it will never do again. Returns null if none has.</summary>
    public string DescribeChange() => waiting.Find(each => RuntimeLayout.HasInitializerRun(each) == true) is Type type
        ? $"the static initializer of {type} has run, and it depends on more than constants"
        : null;

    private static bool HasState(Type type) => !IsCompilersCache(type) && (type.TypeInitializer != null || StaticsOf(type).Any());

    private static void PassOverIfLenient(Action copy) => Quiet.Catch(copy, error => IsLenient && error is Obstacle);

    private void Add(Type type)
    {
        if (Quiet.Catch(() => RuntimeHelpers.RunClassConstructor(type.TypeHandle), _ => true) != null)
            throw new Obstacle($"the static initializer of {type} throws");
        // A field whose class is of a mod that isn't loaded can only be null.
        Fields.AddRange(StaticsOf(type).Where(field => Quiet.Catch(() => _ = field.FieldType, _ => true) == null));
    }

    /// <summary>Finds each instantiation of the mods' generic classes that their code can reach. Each has statics of its own.</summary>
    private IEnumerable<Type> FindInstantiations(Type[] all, Type withState)
    {
        var seen = new HashSet<MemberInfo>();
        var pending = new Stack<MemberInfo>(all.Where(type => !type.IsGenericType));
        Obstacle Untraceable() => new($"{withState} has static fields for each type argument, and not all of those can be found");
        void Reach(MemberInfo member)
        {
            if (member is MethodInfo { Name: "MakeGenericType" or "MakeGenericMethod" } || seen.Count > MaxGenericUses)
                throw Untraceable();
            if (member is Type type)
            {
                Array.ForEach(type.GenericTypeArguments, Reach);
                if (type.IsConstructedGenericType && !type.ContainsGenericParameters && origins.Of(type) == Origin.Mod && seen.Add(type))
                    pending.Push(type);
            }
            else if (member?.DeclaringType is Type owner)
            {
                Reach(owner);
                if (member is not MethodInfo { IsConstructedGenericMethod: true } method)
                    return;
                Array.ForEach(method.GetGenericArguments(), Reach);
                if (origins.Of(owner) == Origin.Mod && seen.Add(method))
                    pending.Push(method.IsVirtual ? throw Untraceable() : method);
            }
        }
        void Follow(MemberInfo member)
        {
            if (member is Type type)
            {
                Array.ForEach([type.BaseType, .. type.GetInterfaces()], Reach);
                foreach (MethodBase method in type.GetMembers(ModTypes.Declared | BindingFlags.Static | BindingFlags.Instance).OfType<MethodBase>())
                    if (!method.IsGenericMethod)
                        pending.Push(method);
                return;
            }
            foreach (IlStep step in IlStep.AllOf((MethodBase)member))
                Reach(step.Member);
        }
        // A method that names something of a mod that isn't loaded can't be compiled, so it can't run.
        while (pending.TryPop(out MemberInfo next))
            if (Quiet.Catch(() => Follow(next), _ => true) is Obstacle obstacle)
                throw obstacle;
        return seen.OfType<Type>();
    }
}
