using System;
using System.IO;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace TmlRun;

/// <summary>
/// This class makes each method report its first call. The report is a line that is added at once to a file in the
/// save directory, so it needs no responder, and survives a crash.
/// </summary>
internal static class Probes
{
    /// <summary>Starts each of the methods with a call that reports its index.</summary>
    public static void Add(ModuleDefinition module, MethodDefinition[] methods)
    {
        foreach (MethodDefinition method in module.GetTypes().SelectMany(type => type.Methods))
            DropWhatNeedsAbsentMods(method);
        MethodDefinition enter = AddRecorder(module, methods.Length);
        for (int index = 0; index < methods.Length; index++)
        {
            MethodDefinition method = methods[index];
            Instruction first = Instruction.Create(OpCodes.Ldc_I4, index);
            // Optimised code often reports offset 0 for a frame, which must still have a line.
            if (SourceNames.StartOf(method) is SequencePoint start)
                method.DebugInformation.SequencePoints.Insert(0, new SequencePoint(first, start.Document)
                {
                    StartLine = start.StartLine, StartColumn = start.StartColumn, EndLine = start.EndLine, EndColumn = start.EndColumn,
                });
            method.Body.Instructions.Insert(0, first);
            method.Body.Instructions.Insert(1, Instruction.Create(OpCodes.Call, enter));
        }
    }

    /// <summary>Drops what only a debugger or a compiler reads, since writing an enum's constant needs its assembly, which may be absent.</summary>
    private static void DropWhatNeedsAbsentMods(MethodDefinition method)
    {
        method.DebugInformation.Scope = null;
        method.CustomDebugInformations.Clear();
        foreach (ParameterDefinition parameter in method.Parameters.Where(each => each.HasConstant && each.ParameterType.IsValueType))
            if (ClientOnlyMethods.Find(parameter.ParameterType) == null)
                parameter.HasConstant = parameter.HasDefault = false;
    }

    /// <summary>Adds the class TmlRun.Coverage, and returns its method <c>Enter(int index)</c>.</summary>
    private static MethodDefinition AddRecorder(ModuleDefinition module, int count)
    {
        TypeSystem types = module.TypeSystem;
        var recorder = new TypeDefinition(nameof(TmlRun), "Coverage", TypeAttributes.Abstract | TypeAttributes.Sealed, types.Object);
        var seen = new FieldDefinition("Seen", FieldAttributes.Static | FieldAttributes.InitOnly, new ArrayType(types.Boolean));
        module.Types.Add(recorder);
        recorder.Fields.Add(seen);
        TypeDefinition main = module.AssemblyResolver.Resolve(new AssemblyNameReference("tModLoader", null)).MainModule.GetType("Terraria.Main");
        MethodReference Library(Type type, string name, params Type[] parameters) => module.ImportReference(type.GetMethod(name, parameters));

        ILProcessor Define(string name, MethodAttributes attributes = default)
        {
            var method = new MethodDefinition(name, MethodAttributes.Assembly | MethodAttributes.Static | attributes, types.Void);
            if (attributes == default)
                method.Parameters.Add(new ParameterDefinition(types.Int32));
            recorder.Methods.Add(method);
            return method.Body.GetILProcessor();
        }

        // Seen = new bool[count];
        ILProcessor start = Define(".cctor", MethodAttributes.SpecialName | MethodAttributes.RTSpecialName);
        start.Emit(OpCodes.Ldc_I4, count);
        start.Emit(OpCodes.Newarr, types.Boolean);
        start.Emit(OpCodes.Stsfld, seen);
        start.Emit(OpCodes.Ret);

        // Under a lock: Seen[index] = true; File.AppendAllText($"{Main.SavePath}/tmlrun-coverage-{pid}.txt", $"{index} {Main.dedServ}\n");
        ILProcessor record = Define("Record");
        record.Body.Method.ImplAttributes = MethodImplAttributes.Synchronized | MethodImplAttributes.NoInlining;
        MethodReference format = Library(typeof(string), nameof(string.Format), typeof(string), typeof(object), typeof(object));
        record.Emit(OpCodes.Ldsfld, seen);
        record.Emit(OpCodes.Ldarg_0);
        record.Emit(OpCodes.Ldc_I4_1);
        record.Emit(OpCodes.Stelem_I1);
        record.Emit(OpCodes.Ldstr, "{0}/tmlrun-coverage-{1}.txt");
        record.Emit(OpCodes.Call, module.ImportReference(main.Methods.Single(method => method.Name == "get_SavePath")));
        record.Emit(OpCodes.Call, Library(typeof(Environment), $"get_{nameof(Environment.ProcessId)}"));
        record.Emit(OpCodes.Box, types.Int32);
        record.Emit(OpCodes.Call, format);
        record.Emit(OpCodes.Ldstr, "{0} {1}\n");
        record.Emit(OpCodes.Ldarg_0);
        record.Emit(OpCodes.Box, types.Int32);
        record.Emit(OpCodes.Ldsfld, module.ImportReference(main.Fields.Single(field => field.Name == "dedServ")));
        record.Emit(OpCodes.Box, types.Boolean);
        record.Emit(OpCodes.Call, format);
        record.Emit(OpCodes.Call, Library(typeof(File), nameof(File.AppendAllText), typeof(string), typeof(string)));
        record.Emit(OpCodes.Ret);

        // if (!Seen[index]) Record(index);
        ILProcessor enter = Define("Enter");
        Instruction end = Instruction.Create(OpCodes.Ret);
        enter.Emit(OpCodes.Ldsfld, seen);
        enter.Emit(OpCodes.Ldarg_0);
        enter.Emit(OpCodes.Ldelem_U1);
        enter.Emit(OpCodes.Brtrue, end);
        enter.Emit(OpCodes.Ldarg_0);
        enter.Emit(OpCodes.Call, record.Body.Method);
        enter.Append(end);
        return enter.Body.Method;
    }
}
