"""The shapes of results. One shape both documents a result and makes its names and rows strict.

A shape is an example of a plain value, a `Name`, an `Among`, a `Point`, a list of one shape for
rows, or a mapping of fields to shapes. An empty mapping stands for a mod's own data.
"""

from dataclasses import dataclass
from typing import Any, TypeAlias

from tmlrun.games.tmodloader.content import ContentKind
from tmlrun.games.tmodloader.wire.diag import Point
from tmlrun.problems import suggest
from tmlrun.recipe.nodes import Invalid

Shape: TypeAlias = Any


@dataclass(frozen=True, slots=True)
class Name:
    kind: ContentKind
    optional: bool = False
    """Whether it is empty text where there is none."""


@dataclass(frozen=True, slots=True)
class Among:
    called: str
    words: tuple[str, ...]

    def check(self, word: str) -> None:
        if word not in self.words:
            raise Invalid(f'"{word[:80]}" is not {self.called}', suggest(word, self.words))


def example_of(shape: Shape) -> Any:
    match shape:
        case Name() | Among():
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
LIQUID = Among("a liquid", ("water", "lava", "honey", "shimmer", "none"))
PREFIX = Name("prefix", optional=True)
STACK = named("item") | {"stack": 0, "prefix": PREFIX}
SLOTS = [{"slot": 0} | STACK]
MOTION: dict[str, Shape] = {"position": POINT, "velocity": POINT}
LIFE: dict[str, Shape] = {"tile": POINT, "life": 0, "life_max": 0}
ONLINE = {"slot": 0, "name": ""} | LIFE | MOTION | {"dead": False}
_NPC_DETAILS = {"damage": 0, "defense": 0, "boss": False, "target": "", "ai": [0], "synced": ""}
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
