"""This module reads a speed: a multiple of real time, or `max` for lock-step."""

from typing import Final, Literal

from tmlrun.recipe import fields
from tmlrun.recipe.nodes import Invalid, Node

Speed = int | Literal["max"]

MAX: Final = "max"
NO_CLIENT_IN_LOCK_STEP = ("nobody can join a server at `speed: max`", "set `speed: 1` first")
CLIENT_KEEPS_REAL_TIME = (
    "a game with a client runs only in real time",
    "launch a `bot` or `server`",
)
_NUMBER = fields.whole_number(1, 256, "a speed")
_DESCRIBED = f"{MAX}, or {_NUMBER.description}"


def _parse_speed(node: Node) -> Speed:
    if fields.require_scalar(node, "a speed", f"use {_DESCRIBED}").text == MAX:
        return MAX
    try:
        return int(_NUMBER.parse(node))
    except Invalid:
        raise fields.wrong_value_error(node, "a speed", f"use {_DESCRIBED}") from None


SPEED = fields.FieldType(_parse_speed, _DESCRIBED, {"anyOf": [{"const": MAX}, _NUMBER.schema]})
