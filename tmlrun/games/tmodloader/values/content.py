"""NPCs, items, projectiles, tiles, buffs and prefixes, by number or by name."""

import json
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Literal

from tmlrun.problems import either, suggest
from tmlrun.recipe.fields import Parsed, scalar, wrong
from tmlrun.recipe.nodes import Invalid, Node, typed
from tmlrun.recipe.step import Need

ContentKind = Literal["npc", "item", "projectile", "tile", "buff", "prefix"]

_CALLED = {
    "npc": "an NPC",
    "item": "an item",
    "projectile": "a projectile",
    "tile": "a tile",
    "buff": "a buff",
    "prefix": "a prefix",
}
_FORMS = "a number, a vanilla name or Mod/Name"


@dataclass(frozen=True, slots=True)
class Content:
    wire: int | str
    """A vanilla name travels as its number, which every responder understands."""
    needs: frozenset[Need] = frozenset()


ALL = Content("all")


@cache
def _vanilla() -> dict[ContentKind, dict[str, int]]:
    table: dict[ContentKind, dict[str, int]] = json.loads(
        Path(__file__).with_name("vanilla.json").read_bytes()
    )
    return table


@cache
def vanilla_names(kind: ContentKind) -> dict[int, str]:
    return {number: name for name, number in _vanilla()[kind].items()}


@lru_cache(maxsize=256)
def content_named(kind: ContentKind, text: str) -> Content:
    name = text.strip().removeprefix("Terraria/")
    number = _vanilla()[kind].get(name, typed(name))
    if isinstance(number, int) and not isinstance(number, bool):
        return _numbered(kind, int(number))
    if re.fullmatch(r"[\w.-]+/[^/\s]+", name):
        return Content(name, frozenset({Need.REAL_GAME, Need.RESPONDER}))
    raise Invalid(f'"{text[:80]}" is not {_CALLED[kind]}', _advice(kind, name))


def squeezed(text: str) -> str:
    """What a display name and an internal name have in common."""
    return "".join(filter(str.isalnum, text.casefold()))


def _advice(kind: ContentKind, name: str) -> str:
    if elsewhere := [other for other, names in _vanilla().items() if name in names]:
        return f"{name} is {_CALLED[elsewhere[0]]}"
    wanted = squeezed(name)
    meant = [each for each in _vanilla()[kind] if squeezed(each) == wanted]
    nearest = "" if meant else suggest(name, _vanilla()[kind])
    is_mistyped = nearest and name.isidentifier()
    if not (meant or is_mistyped):
        # It reads the user's game and mods, which a recipe without this mistake never pays for.
        from tmlrun.games.tmodloader.lookup.display_names import internal_names

        meant = internal_names(kind, name)
    if meant:
        return f"write its internal name: {either(meant[:5])}"
    return nearest or f"use {_FORMS}; `tmlrun names` looks one up"


def _numbered(kind: ContentKind, number: int) -> Content:
    if number in vanilla_names(kind):
        return Content(number, frozenset({Need.RESPONDER} if number < 0 else ()))
    if not 0 < number < 2**15:
        advice = "0 is how the game spells nothing" if number == 0 else f"use {_FORMS}"
        raise Invalid(f"{number} is not {_CALLED[kind]}", advice)
    return Content(number, frozenset({Need.REAL_GAME}))


def _parsed(kind: ContentKind, *, or_all: bool = False) -> Parsed:
    def parse(node: Node) -> Content:
        found = scalar(node, _CALLED[kind], f"use {_FORMS}")
        if found.value is None or isinstance(found.value, bool):
            raise wrong(node, _CALLED[kind], f"use {_FORMS}")
        if or_all and found.text.strip().lower() == "all":
            return ALL
        try:
            return content_named(kind, found.text)
        except Invalid as error:
            raise Invalid(str(error), error.problems[0].advice, node.span) from None

    described = f"{_CALLED[kind]}: {_FORMS}" + (", or all" if or_all else "")
    return Parsed(parse, described, {"type": ["string", "integer"]})


Npc = Annotated[Content, _parsed("npc")]
Item = Annotated[Content, _parsed("item")]
Tile = Annotated[Content, _parsed("tile")]
Projectile = Annotated[Content, _parsed("projectile")]
Buff = Annotated[Content, _parsed("buff")]
Prefix = Annotated[Content, _parsed("prefix")]
NpcOrAll = Annotated[Content, _parsed("npc", or_all=True)]
ItemOrAll = Annotated[Content, _parsed("item", or_all=True)]
ProjectileOrAll = Annotated[Content, _parsed("projectile", or_all=True)]


def wire(content: Content | None) -> int | str | None:
    return content.wire if content else None
