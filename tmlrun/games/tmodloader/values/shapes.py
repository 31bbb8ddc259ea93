"""The shapes of results. One shape both documents a result and makes its names and rows strict.

A shape is an example of a plain value, a `Name`, an `Among`, an `InThisGame`, a `Point`, a list of
one shape for rows, or a mapping of fields to shapes.
An empty mapping stands for a mod's own data.
"""

from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeAlias

from tmlrun.games.tmodloader.protocol.diag import Point
from tmlrun.games.tmodloader.values.content import (
    Content,
    ContentKind,
    content_named,
    vanilla_names,
)
from tmlrun.recipe.expressions.result_shapes import Among
from tmlrun.recipe.nodes import Invalid

Shape: TypeAlias = Any


@dataclass(frozen=True, slots=True)
class Name:
    kind: ContentKind
    optional: bool = False
    """Whether it is empty text where there is none."""

    def check(self, name: str) -> Content | None:
        """Returns the content, since only the game can tell whether a mod has it."""
        if self.optional and not name:
            return None
        content = content_named(self.kind, name)
        proper = (
            vanilla_names(self.kind).get(content.wire) if isinstance(content.wire, int) else name
        )
        if proper not in (name, None):
            raise Invalid(f'rows spell "{name}" as {proper}', f"compare with '{proper}'")
        return content


class InThisGame(Enum):
    """Text from a set that only the running game knows."""

    PLAYER = "player"
    SIDE = "side"
    MOD = "loaded mod"


def example_of(shape: Shape) -> Any:
    match shape:
        case Name() | Among() | InThisGame():
            return ""
        case list():
            return []
        case dict():
            return {key: example_of(field) for key, field in shape.items()}
    return shape


def described(shape: Shape) -> str:
    if isinstance(shape, list):
        return f"rows of {described(shape[0])}"
    *others, last = (
        f"`{key}` ({described(field)})" if _has_fields(field) else f"`{key}`"
        for key, field in shape.items()
    )
    return f"{', '.join(others)} and {last}" if others else last


def _has_fields(shape: Shape) -> bool:
    return (
        _has_fields(shape[0])
        if isinstance(shape, list)
        else isinstance(shape, dict) and shape != {}
    )


def named(kind: ContentKind) -> dict[str, Shape]:
    return {"id": 0, "name": Name(kind), "display_name": ""}


POINT = Point(0, 0)
BOSS = Among(
    "a boss that a world remembers",
    (
        *("KingSlime", "EyeofCthulhu", "EaterofWorldsHead", "BrainofCthulhu", "QueenBee"),
        *("SkeletronHead", "Deerclops", "QueenSlimeBoss", "TheDestroyer", "Retinazer"),
        *("Spazmatism", "SkeletronPrime", "Plantera", "Golem", "DukeFishron", "HallowBoss"),
        *("CultistBoss", "MoonLordCore"),
    ),
)
HOLIDAY = Among("a holiday", ("none", "halloween", "christmas"))
LIQUID = Among("a liquid", ("water", "lava", "honey", "shimmer", "none"))
EQUIPMENT_SLOT = Among(
    "an equipment slot",
    ("head", "body", "legs", *(f"accessory{number}" for number in range(1, 8))),
    or_modded=True,
)
ROLE = Among("a side's role", ("server", "client", "singleplayer"))
PREFIX = Name("prefix", optional=True)
STACK = named("item") | {"stack": 0, "prefix": PREFIX}
SLOTS = [{"slot": 0} | STACK]
MOTION: dict[str, Shape] = {"position": POINT, "velocity": POINT}
LIFE: dict[str, Shape] = {"tile": POINT, "life": 0, "life_max": 0}
PLAYER_IN_BRIEF = {"slot": 0, "name": InThisGame.PLAYER} | LIFE
ONLINE = PLAYER_IN_BRIEF | MOTION | {"dead": False}
_NPC_DETAILS = {
    "damage": 0,
    "defense": 0,
    "boss": False,
    "invulnerable": False,
    "target": InThisGame.PLAYER,
    "ai": [0],
    "synced": "",
}
FOUND: dict[ContentKind, dict[str, Shape]] = {
    "npc": {"slot": 0, **named("npc"), **LIFE, **MOTION, **_NPC_DETAILS},
    "item": {"slot": 0, **named("item"), "tile": POINT, "stack": 0, **MOTION, "prefix": PREFIX},
    "projectile": {
        "slot": 0,
        **named("projectile"),
        "tile": POINT,
        "owner": 0,
        **MOTION,
        "damage": 0,
        "ai": [0],
    },
}
