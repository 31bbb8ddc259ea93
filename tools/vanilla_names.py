"""Regenerate the table of vanilla names: python tools/vanilla_names.py API_TABLE.tsv

The input lists the members of tModLoader's published API reference, one on each line:
namespace, type, kind, access, returns, member.
"""

import json
import re
import sys
from pathlib import Path

KINDS = {
    "NPCID": "npc",
    "ItemID": "item",
    "ProjectileID": "projectile",
    "TileID": "tile",
    "BuffID": "buff",
    "PrefixID": "prefix",
    "WallID": "wall",
}
TABLE = Path(__file__).parent.parent / "tmlrun" / "games" / "tmodloader" / "values" / "vanilla.json"


def render(api_table: Path) -> str:
    """Returns the JSON of each kind's names and ids, read from the table of the game's API."""
    names: dict[str, dict[str, int]] = {kind: {} for kind in KINDS.values()}
    for line in api_table.read_text(encoding="utf-8").splitlines():
        _, owner, _, _, returns, member = line.split("\t")
        constant = re.fullmatch(r"(\w+) = (-?\d+)", member)
        if owner not in KINDS or not constant or not returns.startswith("const"):
            continue
        name, number = constant[1], int(constant[2])
        # Negative NPC ids are variants; negative item ids only spell items of old saves.
        usable = number >= 0 or owner == "NPCID"
        if usable and not name.startswith("None") and name != "NegativeIDCount":
            names[KINDS[owner]][name] = number
    by_id = {
        kind: dict(sorted(ids.items(), key=lambda pair: pair[1])) for kind, ids in names.items()
    }
    return json.dumps(by_id, separators=(",", ":")).replace("},", "},\n") + "\n"


if __name__ == "__main__":
    TABLE.write_text(render(Path(sys.argv[1])), encoding="utf-8")
