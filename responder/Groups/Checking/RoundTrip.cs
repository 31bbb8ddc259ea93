using System;
using System.Collections;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using Terraria;
using Terraria.ID;
using Terraria.ModLoader;
using Terraria.ModLoader.IO;

namespace TmlRun;

/// <summary>This record has an entity and the mods' objects that have hooks for it. A place holds null where one doesn't apply.</summary>
internal sealed record Hooked(Entity Entity, object[] Owners);

/// <summary>A round trip has each hook write, has a copy read that, and compares what the copy then writes.</summary>
/// <param name="only">If this is a class, the others only fill the copy.</param>
internal sealed class RoundTrip(Faults faults, Type only)
{
    private readonly HashSet<(Type, string)> fieldsTried = [];

    public Faults Faults => faults;
    public Type Only => only;
    public int Pairs { get; set; }

    /// <summary>Saves something, and loads it into a copy.</summary>
    public void Save(Hooked original, Func<Hooked> makeCopy, string save = "SaveData", string load = "LoadData")
    {
        if (PlacesWith(original, save, load) is not { Length: > 0 } places)
            return;
        TagCompound Saved(Hooked from, int place)
        {
            TagCompound tag = null;
            faults.Run(from.Owners[place].GetType(), save, () => tag = TagIn(FileOf(from, place, save)));
            return tag;
        }
        // The second save shows what changes by itself, such as a time. It is also the one that loading may alter.
        var saves = places.Select(place => (Place: place, First: Saved(original, place), Again: Saved(original, place)))
            .Where(each => each.First != null && each.Again != null).ToList();
        var unsteady = saves.ToDictionary(each => each.Place, each => Differences(each.First, each.Again).ToHashSet());
        var lost = saves.ToDictionary(each => each.Place, each => WantsFieldsTried(original, each.Place, save) ? LostInSave(makeCopy(), each.Place, save, load) : null);
        Hooked copy = makeCopy();
        saves.RemoveAll(each => copy.Owners[each.Place] is not object owner
            || !faults.Run(owner.GetType(), load, () => Load(copy, each.Place, load, each.Again)));
        foreach ((int place, TagCompound first, _) in saves.Where(each => IsAsked(original.Owners[each.Place])))
        {
            Type type = original.Owners[place].GetType();
            if (Saved(copy, place) is TagCompound second && Differences(first, second).Except(unsteady[place]).FirstOrDefault() is string key)
                faults.Add(nameof(RoundTrip), type, load, $"{type.Name}.{load} doesn't restore {Words.Quote(key)}: {save} wrote {Shown(first, key)}, and then {Shown(second, key)}");
            else if (lost[place] is string field)
                faults.Add(nameof(RoundTrip), type, load, $"{type.Name}.{load} doesn't restore {field}, which {save} writes; compare their keys");
        }
    }

    /// <summary>Sends something, and receives it into a copy.</summary>
    /// <param name="isRelayed">It tells that a client writes this, and the server reads it and writes it again. Otherwise only clients read it.</param>
    public void Send(Hooked original, Func<Hooked> makeCopy, string send, string receive, bool isRelayed)
    {
        if (PlacesWith(original, send, receive) is not { Length: > 0 } places)
            return;
        Hooked copy = makeCopy();
        // A client never writes what only it reads, so an exception in that is no fault.
        byte[] Unjudged(Hooked from, int place)
        {
            byte[] packet = null;
            Quiet.Catch(() => packet = Write(from, place, send), _ => true);
            return packet;
        }
        // Systems are read in place, so those that weren't asked for are left alone.
        foreach (int place in places.Where(place => copy.Owners[place] != null && (copy != original || IsAsked(copy.Owners[place]))))
        {
            Type type = original.Owners[place].GetType();
            (byte[] first, byte[] again, byte[] second) = (null, null, null);
            using (isRelayed ? OwnPlayer.AsLocal() : default)
                if (!faults.Run(type, send, () => (first, again) = (Write(original, place, send), Write(original, place, send))))
                    continue;
            byte[] blank = isRelayed || copy == original ? null : Unjudged(makeCopy(), place);
            if (!Read(copy, place, send, receive, first, asClient: !isRelayed) || !IsAsked(copy.Owners[place]))
                continue;
            if (isRelayed)
                faults.Run(type, send, () => second = Write(copy, place, send));
            else
                second = Unjudged(copy, place);
            // A server may send what it works out, for a client to keep elsewhere. So there, only a wrong value counts, and not a missing one.
            bool IsWrong(int at) => second[at] != first[at] && (at >= blank.Length || second[at] != blank[at]);
            if (second != null && first.SequenceEqual(again) && !first.SequenceEqual(second)
                && (isRelayed || copy == original || (blank != null && first.Length == second.Length && Enumerable.Range(0, first.Length).Any(IsWrong))))
                faults.Add(nameof(RoundTrip), type, receive, $"{type.Name}.{receive} doesn't restore what {send} wrote; compare their order and types");
            else if (WantsFieldsTried(original, place, send) && LostInPacket(makeCopy(), place, send, receive, asClient: !isRelayed) is string field)
                faults.Add(nameof(RoundTrip), type, receive, $"{type.Name}.{receive} doesn't restore {field}, which {send} writes; compare their order");
        }
    }

