using System;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using Terraria;

namespace TmlRun;

/// <summary>This class reads from .NET's own tables where an object's fields lie, and whether a class initializer has run.</summary>
/// <remarks>
/// Reflection runs a class's initializer before it reads any field, and can't tell whether it had run before.
/// The tables are those of 64-bit .NET 8. They are only read, and only if they give the right answers for a probe.
/// </remarks>
internal static class RuntimeLayout
{
    private const int ObjectHeaderBytes = 16;
    private const int BaseSizeInMethodTable = 4, ModuleInMethodTable = 24, ClassInMethodTable = 40;
    private const int OptionalFieldsInClass = 8, OffsetInField = 12, OffsetMask = 0x7FFFFFF;
    private const int TableInStatics = 8, CountInStatics = 16, TableRowBytes = 16, FlagsInRow = 8;
    private const int HasDynamicStatics = 2, StaticsMask = 6, Initialized = 1, Failed = 2;
    private const int ModuleWords = 160;

    // These two differ between systems, so they are searched for.
    private static int staticsInModule, rowInOptionalFields;

    /// <summary>Tells whether this runtime's tables are as expected. Nothing else here may be used otherwise.</summary>
    public static bool IsKnown { get; } = Environment.Version.Major == 8 && Environment.Is64BitProcess && FieldsMatch() && FindStatics() && FindRow();

    /// <summary>Returns how far a field is from the start of its object's or struct's data.</summary>
    public static int OffsetOf(FieldInfo field) => Marshal.ReadInt32(field.FieldHandle.Value, OffsetInField) & OffsetMask;

    /// <summary>Returns the size of an object's data, without an array's elements.</summary>
    public static int SizeOf(Type type) => Marshal.ReadInt32(type.TypeHandle.Value, BaseSizeInMethodTable) - ObjectHeaderBytes;

    public static int ElementSizeOf(Type array) => (ushort)Marshal.ReadInt16(array.TypeHandle.Value);

    /// <summary>Returns the first byte of an object's data.</summary>
    public static ref byte DataOf(object any) => ref Unsafe.As<StrongBox<byte>>(any).Value;

    /// <summary>Tells whether the initializer of a mod's class has run, even if it threw. That of a class with none has.</summary>
    /// <remarks>It returns null where it can't tell: on another runtime, and for a generic class or one of the game's.</remarks>
    public static bool? HasInitializerRun(Type type) =>
        type.TypeInitializer == null ? true : IsKnown && HasRow(type) ? IsMarkedAsRun(type) : null;

    private static bool HasRow(Type type) => (Marshal.ReadInt32(type.TypeHandle.Value) & StaticsMask) == HasDynamicStatics;

    private static bool IsMarkedAsRun(Type type)
    {
        IntPtr methods = type.TypeHandle.Value;
        IntPtr optionalFields = Marshal.ReadIntPtr(Marshal.ReadIntPtr(methods, ClassInMethodTable), OptionalFieldsInClass);
        IntPtr statics = Marshal.ReadIntPtr(Marshal.ReadIntPtr(methods, ModuleInMethodTable), staticsInModule);
        uint row = (uint)Marshal.ReadInt32(optionalFields, rowInOptionalFields);
        // The table grows as classes are first used.
        return row < Marshal.ReadInt64(statics, CountInStatics)
            && (Marshal.ReadInt32(Marshal.ReadIntPtr(statics, TableInStatics), (int)row * TableRowBytes + FlagsInRow) & (Initialized | Failed)) != 0;
    }

    private static bool FieldsMatch()
    {
        var probe = new Probe();
        return SizeOf(typeof(Probe)) == 16 && ElementSizeOf(typeof(Guid[])) == 16
            && OffsetOf(typeof(Probe).GetField(nameof(Probe.Number))) == Unsafe.ByteOffset(ref DataOf(probe), ref probe.Number);
    }

    /// <summary>Finds where a module points to its statics, by looking for the address of the game's.</summary>
    private static bool FindStatics()
    {
        IntPtr statics = Unsafe.ByteOffset(ref Unsafe.NullRef<int>(), ref Main.maxTilesX) - OffsetOf(typeof(Main).GetField(nameof(Main.maxTilesX)));
        IntPtr module = Marshal.ReadIntPtr(typeof(Main).TypeHandle.Value, ModuleInMethodTable);
        staticsInModule = 8 * Enumerable.Range(1, ModuleWords).FirstOrDefault(word => Marshal.ReadIntPtr(module, 8 * word) == statics);
        return staticsInModule > 0;
    }

    /// <summary>Finds where a class has the number of its row: the one place whose row changes when the probe's initializer runs.</summary>
    private static bool FindRow()
    {
        static bool HasRunBy(int offset)
        {
            rowInOptionalFields = offset;
            return HasRow(typeof(InitializerProbe)) && IsMarkedAsRun(typeof(InitializerProbe));
        }
        int[] notYet = new[] { 16, 24, 32, 40 }.Where(offset => !HasRunBy(offset)).ToArray();
        RuntimeHelpers.RunClassConstructor(typeof(InitializerProbe).TypeHandle);
        return notYet.Any(HasRunBy);
    }

    private sealed class Probe
    {
        public object Reference = null;
        public byte Number;
    }

    private static class InitializerProbe
    {
        public static readonly object Value = new();
    }
}
