using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Text.Json;

namespace StandIn;

/// <summary>-standinapi: prints what mods can see of the stand-in, for the test that holds it against the game's API.</summary>
internal static class ApiList
{
    private const BindingFlags Declared = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;

    private static readonly Dictionary<Type, string> Keywords = new()
    {
        [typeof(void)] = "void", [typeof(bool)] = "bool", [typeof(byte)] = "byte", [typeof(short)] = "short", [typeof(ushort)] = "ushort",
        [typeof(int)] = "int", [typeof(uint)] = "uint", [typeof(long)] = "long", [typeof(float)] = "float", [typeof(double)] = "double",
        [typeof(string)] = "string", [typeof(object)] = "object",
    };

    public static int Print()
    {
        Console.WriteLine(JsonSerializer.Serialize(typeof(ApiList).Assembly.GetExportedTypes().Select(type => new
        {
            @namespace = type.Namespace,
            name = type.IsNested ? $"{Name(type.DeclaringType)}.{Name(type)}" : Name(type),
            kind = type.IsInterface ? "interface" : type.IsEnum ? "enum" : type.IsValueType ? "struct" : "class",
            members = type.GetMembers(Declared).Select(Describe).Where(member => member != null),
        })));
        return 0;
    }

    /// <summary>Kind, access, returns and member, as the table has them.</summary>
    private static string[] Describe(MemberInfo member) => member switch
    {
        FieldInfo { IsPublic: true, IsLiteral: true } field => ["field", "public", $"const {Name(field.FieldType)}", $"{field.Name} = {field.GetRawConstantValue()}"],
        FieldInfo field when field.IsPublic || field.IsFamily =>
            ["field", field.IsPublic ? "public" : "protected", $"{(field.IsStatic ? "static " : "")}{(field.IsInitOnly ? "readonly " : "")}{Name(field.FieldType)}", field.Name],
        ConstructorInfo made when IsVisible(made) => ["method", Access(made), "", $"{made.DeclaringType.Name.Split('`')[0]}({Parameters(made)})"],
        MethodInfo { Name: "op_Implicit" } cast => ["method", "public", "static implicit", $"operator {Name(cast.ReturnType)}({Parameters(cast)})"],
        MethodInfo method when IsVisible(method) && (!method.IsSpecialName || method.Name.StartsWith("op_")) =>
            ["method", Access(method), Returns(method, method.ReturnType), $"{method.Name.Replace("op_Addition", "operator+").Replace("op_Multiply", "operator*")}{Generics(method.GetGenericArguments())}({Parameters(method)})"],
        PropertyInfo property when IsVisible(property.GetMethod) =>
            ["property", Access(property.GetMethod), Returns(property.GetMethod, property.PropertyType),
                $"{(property.GetIndexParameters().Length > 0 ? $"this[{Parameters(property.GetMethod)}]" : property.Name)} [get{(IsVisible(property.SetMethod) ? ", set" : "")}]"],
        EventInfo raised when IsVisible(raised.AddMethod) => ["event", "public", Returns(raised.AddMethod, raised.EventHandlerType), raised.Name],
        _ => null,
    };

    private static bool IsVisible(MethodBase method) => method != null && (method.IsPublic || method.IsFamily);

    private static string Access(MethodBase method) => method.IsPublic ? "public" : "protected";

    private static string Returns(MethodInfo method, Type type) => (
        method.IsStatic ? "static "
        : method.DeclaringType.IsInterface || !method.IsVirtual || method.IsFinal ? ""
        : method.IsAbstract ? "abstract "
        : method.GetBaseDefinition() == method ? "virtual " : "override ") + Name(type);

    private static string Parameters(MethodBase method) => string.Join(", ", method.GetParameters().Select(each =>
        (each.IsOut ? $"out {Name(each.ParameterType.GetElementType())}" : (each.IsDefined(typeof(ParamArrayAttribute)) ? "params " : "") + Name(each.ParameterType))
        + $" {each.Name}{(each.IsOptional ? $"={each.DefaultValue ?? "null"}" : "")}"));

    private static string Generics(Type[] types) => types.Length == 0 ? "" : $"<{string.Join(", ", types.Select(Name))}>";

    private static string Name(Type type) =>
        type.IsByRef ? $"ref {Name(type.GetElementType())}"
        : Nullable.GetUnderlyingType(type) is Type plain ? Name(plain)
        : type.IsArray ? $"{Name(type.GetElementType())}[{new string(',', type.GetArrayRank() - 1)}]"
        : Keywords.GetValueOrDefault(type) ?? type.Name.Split('`')[0] + Generics(type.GetGenericArguments());
}
