using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using Terraria;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This class tells each class's <see cref="Origin"/>. An entry in its lists is a namespace or a class, and covers all inside it.</summary>
internal sealed class Origins
{
    /// <summary>Other threads use these parts of the game, or they stand for sockets, files and devices. Tiles are copied apart.</summary>
    private static readonly HashSet<string> IgnoredInGame =
    [
        "Terraria.Net", "Terraria.Netplay", "Terraria.NetMessage", "Terraria.MessageBuffer", "Terraria.RemoteClient", "Terraria.RemoteServer",
        "Terraria.Server", "Terraria.Social", "Terraria.Program", "Terraria.TimeLogger", "Terraria.Testing", "Terraria.Tilemap", "Terraria.TileData",
        "Terraria.Audio", "Terraria.Map", "Terraria.Graphics.Light", "Terraria.Graphics.Capture",
        "Terraria.ModLoader.Logging", "Terraria.ModLoader.MonoModHooks", "Terraria.ModLoader.Engine", "Terraria.ModLoader.Core",
        "Terraria.ModLoader.UI", "Terraria.ModLoader.Config.UI",
    ];

    /// <summary>These serve requests and run the process, count what the runner has already read, or are copies themselves.</summary>
    private static readonly HashSet<string> IgnoredInResponder =
    [
        .. new[]
        {
            nameof(Slot), nameof(Mailbox), nameof(Heartbeat), nameof(Barrier), nameof(Peers), nameof(Manager), nameof(Pacer), nameof(Quitter), nameof(RunnerWatch),
            nameof(Ring<int>), nameof(ExceptionCounter), nameof(TileSnapshot), nameof(Checkpoint), nameof(BackgroundWork), nameof(RuntimeLayout),
            nameof(EntityHandles),
        }.Select(name => $"{nameof(TmlRun)}.{name}"),
        "TmlRun.Coverage",
    ];

    private static readonly HashSet<string> Ignored =
    [
        "System.String", "System.Version", "System.Uri", "System.Reflection", "System.Globalization", "System.Runtime.Loader",
        "System.Text.RegularExpressions", "System.Threading.ExecutionContext", "log4net", "MonoMod", "Mono.Cecil",
        "Newtonsoft.Json.Serialization", "ReLogic.Content", "ReLogic.Graphics", "Microsoft.Xna.Framework.Graphics", "Microsoft.Xna.Framework.Audio",
    ];

    private static readonly HashSet<string> Plain =
    [
        "System.Object", "System.Collections", "System.Linq", "System.Random", "System.Tuple", "System.Lazy", "System.LazyHelper",
        "System.Text.StringBuilder", "System.IO.MemoryStream", "System.IO.Stream", "System.Diagnostics.Stopwatch",
        "System.Runtime.CompilerServices.StrongBox", "Newtonsoft.Json.Linq", "ReLogic.Utilities", "ReLogic.Reflection",
    ];

    private static readonly Type[] IgnoredBases =
        [typeof(MemberInfo), typeof(Exception), typeof(StringComparer), typeof(System.Text.Encoding), typeof(System.Threading.Tasks.TaskScheduler), typeof(log4net.ILog)];

    /// <summary>These are the assemblies of every loaded mod, and of its libraries.</summary>
    public HashSet<Assembly> ModAssemblies { get; } = ModLoader.Mods.SelectMany(ModTypes.AssembliesOf).ToHashSet();

    /// <summary>Tells whether a list has a class, a class around it, or one of its namespaces.</summary>
    public static bool Lists(HashSet<string> names, Type type)
    {
        string name = (type.IsGenericType ? type.GetGenericTypeDefinition() : type).FullName ?? "";
        for (int end = name.Length; end > 0; end = name.LastIndexOfAny(['.', '+', '`'], end - 1))
            if (names.Contains(name[..end]))
                return true;
        return false;
    }

    public Origin Of(Type type)
    {
        if (type.IsPrimitive || type.IsEnum)
            return Origin.Ignored;
        if (ModAssemblies.Contains(type.Assembly))
            return type.Namespace == nameof(TmlRun) ? OfResponders(type) : Origin.Mod;
        if (IgnoredBases.Any(type.IsAssignableTo) || Lists(Ignored, type) || Lists(IgnoredInGame, type))
            return Origin.Ignored;
        if (type.Assembly == typeof(Main).Assembly)
            return Origin.Game;
        return type.IsValueType || Lists(Plain, type) ? Origin.Plain : Origin.Unknown;
    }

    private static Origin OfResponders(Type type) =>
        Lists(IgnoredInResponder, type) ? Origin.Ignored : type.Name == nameof(Dispatcher) ? Origin.Dispatcher : Origin.Responder;
}
