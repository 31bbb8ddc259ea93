using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;

namespace TmlRun;

/// <summary>This class finds a field that is written and doesn't come back, by setting those at 0 or false to 1 in turn.</summary>
/// <remarks>Play may never lead to such values, so an exception proves nothing here, and any sign that a value arrived will do.</remarks>
internal sealed class FieldTrip
{
    private readonly object owner;
    private readonly Func<byte[]> write;
    private readonly Action<byte[]> read;
    private readonly Dictionary<FieldInfo, object> before;

    private FieldTrip(object owner, Func<byte[]> write, Action<byte[]> read)
    {
        (this.owner, this.write, this.read) = (owner, write, read);
        before = FieldsOf(owner).Where(field => field is { IsLiteral: false, IsInitOnly: false } && IsNumberOrFlag(field.FieldType))
            .ToDictionary(field => field, field => field.GetValue(owner));
    }

    /// <summary>Tells whether it is a fault that reading changes nothing, given what was written without the field and with it.</summary>
    public delegate bool DropRule(FieldInfo field, byte[] without, byte[] with);

    public static IEnumerable<FieldInfo> FieldsOf(object owner) =>
        ModTypes.WithBases(owner.GetType()).SelectMany(type => type.GetFields(ModTypes.Declared | BindingFlags.Instance | BindingFlags.Static));

    /// <summary>Returns the name of the first field that is lost, or null. The fields have their values again afterwards.</summary>
    public static string FindLost(object owner, Func<byte[]> write, Action<byte[]> read, DropRule isFault)
    {
        (FieldTrip trip, FieldInfo lost) = (null, null);
        Quiet.Catch(() => lost = (trip = new FieldTrip(owner, write, read)).FindLost(isFault), _ => true);
        trip?.Set([]);
        return lost == null ? null : ModTypes.NameOf(lost);
    }

    private static bool IsNumberOrFlag(Type type) => type.IsPrimitive && Type.GetTypeCode(type) is not (TypeCode.Object or TypeCode.Char);

    private FieldInfo FindLost(DropRule isFault)
    {
        static bool Holds(Func<bool> test)
        {
            bool holds = false;
            Quiet.Catch(() => holds = test(), _ => true);
            return holds;
        }
        FieldInfo[] unset = [.. before.Keys.Where(field => Convert.ToDouble(before[field]) == 0)];
        byte[] blank = Written([]);
        if (unset.Length == 0 || !blank.SequenceEqual(write()))
            return null;
        // One that writing clears is a signal, and no state.
        FieldInfo[] written = [.. unset.Where(field => Holds(() => !Written([field]).SequenceEqual(blank) && !before[field].Equals(field.GetValue(owner))))];
        FieldInfo lost = Array.Find(written, field => Holds(() => IsLost(field, written, blank, isFault)));
        // This undoes what a reader has set outside these fields.
        if (written.Length > 0)
            Holds(() => Received(blank) != null);
        return lost;
    }

    private bool IsLost(FieldInfo field, FieldInfo[] written, byte[] blank, DropRule isFault)
    {
        byte[] alone = Written([field]);
        FieldInfo[] changed = Changed(blank, alone);
        // The value may be kept in a field that is not written, or in any form that is written the same.
        if (changed.Contains(field) || changed.Except(written).Any() || write().SequenceEqual(alone))
            return false;
        // It may be read only while another is set, as the timer of an event is.
        if (Changed(Written(written.Except([field])), Written(written)).Contains(field))
            return false;
        return changed.Length > 0 || isFault(field, blank, alone);
    }

    /// <summary>Reads two versions in turn, and returns the fields in which they end up differing.</summary>
    private FieldInfo[] Changed(byte[] one, byte[] other)
    {
        (Dictionary<FieldInfo, object> first, Dictionary<FieldInfo, object> second) = (Received(one), Received(other));
        return [.. before.Keys.Where(field => !first[field].Equals(second[field]))];
    }

    private byte[] Written(IEnumerable<FieldInfo> ones)
    {
        Set(ones);
        return write();
    }

    private Dictionary<FieldInfo, object> Received(byte[] bytes)
    {
        Set([]);
        read(bytes);
        return before.Keys.ToDictionary(field => field, field => field.GetValue(owner));
    }

    /// <summary>Sets some fields to 1 or true, and the others to what they were.</summary>
    private void Set(IEnumerable<FieldInfo> ones)
    {
        foreach ((FieldInfo field, object value) in before)
            field.SetValue(owner, value);
        foreach (FieldInfo field in ones)
            field.SetValue(owner, Convert.ChangeType(1, field.FieldType));
    }
}
