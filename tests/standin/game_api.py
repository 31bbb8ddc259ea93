"""Compares the stand-in's public members with the game's.

`game_api.tsv` has the rows of tModLoader's published API reference that the stand-in uses. After
adding a member, pick them again from a table of the whole reference, which has the same columns:

    python -m tests.standin.game_api API_TABLE.tsv
"""

import json
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from tests.standin.fixture import standin_install

ROWS = Path(__file__).with_suffix(".tsv")

# The table has no top-level enums and no libraries.
NOT_IN_TABLE = {
    "FNA's source": {
        *(f"Microsoft.Xna.Framework.{name}" for name in ("Color", "Game", "GameTime", "Vector2")),
        "Microsoft.Xna.Framework.GraphicsDeviceManager",
        "Microsoft.Xna.Framework.Point",
        "Microsoft.Xna.Framework.Rectangle",
        "Microsoft.Xna.Framework.Graphics.GraphicsDevice",
        "Microsoft.Xna.Framework.Graphics.PresentationParameters",
        "Microsoft.Xna.Framework.Graphics.Texture2D",
    },
    "log4net's reference": {"log4net.ILog"},
    "tModLoader's ReLogic/Reflection/IdDictionary.cs.patch": {"ReLogic.Reflection.IdDictionary"},
    "tModLoader's ModLoader/ModSide.cs": {"Terraria.ModLoader.ModSide"},
    "tModLoader's ModLoader/ModCommand.cs": {"Terraria.ModLoader.CommandType"},
    "tModLoader's ModLoader/Config/ModConfig.cs": {"Terraria.ModLoader.Config.ConfigScope"},
    "tModLoader's Condition.cs": {"Terraria.Condition"},
    "tModLoader's ModLoader/AccessorySlotLoader.cs": {"Terraria.ModLoader.AccessorySlotType"},
    "the table's AutoloadEquip": {"Terraria.ModLoader.EquipType"},
    "the table's TileObjectData": {"Terraria.Enums.AnchorType", "Terraria.Enums.LiquidPlacement"},
    "the table's CreativeUI": {"Terraria.GameContent.Creative.CreativeUI.ItemSacrificeResult"},
    "the table's Player.Spawn": {"Terraria.PlayerSpawnContext"},
    "the table's NetMessage.SendTileSquare": {"Terraria.ID.TileChangeType"},
    "the table's FileMetadata.FromCurrentSettings": {"Terraria.IO.FileType"},
}
# The reference merges types that differ only in their type parameters.
MERGED = {"ModType": "ModType<TEntity, TModType>"}
DEFAULTS = {
    "byte.MaxValue": "255",
    "default(Color)": "null",
    "default(NPCSpawnParams)": "null",
    "TileChangeType.None": "None",
}


def plain(text):
    """Removes what reflection spells differently: qualifiers, `?`, number suffixes and case."""
    for written, value in DEFAULTS.items():
        text = text.replace(written, value)
    text = re.sub(r"\b(?:[A-Z]\w*\.)+(?=[A-Z])|(?<= )\? |[?\"]", "", text)
    text = re.sub(r"(?<=\d)(\.0)?f?\b", "", text)
    return re.sub(r"\b(True|False)\b", lambda word: word[0].lower(), text).strip()


def spellings(kind, access, returns, member):
    """Returns each way in which the stand-in may declare a member of the table."""
    if kind == "property":
        name = re.sub(r"( = .*| \[[a-z, ]*\])$", "", member)
        members = [f"{name} [get]"]
        if member.endswith("[get, set]"):
            members.append(f"{name} [get, set]")
    elif kind == "field" and not returns.startswith("const"):
        members = [member.split(" = ")[0]]
    else:
        members = [member]
    # Interfaces are listed with modifiers that C# implies, and reflection doesn't show this one.
    bare = re.sub("^(abstract|virtual|readonly) ", "", returns) if kind == "method" else returns
    return {(kind, access, plain(each), plain(m)) for m in members for each in (returns, bare)}


def standin_types(folder):
    """Returns the stand-in's public types and their members, as reflection lists them."""
    return json.loads(
        standin_install(folder).run("-standinapi", "-tmlsavedirectory", folder).stdout
    )


def find_rows(types, rows):
    """Yields each type and member of the stand-in, as text, with its row of the table or None."""
    declared, members = {}, defaultdict(dict)
    for row in rows:
        namespace, name, kind, *rest = row.split("\t")
        if kind in ("class", "struct", "interface"):
            declared[namespace, name, kind] = row
        else:
            members[name] |= dict.fromkeys(spellings(kind, *rest), row)
    listed = set().union(*NOT_IN_TABLE.values())
    for each in types:
        name = MERGED.get(each["name"], each["name"])
        full_name = f"{each['namespace']}.{name}"
        key = (each["namespace"], name, each["kind"])
        row = declared.get(key) or declared.get(("?", name, each["kind"]))
        if row or full_name not in listed:
            yield full_name, row
        if not row:
            continue
        default_constructor = f"{re.split('[.<]', name)[-1 if '.' in name else 0]}()"
        for kind, access, returns, member in each["members"]:
            if member != default_constructor:
                spelling = (kind, access, plain(returns), plain(member))
                yield f"{full_name}: {returns} {member}", members[name].get(spelling)


def missing_from(rows, types):
    """Returns the stand-in's types and members that have no row."""
    return [what for what, row in find_rows(types, rows) if row is None]


if __name__ == "__main__":
    heading, *table = Path(sys.argv[1]).read_text(encoding="utf-8").splitlines()
    with tempfile.TemporaryDirectory() as scratch:
        found = list(find_rows(standin_types(Path(scratch)), table))
    used = sorted({row for _, row in found if row})
    ROWS.write_text("\n".join([heading, *used, ""]), encoding="utf-8", newline="\n")
    if missing := [what for what, row in found if row is None]:
        sys.exit("The game has none of these:\n" + "\n".join(missing))
