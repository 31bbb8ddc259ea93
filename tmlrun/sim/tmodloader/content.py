"""This module has the names of vanilla content, and the few facts that are known of it."""

import json
import re
from difflib import get_close_matches
from pathlib import Path

from .errors import NEEDS_GAME, Failed, Refused

TABLE = Path(__file__).parents[2] / "games" / "tmodloader" / "values" / "vanilla.json"
IDS: dict[str, dict[str, int]] = json.loads(TABLE.read_bytes())  # by kind, and then by name
NAMES = {kind: {number: name for name, number in ids.items()} for kind, ids in IDS.items()}

DIRT, STONE, GRASS = 0, 1, 2
GUIDE, OLD_MAN = 22, 37
COPPER_TOOLS = (3507, 3509, 3506)

TOWN_NPC = re.compile(
    r"Guide|OldMan|Merchant|Nurse|ArmsDealer|Dryad|Demolitionist|Clothier|GoblinTinkerer|Wizard"
    r"|Mechanic|SantaClaus|Truffle|Steampunker|DyeTrader|PartyGirl|Cyborg|Painter|WitchDoctor"
    r"|Pirate|Stylist|TravellingMerchant|Angler|TaxCollector|DD2Bartender|Golfer|BestiaryGirl"
    r"|Princess|Town[A-Z]\w+"
)
UNSTACKABLE = re.compile(r".*(sword|pickaxe|axe|hammer|bow|helmet|chainmail|greaves)", re.I)
# The type of each variant, from id -1 downwards.
VARIANT_TYPES = (
    81, 81, 1, 1, 1, 1, 1, 1, 1, 1, 6, 6, 31, 31, 77, 42, 42, 176, 176, 176, 176, 173, 173, 183,
    183, 3, 3, 132, 132, 186, 186, 187, 187, 188, 188, 189, 189, 190, 191, 192, 193, 194, 2, 200,
    200, 21, 21, 201, 201, 202, 202, 203, 203, 223, 223, 231, 231, 232, 232, 233, 233, 234, 234,
    235, 235,
)  # fmt: skip
LIFE = {
    "BlueSlime": 25,
    "Bunny": 5,
    "DemonEye": 60,
    "EyeofCthulhu": 2800,
    "GreenSlime": 14,
    "KingSlime": 2000,
    "Skeleton": 60,
    "Zombie": 45,
}


def resolve_id(kind: str, content: int | str) -> int:
    """Returns the id of content that is given by id or name, or refuses unknown content."""
    if isinstance(content, int):
        if content in NAMES[kind]:
            return content
        lowest, highest = min(NAMES[kind]), max(NAMES[kind])
        zero = "" if kind == "tile" else ", and 0 means none"
        raise Refused(f"unknown {kind} {content}; ids run from {lowest} to {highest}{zero}")
    wanted = content.removeprefix("Terraria/")
    if wanted in IDS[kind]:
        return IDS[kind][wanted]
    if "/" in wanted:
        raise Failed(f'{NEEDS_GAME}"{content}" is a mod\'s content, and the simulator loads no mod')
    nearest = ", ".join(get_close_matches(wanted[:100], IDS[kind]))
    raise Refused(f'unknown {kind} "{content}"' + (f"; nearest: {nearest}" if nearest else ""))


def display_name(kind: str, number: int) -> str:
    """Approximates the game's text for some content by splitting its name into words."""
    return re.sub(r"(?<=[a-z])(?=[A-Z]|of[A-Z])", " ", NAMES[kind][number])


def is_town_npc(number: int) -> bool:
    return bool(TOWN_NPC.fullmatch(NAMES["npc"][number]))
