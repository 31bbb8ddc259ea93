"""Vanilla content: its names, and the little else that the simulator knows of it."""

import json
import re
from functools import cache
from pathlib import Path

from .errors import NEEDS_GAME, Failed, Refused

TABLE = Path(__file__).parents[2] / "games" / "tmodloader" / "values" / "vanilla.json"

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
    *(81, 81, 1, 1, 1, 1, 1, 1, 1, 1, 6, 6, 31, 31, 77, 42, 42, 176, 176, 176, 176, 173, 173),
    *(183, 183, 3, 3, 132, 132, 186, 186, 187, 187, 188, 188, 189, 189, 190, 191, 192, 193, 194),
    *(2, 200, 200, 21, 21, 201, 201, 202, 202, 203, 203, 223, 223, 231, 231, 232, 232, 233, 233),
    *(234, 234, 235, 235),
)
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


@cache
def _ids() -> dict[str, dict[str, int]]:
    table: dict[str, dict[str, int]] = json.loads(TABLE.read_bytes())
    return table


@cache
def _names(kind: str) -> dict[int, str]:
    return {number: name for name, number in _ids()[kind].items()}


def resolve(kind: str, content: int | str) -> int:
    if isinstance(content, int):
        if content in _names(kind):
            return content
        lowest, highest = min(_names(kind)), max(_names(kind))
        zero = "" if kind == "tile" else ", and 0 means none"
        raise Refused(f"unknown {kind} {content}; ids run from {lowest} to {highest}{zero}")
    wanted = content.removeprefix("Terraria/")
    if wanted in _ids()[kind]:
        return _ids()[kind][wanted]
    if "/" in wanted:
        raise Failed(f'{NEEDS_GAME}"{content}" is a mod\'s content, and the simulator loads no mod')
    from difflib import get_close_matches

    nearest = ", ".join(get_close_matches(wanted[:100], _ids()[kind]))
    raise Refused(f'unknown {kind} "{content}"' + (f"; nearest: {nearest}" if nearest else ""))


def name(kind: str, number: int) -> str:
    return _names(kind)[number]


def display_name(kind: str, number: int) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z]|of[A-Z])", " ", name(kind, number))


def npc_type(number: int) -> int:
    return VARIANT_TYPES[-number - 1] if number < 0 else number


def is_town_npc(number: int) -> bool:
    return bool(TOWN_NPC.fullmatch(name("npc", number)))


def npc_life(number: int) -> int:
    return 250 if is_town_npc(number) else LIFE.get(name("npc", number), 100)


def stack_limit(item: int) -> int:
    return 1 if UNSTACKABLE.fullmatch(name("item", item)) else 9999
