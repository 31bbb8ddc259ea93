using System;
using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace TmlRun;

/// <summary>
/// This class finds the methods of a mod that can run only on a client: hooks for drawing and the interface, classes that a
/// server doesn't load, and what is called only from those or behind a test for a server. In any doubt a server can run it.
/// </summary>
internal sealed class ClientOnlyMethods
{
    private const int ClientSide = 1;

    /// <summary>A server calls no hook that these classes of the game declare.</summary>
    private static readonly HashSet<string> DrawnClasses =
    [
        "ModDust", "ModGore", "ModCloud", "ModWaterStyle", "ModWaterfallStyle", "ModSurfaceBackgroundStyle", "ModUndergroundBackgroundStyle",
        "GlobalBackgroundStyle", "ModMenu", "ModMapLayer", "ModBossBar", "ModBossBarStyle", "GlobalBossBar", "ModResourceOverlay",
        "ModResourceDisplaySet", "PlayerDrawLayer", "InfoDisplay", "GlobalInfoDisplay", "BuilderToggle", "GlobalBuilderToggle", "ModSceneEffect",
    ];

    /// <summary>A server makes no object of these classes.</summary>
    private static readonly HashSet<string> InterfaceClasses = ["UIElement", "GameInterfaceLayer", "CustomSky", "ShaderData"];

    /// <summary>A server calls none of these hooks, nor any with Draw in its name.</summary>
    private static readonly HashSet<string> ClientHooks =
    [
        "GetAlpha", "ModifyLight", "ModifyLightingBrightness", "ModifySunLightColor", "ModifyScreenPosition", "ModifyZoom", "ModifyTransformMatrix",
        "ModifyInterfaceLayers", "UpdateUI", "PostUpdateInput", "UpdateAutopause", "HoverSlot", "ShiftClickSlot",
        "OnMouseHover", "ModifyBuffText", "CustomBuffTipSize", "ModifyHoverBoundingBox", "HasSmartInteract", "ModifySmartInteractCoords",
        "AnimateIndividualTile", "SetSpriteEffects", "GetMapOption", "ChangeWaterfallStyle", "IsTileSpelunkable", "IsTileDangerous",
        "IsTileBiomeSightable", "BossHeadSlot", "BossHeadRotation", "BossHeadSpriteEffects", "ChatBubblePosition", "EmoteBubblePosition",
        "PartyHatPosition", "ArmorSetShadows", "ArmorArmGlowMask", "ModifyFishingLine", "GetFrameInEmoteMenu", "UpdateFrameInEmoteMenu",
        "GetTopTextures", "GetBranchTextures", "GetFruitTexture", "GetOasisTopTextures", "SetTreeFoliageSettings", "GetTextureNPCShouldUse",
        "CopyClientState", "SendClientChanges", "AnimateTile", "AnimateWall", "HoldoutOffset", "HoldoutOrigin", "GetTexture", "GetFrame",
        "IsHidden", "IsVisibleWhenNotEnabled", "IsUnlocked", "GetUnlockConditions",
    ];

    private readonly ModuleDefinition module;
    private readonly ILookup<MethodDefinition, MethodDefinition> overriders;
    private readonly HashSet<MethodDefinition> clientOnly;

    public ClientOnlyMethods(ModuleDefinition module)
    {
        this.module = module;
        MethodDefinition[] all = module.GetTypes().SelectMany(type => type.Methods).ToArray();
        overriders = all.SelectMany(Overridden, (method, above) => (method, above)).ToLookup(pair => pair.above, pair => pair.method);
        var calls = all.ToDictionary(method => method, method => Callees(method, body => body.Instructions));
        HashSet<MethodDefinition> called = calls.SelectMany(pair => pair.Value.Where(callee => callee != pair.Key)).ToHashSet();
        // The game calls its hooks. What nothing in the mod calls is called by reflection or by other mods, if at all.
        MethodDefinition[] entries = all.Where(method => !called.Contains(method) || IsCalledFromOutside(method)).ToArray();
        clientOnly = Closure(entries, method => calls[method]);
        clientOnly.ExceptWith(Closure(entries.Where(method => !IsClientsEntry(method)), method => Callees(method, ServerPaths.Reachable)));
    }

