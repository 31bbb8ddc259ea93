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
        if (ModOf(frame) is not string mod)
            return text;
        (string File, int Line) source = ("", 0);
        Quiet.Catch(() => source = Find(mod, frame), _ => true);
        string path = $"/{source.File.Replace('\\', '/')}";
        int inside = path.LastIndexOf($"/{mod}/", StringComparison.OrdinalIgnoreCase);
        return $"{text} in {mod}/{(inside < 0 ? Path.GetFileName(path) : path[(inside + mod.Length + 2)..])}:line {source.Line}";
    }

    /// <summary>Looks up the source file and line of a frame in its mod's symbols.</summary>
    private (string, int) Find(string mod, StackFrame frame)
    {
        if (SymbolsOf(mod) is not MetadataReader reader)
            return ("", 0);
        MethodDebugInformation method = reader.GetMethodDebugInformation(MetadataTokens.MethodDefinitionHandle(frame.GetMethod().MetadataToken));
        int offset = Math.Max(0, frame.GetILOffset());
        SequencePoint[] points = method.GetSequencePoints().Where(point => !point.IsHidden && point.Offset <= offset).ToArray();
        return points.Length == 0 ? ("", 0) : (reader.GetString(reader.GetDocument(points[^1].Document).Name), points[^1].StartLine);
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
