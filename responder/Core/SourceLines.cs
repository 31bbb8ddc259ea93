using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

namespace TmlRun;

/// <summary>
/// Finds the mod, file and line of a stack frame. .NET's own reader gives up at the first detour on
/// a stack (dotnet/runtime#98506), and the game detours the very method that captures stacks.
/// </summary>
/// <param name="modOf">It returns the name of the mod whose code an assembly is, or null.</param>
/// <param name="openSymbols">It returns a mod's portable PDB, or null.</param>
internal sealed class SourceLines(Func<Assembly, string> modOf, Func<string, Stream> openSymbols)
{
    private readonly Dictionary<string, MetadataReaderProvider> symbols = new();

    /// <summary>Returns the name of the mod whose code a frame is in, or null.</summary>
    public string ModOf(StackFrame frame) => frame.GetMethod()?.DeclaringType is Type type ? modOf(type.Assembly) : null;

    /// <summary>Returns the frame as .NET writes it. A mod's ends in <c>in Mod/File.cs:line N</c>, with 0 for an unknown line.</summary>
    public string Describe(StackFrame frame)
    {
        string text = new StackTrace(frame).ToString().TrimEnd();
        return ModOf(frame) is string mod ? $"{text} in {Place(mod, Find(mod, frame.GetMethod(), Math.Max(0, frame.GetILOffset())))}" : text;
    }

    /// <summary>Returns a frame for the start of a method of a mod's class. If no mod declares it, the line is that of the class's first method.</summary>
    public string Describe(Type type, string name)
    {
        static IEnumerable<MethodBase> MethodsOf(Type type) =>
            type.GetMembers(BindingFlags.DeclaredOnly | BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic).OfType<MethodBase>();
        Type owner = type;
        while (owner != null && modOf(owner.Assembly) != null && MethodsOf(owner).All(method => method.Name != name))
            owner = owner.BaseType;
        owner = owner != null && modOf(owner.Assembly) != null ? owner : type;
        string mod = modOf(owner.Assembly);
        var sources = MethodsOf(owner).OrderBy(method => method.Name != name).Select(method => Find(mod, method, null));
        return $"   at {owner.ToString().Split('[')[0].Replace('+', '.')}.{name}() in {Place(mod, sources.FirstOrDefault(source => source.Line > 0, (File: "", Line: 0)))}";
    }

    private static string Place(string mod, (string File, int Line) source)
    {
        string path = $"/{source.File.Replace('\\', '/')}";
        int inside = path.LastIndexOf($"/{mod}/", StringComparison.OrdinalIgnoreCase);
        return $"{mod}/{(inside < 0 ? Path.GetFileName(path) : path[(inside + mod.Length + 2)..])}:line {source.Line}";
    }

    /// <summary>Looks up the source file and line of an offset in a method, or else of its start, in its mod's symbols.</summary>
    private (string File, int Line) Find(string mod, MethodBase method, int? offset)
    {
        (string, int) found = ("", 0);
        Quiet.Catch(() =>
        {
            if (SymbolsOf(mod) is not MetadataReader reader)
                return;
            var points = reader.GetMethodDebugInformation(MetadataTokens.MethodDefinitionHandle(method.MetadataToken)).GetSequencePoints().Where(point => !point.IsHidden);
            foreach (SequencePoint point in offset == null ? points.Take(1) : points.Where(point => point.Offset <= offset).TakeLast(1))
                found = (reader.GetString(reader.GetDocument(point.Document).Name), point.StartLine);
        }, _ => true);
        return found;
    }

    /// <summary>Returns a reader of a mod's debug symbols, or null if it has none.</summary>
    private MetadataReader SymbolsOf(string mod)
    {
        lock (symbols)
        {
            // The entry is made first, so that symbols that can't be read are tried only once.
            if (symbols.TryAdd(mod, null) && openSymbols(mod) is Stream stream)
            {
                var copy = new MemoryStream();
                using (stream)
                    stream.CopyTo(copy);
                copy.Position = 0;
                symbols[mod] = MetadataReaderProvider.FromPortablePdbStream(copy);
            }
            return symbols[mod]?.GetMetadataReader();
        }
    }
}