    public bool Contains(MethodDefinition method) => clientOnly.Contains(method);

    /// <summary>Returns a type's definition, or null if it belongs to a mod that is not at hand.</summary>
    public static TypeDefinition Find(TypeReference type)
    {
        try
        {
            return type?.Resolve();
        }
        catch (AssemblyResolutionException)
        {
            return null;
        }
    }

    private static HashSet<MethodDefinition> Closure(IEnumerable<MethodDefinition> entries, Func<MethodDefinition, MethodDefinition[]> callees)
    {
        var reached = new HashSet<MethodDefinition>();
        var pending = new Stack<MethodDefinition>(entries);
        while (pending.TryPop(out MethodDefinition method))
            if (reached.Add(method))
                Array.ForEach(callees(method), pending.Push);
        return reached;
    }

    /// <summary>Returns the mod's methods that some of a method's instructions may call, or make a delegate of.</summary>
    private MethodDefinition[] Callees(MethodDefinition method, Func<MethodBody, IEnumerable<Instruction>> pick)
    {
        IEnumerable<MethodDefinition> named = (method.HasBody ? pick(method.Body) : []).Select(step => step.Operand).OfType<MethodReference>()
            .Where(callee => callee.DeclaringType.Scope == module).Select(callee => callee.Resolve()).OfType<MethodDefinition>();
        // An iterator or an async method only sets up its state machine, whose methods .NET then calls.
        IEnumerable<MethodDefinition> resumed = method.DeclaringType.NestedTypes.Where(type => type.Name.StartsWith($"<{method.Name}>d")).SelectMany(type => type.Methods);
        return named.SelectMany(callee => overriders[callee].Prepend(callee)).Concat(resumed).Distinct().ToArray();
    }

    /// <summary>Tells whether the game or .NET may call a method, even if the mod does too.</summary>
    private bool IsCalledFromOutside(MethodDefinition method) =>
        !method.DeclaringType.Name.StartsWith('<') && (method.IsConstructor || Overridden(method).Any(above => above.Module != module));

    /// <summary>Tells whether only a client calls a method from outside the mod.</summary>
    private bool IsClientsEntry(MethodDefinition method)
    {
        for (TypeDefinition type = method.DeclaringType; type != null; type = type.DeclaringType)
            if (IsClientsClass(type))
                return true;
        MethodDefinition hook = Overridden(method).LastOrDefault(above => above.Module != module && above.DeclaringType.Namespace.StartsWith("Terraria"));
        return hook != null && (hook.Name.Contains("Draw") || ClientHooks.Contains(hook.Name) || DrawnClasses.Contains(hook.DeclaringType.Name));
    }

    private static bool IsClientsClass(TypeDefinition type)
    {
        CustomAttribute autoload = WithBases(type).SelectMany(each => each.CustomAttributes).FirstOrDefault(each => each.AttributeType.Name == "AutoloadAttribute");
        return autoload?.Properties.Any(each => each is { Name: "Side", Argument.Value: IConvertible side } && side.ToInt32(null) == ClientSide) == true
            || WithBases(type).Any(each => each.Namespace.StartsWith("Terraria") && InterfaceClasses.Contains(each.Name));
    }

    /// <summary>Returns the methods of base classes and interfaces that a method overrides, ending with the most distant class's. Overloads of one length are not told apart.</summary>
    private static IEnumerable<MethodDefinition> Overridden(MethodDefinition method)
    {
        if (!method.IsVirtual)
            return [];
        IEnumerable<TypeDefinition> types = WithBases(method.DeclaringType);
        IEnumerable<TypeDefinition> interfaces = types.SelectMany(type => type.Interfaces).Select(each => Find(each.InterfaceType)).OfType<TypeDefinition>();
        string name = method.Name[(method.Name.LastIndexOf('.') + 1)..];
        return interfaces.Concat(types.Skip(1)).SelectMany(type => type.Methods)
            .Where(above => above.IsVirtual && above.Name == name && above.Parameters.Count == method.Parameters.Count);
    }

    private static IEnumerable<TypeDefinition> WithBases(TypeDefinition type)
    {
        for (; type != null; type = Find(type.BaseType))
            yield return type;
    }
}