    /// <summary>Tells whether to try a class's unset fields, which is done once. Those of a global or a player are in every trip, so it must be named.</summary>
    private bool WantsFieldsTried(Hooked hooked, int place, string write) =>
        hooked.Owners[place] is var owner && (only == null ? place == 0 && owner is not ModPlayer : IsAsked(owner)) && fieldsTried.Add((owner.GetType(), write));

    private string LostInSave(Hooked copy, int place, string save, string load)
    {
        // A class that keeps a tag may apply it later.
        if (copy.Owners[place] is not object owner || FieldTrip.FieldsOf(owner).Any(field => field.FieldType == typeof(TagCompound)))
            return null;
        // A value that is read may be limited or cancelled on purpose. The game throws on reading one of another type.
        bool IsUnread(byte[] without, byte[] with)
        {
            TagCompound tag = TagIn(with);
            foreach (string key in Differences(TagIn(without), tag).Where(key => ValueOf(tag, key) is not List<string>).ToArray())
                tag[key] = ValueOf(tag, key) is TagCompound ? "" : new TagCompound();
            return Quiet.Catch(() => Load(copy, place, load, tag), _ => true) == null;
        }
        // A class of nothing but flags can be in any state, and no state excuses reading a value as another type.
        bool hasOnlyFlags = FieldTrip.FieldsOf(owner).All(field => field.IsLiteral || field.FieldType == typeof(bool));
        void LoadFile(byte[] file)
        {
            void Loading() => Load(copy, place, load, TagIn(file));
            if (Quiet.Catch(Loading, error => hasOnlyFlags || IsWrongType(error)) != null)
                faults.Run(owner.GetType(), load, Loading);
        }
        return FieldTrip.FindLost(owner, () => FileOf(copy, place, save), LoadFile, (_, without, with) => IsUnread(without, with));
    }

    /// <remarks>A number may be limited as it is read, and a flag in an AI's packet may only set off an effect.</remarks>
    private static string LostInPacket(Hooked copy, int place, string send, string receive, bool asClient) => FieldTrip.FindLost(
        copy.Owners[place], () => Write(copy, place, send), packet => Receive(copy, place, receive, packet, asClient), (field, _, _) => field.FieldType == typeof(bool) && send == "NetSend");

    private static bool IsWrongType(Exception error) => error is IOException { InnerException: InvalidCastException };

    private static byte[] FileOf(Hooked from, int place, string save)
    {
        var (tag, file) = (new TagCompound(), new MemoryStream());
        Hook.Call(from.Owners[place], save, from.Entity, tag);
        TagIO.Write(tag, new BinaryWriter(file));
        return file.ToArray();
    }

    private static TagCompound TagIn(byte[] file) => TagIO.Read(new BinaryReader(new MemoryStream(file)));

    private static void Load(Hooked into, int place, string load, TagCompound tag)
    {
        // Only a ModItem is handed an empty tag.
        if (tag.Count > 0 || into.Owners[place] is ModItem)
            Hook.Call(into.Owners[place], load, into.Entity, tag);
    }

    /// <summary>Returns the places of the owners that have either hook, or none if none of them was asked for.</summary>
    private int[] PlacesWith(Hooked hooked, string write, string read)
    {
        int[] places = Enumerable.Range(0, hooked.Owners.Length).Where(place => hooked.Owners[place] is object owner && (Hook.Find(owner, write) ?? Hook.Find(owner, read)) != null).ToArray();
        int asked = places.Count(place => IsAsked(hooked.Owners[place]));
        Pairs += asked;
        return asked == 0 ? [] : places;
    }

