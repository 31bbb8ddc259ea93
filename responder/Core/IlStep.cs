using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;

namespace TmlRun;

/// <summary>This is one instruction of a method's IL. Its operand is a token, or how far a branch jumps.</summary>
internal readonly record struct IlStep(MethodBase Method, OpCode Code, int Operand)
{
    private static readonly Dictionary<short, OpCode> Codes = typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)).ToDictionary(code => code.Value);

    public bool JumpsBack => Code.OperandType is OperandType.InlineBrTarget or OperandType.ShortInlineBrTarget or OperandType.InlineSwitch && Operand < 0;

    /// <summary>Returns the field, method or type that it names, or null.</summary>
    public MemberInfo Member => Code.OperandType is OperandType.InlineField or OperandType.InlineMethod or OperandType.InlineTok or OperandType.InlineType
        ? Method.Module.ResolveMember(Operand, Method.DeclaringType.GetGenericArguments(), Method.IsGenericMethod ? Method.GetGenericArguments() : null)
        : null;

    public static IEnumerable<IlStep> AllOf(MethodBase method)
    {
        byte[] body = method.GetMethodBody()?.GetILAsByteArray() ?? [];
        for (int at = 0; at < body.Length;)
        {
            OpCode code = Codes[body[at] == 0xFE ? (short)(0xFE00 | body[at + 1]) : body[at]];
            int start = at + code.Size;
            (int size, int operand) = code.OperandType switch
            {
                OperandType.InlineNone => (0, 0),
                OperandType.ShortInlineBrTarget or OperandType.ShortInlineI or OperandType.ShortInlineVar => (1, (sbyte)body[start]),
                OperandType.InlineVar => (2, 0),
                OperandType.InlineI8 or OperandType.InlineR => (8, 0),
                // A switch may jump anywhere.
                OperandType.InlineSwitch => (4 + 4 * BitConverter.ToInt32(body, start), -1),
                _ => (4, BitConverter.ToInt32(body, start)),
            };
            at = start + size;
            yield return new IlStep(method, code, operand);
        }
    }
}
