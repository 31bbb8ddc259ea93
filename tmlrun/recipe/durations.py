"""Lengths of time, in seconds or in the game's ticks."""

import re
from dataclasses import dataclass
from typing import Annotated

from tmlrun.recipe.fields import Parsed, scalar, wrong
from tmlrun.recipe.nodes import Node

TICKS_PER_SECOND = 60
_LONGEST_SECONDS = 7 * 24 * 3600
_UNIT_SECONDS = {"ms": 0.001, "": 1, "s": 1, "m": 60, "h": 3600}
_FORMS = "250ms, 2s, 5m, 120 ticks or a number of seconds"
_PATTERN = r"(\d{1,12}(?:\.\d*)?|\.\d+) *(ms|s|m|h|ticks?|)"


@dataclass(frozen=True)
class Length:
    seconds: float
    ticks: int | None
    """Set when it was written in ticks, which are then counted in the game."""
    text: str

    def __str__(self) -> str:
        return self.text


def _length(node: Node, *, may_be_zero: bool) -> Length:
    text = scalar(node, "a duration", f"use {_FORMS}").text.strip()
    found = re.fullmatch(_PATTERN, text.lower(), re.ASCII)
    if not found:
        raise wrong(node, "a duration", f"use {_FORMS}")
    amount, unit = float(found[1]), found[2]
    if unit in _UNIT_SECONDS:
        length = Length(amount * _UNIT_SECONDS[unit], None, text if unit else f"{text}s")
    elif amount.is_integer():
        length = Length(amount / TICKS_PER_SECOND, int(amount), text)
    else:
        raise wrong(node, "a whole number of ticks")
    if length.seconds > _LONGEST_SECONDS or not (length.seconds or may_be_zero):
        raise wrong(node, "a usable duration", "use more than 0 and at most 168h")
    return length


def _parsed(*, may_be_zero: bool) -> Parsed:
    return Parsed(
        lambda node: _length(node, may_be_zero=may_be_zero),
        f"a duration: {_FORMS}",
        {"type": ["string", "number"], "minimum": 0, "pattern": r"^[\d.]+ *[a-zA-Z]*$|\{\{"},
    )


Duration = Annotated[Length, _parsed(may_be_zero=False)]
DurationOrZero = Annotated[Length, _parsed(may_be_zero=True)]