    private bool IsAsked(object owner) => only == null || only.IsInstanceOfType(owner);

    /// <summary>Returns what a hook sends: the bits that a global may write, and then the bytes.</summary>
    private static byte[] Write(Hooked from, int place, string send)
    {
        var (bits, bytes, packet) = (new BitWriter(), new MemoryStream(), new MemoryStream());
        Hook.Call(from.Owners[place], send, from.Entity, bits, new BinaryWriter(bytes));
        bits.Flush(new BinaryWriter(packet));
        return [.. packet.ToArray(), .. bytes.ToArray()];
    }

    /// <summary>Has a hook read a packet, and returns whether it read exactly all of it.</summary>
    private bool Read(Hooked into, int place, string send, string receive, byte[] packet, bool asClient)
    {
        (Type type, string shortfall) = (into.Owners[place].GetType(), null);
        using (asClient ? OwnPlayer.AsLocal() : default)
            if (!faults.Run(type, receive, () => shortfall = Receive(into, place, receive, packet, asClient), asClient))
                return false;
        if (shortfall != null)
            faults.Add(nameof(RoundTrip), type, Hook.Find(into.Owners[place], receive) == null ? send : receive, $"{type.Name}.{receive} reads {shortfall} that {send} wrote");
        return shortfall == null;
    }

    /// <summary>Hands a packet to a hook. It says how much was read if that is not all, and otherwise returns null.</summary>
    private static string Receive(Hooked into, int place, string receive, byte[] packet, bool asClient)
    {
        int netMode = Main.netMode;
        var stream = new MemoryStream(packet);
        var bits = new BitReader(new BinaryReader(stream));
        var bytes = new MemoryStream(packet[(int)stream.Position..]);
        try
        {
            using OwnPlayer.Scope scope = asClient ? OwnPlayer.AsLocal() : default;
            Main.netMode = asClient ? NetmodeID.MultiplayerClient : netMode;
            Hook.Call(into.Owners[place], receive, into.Entity, bits, new BinaryReader(bytes));
        }
        finally
        {
            Main.netMode = netMode;
        }
        return bytes.Position != bytes.Length ? $"{bytes.Position} of the {bytes.Length} bytes"
            : bits.BitsRead != bits.MaxBits ? $"{bits.BitsRead} of the {bits.MaxBits} bits" : null;
    }

    private static IEnumerable<string> Differences(TagCompound one, TagCompound other) =>
        one.Concat(other).Select(each => each.Key).Distinct().Where(key => Text(ValueOf(one, key)) != Text(ValueOf(other, key)) && !(IsEmpty(ValueOf(one, key)) && IsEmpty(ValueOf(other, key))));

    /// <summary>Tells whether a value is what the game gives for a missing key.</summary>
    private static bool IsEmpty(object value) => value switch
    {
        TagCompound tag => tag.All(each => IsEmpty(each.Value)),
        IList list => list.Count == 0,
        _ => value is null or "" || Text(value) == "0",
    };

    private static object ValueOf(TagCompound tag, string key) => tag.FirstOrDefault(each => each.Key == key).Value;

    private static string Shown(TagCompound tag, string key) => Words.Cut(Text(ValueOf(tag, key)), 80);

    /// <summary>Returns a saved value as text. Lists are sorted, because a set or a dictionary may come back in another order.</summary>
    private static string Text(object value) => value switch
    {
        null => "nothing",
        string text => $"\"{text}\"",
        byte[] bytes => Convert.ToHexString(bytes),
        TagCompound tag => $"{{{string.Join(", ", tag.Where(each => !IsEmpty(each.Value)).Select(each => $"{each.Key}: {Text(each.Value)}").Order(StringComparer.Ordinal))}}}",
        IList list => $"[{string.Join(", ", list.Cast<object>().Select(Text).Order(StringComparer.Ordinal))}]",
        // A mod may save in other units than it keeps, which costs the last digits.
        float or double => FormattableString.Invariant($"{value:G6}"),
        _ => FormattableString.Invariant($"{value}"),
    };
}
