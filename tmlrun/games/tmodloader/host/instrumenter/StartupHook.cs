using System;
using System.IO;
using System.Linq;
using System.Text.Json;
using Mono.Cecil;
using Mono.Cecil.Cil;
using TmlRun;

/// <summary>
/// .NET runs this class before the game's own entry point when DOTNET_STARTUP_HOOKS names this assembly. That gives it
/// the game's runtime and its copy of Mono.Cecil, so coverage needs no SDK. It ends the process, and no game starts.
/// </summary>
internal static class StartupHook
{
    /// <summary>Instruments the assembly that -tmlruninstrument names, into the folder <c>out</c> beside it.</summary>
    public static void Initialize()
    {
        try
        {
            Instrument(Environment.GetCommandLineArgs().SkipWhile(word => word != "-tmlruninstrument").ElementAt(1));
            Environment.Exit(0);
        }
        catch (Exception error)
        {
            Console.Error.WriteLine(error);
            Environment.Exit(1);
        }
    }

    private static void Instrument(string path)
    {
        string folder = Path.GetDirectoryName(path);
        bool hasSymbols = File.Exists(Path.ChangeExtension(path, ".pdb"));
        using var resolver = new DefaultAssemblyResolver();
        string[] libraries = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(Path.PathSeparator);
        foreach (string searched in libraries.Select(Path.GetDirectoryName).Prepend(folder).Distinct())
            resolver.AddSearchDirectory(searched);
        var reading = new ReaderParameters { AssemblyResolver = resolver, SymbolReaderProvider = hasSymbols ? new PortablePdbReaderProvider() : null };
        using ModuleDefinition module = ModuleDefinition.ReadModule(path, reading);

        MethodDefinition[] methods = module.GetTypes().SelectMany(type => type.Methods).Where(method => SourceNames.IsWrittenByAuthor(method, hasSymbols)).ToArray();
        var clientOnly = new ClientOnlyMethods(module);
        var listed = methods.Select(method => new
        {
            owner = SourceNames.ClassOf(method),
            name = SourceNames.NameOf(method),
            file = SourceNames.StartOf(method)?.Document.Url ?? "",
            line = SourceNames.StartOf(method)?.StartLine ?? 0,
            client_only = clientOnly.Contains(method),
        }).ToArray();
        Probes.Add(module, methods);

        string output = Directory.CreateDirectory(Path.Combine(folder, "out")).FullName;
        module.Write(Path.Combine(output, Path.GetFileName(path)), new WriterParameters { WriteSymbols = hasSymbols });
        File.WriteAllText(Path.Combine(output, "methods.json"), JsonSerializer.Serialize(listed));
    }
}
