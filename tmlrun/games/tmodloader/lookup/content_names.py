"""This module reads the name or number of content in a recipe, and advises on a wrong one."""

import re
from functools import lru_cache

from tmlrun.games.tmodloader.values import content
from tmlrun.games.tmodloader.values.content import Content, ContentKind, vanilla_ids
from tmlrun.problems import join_with_or, suggest
from tmlrun.recipe.fields import FieldType, require_scalar, wrong_value_error
from tmlrun.recipe.nodes import Invalid, Node, default_error_span, parse_unquoted
from tmlrun.recipe.step import Need

_CALLED = {
    "npc": "an NPC",
    "item": "an item",
    "projectile": "a projectile",
    "tile": "a tile",
    "buff": "a buff",
    "prefix": "a prefix",
    "wall": "a wall",
}
_FORMS = "a number, a vanilla name or Mod/Name"


def content_parser(kind: ContentKind, *, or_all: bool = False) -> FieldType:
    """Returns the parser of a recipe's field that names content of one kind, or perhaps `all`."""

    def parse(node: Node) -> Content:
        found = require_scalar(node, _CALLED[kind], f"use {_FORMS}")
        if found.value is None or isinstance(found.value, bool):
            raise wrong_value_error(node, _CALLED[kind], f"use {_FORMS}")
        if or_all and found.text.strip().lower() == "all":
            return content.ALL
        with default_error_span(node.span):
            return parse_content(kind, found.text)

    described = f"{_CALLED[kind]}: {_FORMS}" + (", or all" if or_all else "")
    return FieldType(parse, described, {"type": ["string", "integer"]})


@lru_cache(maxsize=256)
def parse_content(kind: ContentKind, text: str) -> Content:
    """Returns the content that a number, vanilla name or `Mod/Name` means, or raises `Invalid`."""
    name = text.strip().removeprefix("Terraria/")
    number = vanilla_ids()[kind].get(name, parse_unquoted(name))
    if isinstance(number, int) and not isinstance(number, bool):
        return _content_by_id(kind, int(number))
    if re.fullmatch(r"[\w.-]+/[^/\s]+", name):
        return Content(name, frozenset({Need.REAL_GAME, Need.RESPONDER}))
    raise Invalid(f'"{text[:80]}" is not {_CALLED[kind]}', _advise_on_unknown_name(kind, name))


def _content_by_id(kind: ContentKind, number: int) -> Content:
    if number in content.vanilla_names(kind):
        # A negative id is a variant, such as GreenSlime, which tmodloader-mcp's responder lacks.
        return Content(number, frozenset({Need.RESPONDER} if number < 0 else ()))
    if not 0 < number < 2**15:
        advice = "0 is how the game spells nothing" if number == 0 else f"use {_FORMS}"
        raise Invalid(f"{number} is not {_CALLED[kind]}", advice)
    return Content(number, frozenset({Need.REAL_GAME}))


def _advise_on_unknown_name(kind: ContentKind, name: str) -> str:
    """Says what was probably meant: another kind's content, a display name, or a typing mistake."""
    if other_kinds := [other for other, names in vanilla_ids().items() if name in names]:
        return f"{name} is {_CALLED[other_kinds[0]]}"
    wanted = content.normalize_name(name)
    meant = [each for each in vanilla_ids()[kind] if content.normalize_name(each) == wanted]
    nearest = "" if meant else suggest(name, vanilla_ids()[kind])
    is_mistyped = nearest and name.isidentifier()
    if not (meant or is_mistyped):
        # It reads the user's game and mods, which a recipe without this mistake never pays for.
        from tmlrun.games.tmodloader.lookup.display_names import find_internal_names

        meant = find_internal_names(kind, name)
    if meant:
        return f"write its internal name: {join_with_or(meant[:5])}"
    return nearest or f"use {_FORMS}; `tmlrun names` looks one up"
