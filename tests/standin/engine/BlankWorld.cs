using System.IO;
using Terraria;

namespace StandIn;

/// <summary>Reads the one world in the game's own format that the stand-in opens: the blank one that tmlrun writes.</summary>
internal static class BlankWorld
{
    public const string Seed = "tmlrun blank";
    private const int HasTile = 0x02, LongRun = 0x80, OffsetOfTiles = 30;

    /// <summary>Reads the header from after its seed, as far as the evil.</summary>
    public static void ReadHeader(BinaryReader reader)
    {
        reader.ReadBytes(8 + 16 + 4 + 16);
        (Main.maxTilesY, Main.maxTilesX, Main.GameMode) = (reader.ReadInt32(), reader.ReadInt32(), reader.ReadInt32());
        reader.ReadBytes(8 + 8 + 1 + 17 * 4);
        (Main.spawnTileX, Main.spawnTileY) = (reader.ReadInt32(), reader.ReadInt32());
        reader.ReadBytes(8 + 8);
        (Main.time, Main.dayTime) = (reader.ReadDouble(), reader.ReadBoolean());
        reader.ReadBytes(4 + 2 + 8);
        WorldGen.crimson = reader.ReadBoolean();
    }

    public static void ReadTiles(BinaryReader reader)
    {
        reader.BaseStream.Position = OffsetOfTiles;
        reader.BaseStream.Position = reader.ReadInt32();
        Tilemap map = Main.tile = new Tilemap(Main.maxTilesX, Main.maxTilesY);
        for (int next = 0; next < map.types.Length;)
        {
            int flags = reader.ReadByte();
            if ((flags & ~HasTile) != LongRun)
                throw new InvalidDataException("A blank world has only long runs of plain tiles.");
            byte type = (flags & HasTile) != 0 ? reader.ReadByte() : default;
            for (int end = next + reader.ReadInt16(); next <= end; next++)
                (map.types[next].Type, map.states[next].part) = (type, (flags & HasTile) != 0 ? (byte)1 : default);
        }
    }
}
