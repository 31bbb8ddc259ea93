using System.Collections.Generic;
using System.Linq;
using Mono.Cecil;
using Mono.Cecil.Cil;

namespace TmlRun;

/// <summary>This class follows a method's branches as a dedicated server would, where <c>Main.dedServ</c> and <c>Main.netMode</c> are known.</summary>
internal static class ServerPaths
{
    private const int ServerNetMode = 2;

    /// <summary>Returns the instructions that a server may run. A branch that is in doubt goes both ways.</summary>
    public static HashSet<Instruction> Reachable(MethodBody body)
    {
        HashSet<Instruction> targets = body.Instructions.SelectMany(TargetsOf).ToHashSet();
        var seen = new HashSet<Instruction>();
        var pending = new Stack<Instruction>(body.ExceptionHandlers.SelectMany(each => new[] { each.HandlerStart, each.FilterStart }).Append(body.Instructions[0]));
        while (pending.TryPop(out Instruction step))
        {
            if (step == null || !seen.Add(step))
                continue;
            bool? jumps = step.OpCode.FlowControl == FlowControl.Cond_Branch ? Jumps(step, targets) : null;
            if (jumps != false)
                foreach (Instruction target in TargetsOf(step))
                    pending.Push(target);
            if (jumps != true && step.OpCode.FlowControl is not (FlowControl.Branch or FlowControl.Return or FlowControl.Throw))
                pending.Push(step.Next);
        }
        return seen;
    }

    private static Instruction[] TargetsOf(Instruction step) => step.Operand is Instruction target ? [target] : step.Operand as Instruction[] ?? [];

    /// <summary>Tells whether a server takes a conditional branch, or returns null if that depends on something else.</summary>
    private static bool? Jumps(Instruction branch, HashSet<Instruction> targets)
    {
        Instruction at = branch;

        // This reads the operands backwards. It gives up where paths meet, since a value may have come by either.
        int? Pop()
        {
            if (targets.Contains(at) || (at = at.Previous) == null)
                return null;
            return at.OpCode.Code switch
            {
                Code.Ldsfld when at.Operand is FieldReference { DeclaringType.FullName: "Terraria.Main" } field =>
                    field.Name switch { "dedServ" => 1, "netMode" => ServerNetMode, _ => null },
                >= Code.Ldc_I4_0 and <= Code.Ldc_I4_8 => at.OpCode.Code - Code.Ldc_I4_0,
                Code.Ceq => AreEqual() is bool equal ? (equal ? 1 : 0) : null,
                _ => null,
            };
        }

        bool? AreEqual() => Pop() is int right && Pop() is int left ? left == right : null;

        return branch.OpCode.Code switch
        {
            Code.Brtrue or Code.Brtrue_S => Pop() is int value ? value != 0 : null,
            Code.Brfalse or Code.Brfalse_S => Pop() is int value ? value == 0 : null,
            Code.Beq or Code.Beq_S => AreEqual(),
            Code.Bne_Un or Code.Bne_Un_S => !AreEqual(),
            _ => null,
        };
    }
}
