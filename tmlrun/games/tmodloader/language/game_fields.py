"""This module adds `fields`, the game's own fields by their C# names, to the reads that have it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tmlrun.games.tmodloader.language.base import parsed_field
from tmlrun.recipe.fields import TEXT, list_of
from tmlrun.recipe.shapes import ANY, Record, Shape
from tmlrun.recipe.step import Need


class FieldNames(tuple[str, ...]):
    """`FieldNames` name public fields or properties of one of the game's classes."""

    needs = frozenset({Need.REAL_GAME, Need.RESPONDER})


_NAMES = list_of(TEXT, "a name, or a list of names")


def game_fields(of: str) -> Any:
    """Declares a read's argument `fields`. `of` names the game's class, for the reference."""
    parser = replace(_NAMES, parse=lambda node: FieldNames(_NAMES.parse(node)))
    return parsed_field(parser, f"Public fields or properties of the game's {of}, to add.")


def with_fields(shape: Record, names: Any) -> Record:
    """Returns a row's shape with the named fields, which replace any of the same name."""
    listed = [names] if isinstance(names, str) else names or ()
    return shape | {str(name).partition(".")[0]: ANY for name in listed}


def shape_for(shape: Record | None, arguments: Mapping[str, Any]) -> Shape:
    """Returns a row's shape for a read's arguments, or None if only the run knows its `fields`."""
    names = arguments.get("fields", ())
    return with_fields(shape, names) if shape and isinstance(names, str | list | tuple) else None
