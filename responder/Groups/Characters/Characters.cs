using System.IO;
using System.Linq;
using Terraria;
using Terraria.ID;
using Terraria.IO;
using Terraria.ModLoader;

namespace TmlRun;

/// <summary>This group creates character files, which no launch flag can.</summary>
internal sealed partial class Characters : VerbGroup
{
    private const byte Classic = 0;
    private const byte Journey = 3;

    /// <summary>Writes the file of a new character with the starting items, and refuses to replace one.</summary>
    private static Reply HandleMakeplayer(Arguments arguments, string name, bool journey)
    {
        if (name != name.Trim() || name.Any(char.IsControl))
            throw arguments.Wrong("name", "on one line, with no space at either end");
        string path = Path.Combine(Main.PlayerPath, FileNameOf(name) + ".plr");
        if (File.Exists(path) || File.Exists(Path.ChangeExtension(path, ".tplr")))
            throw new Refusal($"{path} already exists; use that character, or choose another name");

        var player = new Player { name = name, difficulty = journey ? Journey : Classic };
        Item[] tools = [new Item(ItemID.CopperShortsword), new Item(ItemID.CopperPickaxe), new Item(ItemID.CopperAxe)];
        PlayerLoader.SetStartInventory(player, PlayerLoader.GetStartingItems(player, tools));
        var file = new PlayerFileData(path, false) { Metadata = FileMetadata.FromCurrentSettings(FileType.Player), Player = player };
        Directory.CreateDirectory(Main.PlayerPath);
        CharacterFiles.Save(file);
        return File.Exists(path) ? Reply.Ok(new Row { ["path"] = path }) : Reply.Error($"the game wrote no {path}; its log may say why");
    }

    /// <summary>Turns a character's name into a file name that is safe on every system, and never a path.</summary>
    private static string FileNameOf(string name) =>
        string.Concat(name.Select(letter => letter is ' ' or '.' or '*' ? '_' : "\"<>|:?\\/".Contains(letter) ? '-' : letter));
}
