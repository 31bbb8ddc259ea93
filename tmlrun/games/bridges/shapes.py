"""Checks a reply against an example of its shape, and spells its keys in snake_case.

A shape is a number, text or flag for a value of that kind, a list of one shape, or a mapping of
shapes by their snake_case names. Fields may be absent, unless their name ends in `!`, and fields
that the shape doesn't know are kept. `AS_IT_IS` takes any value, and leaves its keys alone.
"""

import re
from functools import lru_cache
from typing import Any

from tmlrun.games.bridges.client import Nonsense
from tmlrun.values import Rows, kind_of

AS_IT_IS: Any = object()
_KINDS = {bool: bool, int: float, float: float, str: str, list: list, dict: dict}


@lru_cache(maxsize=2000)
def snake(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def camel(name: str) -> str:
    return re.sub(r"_([a-z])", lambda found: found[1].upper(), name)


def texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), "")


def numbers(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), 0)


def flags(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), False)


def conform(value: Any, shape: Any, name: str = "the reply") -> Any:
    if shape is AS_IT_IS:
        return value
    if shape is not None and _KINDS.get(type(value)) is not _KINDS[type(shape)]:
        raise Nonsense(f"{name} is {kind_of(value)}, not {kind_of(shape)}")
    if isinstance(value, dict):
        return _record(value, shape or {}, name)
    if isinstance(value, list):
        rows = [conform(row, shape and shape[0], f"an item of {name}") for row in value]
        # Rows speak for themselves. Without any, the sample catches a mistyped field.
        return rows if rows or not shape else Rows([], sample_of(shape[0]))
    return value


def _record(value: dict[str, Any], shape: dict[str, Any], name: str) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for written, part in value.items():
        key = snake(written)
        wanted = shape.get(key, shape.get(f"{key}!"))
        if part is None and f"{key}!" not in shape:
            # A list or a mapping that is null counts as absent.
            if not isinstance(wanted, list | dict):
                record[key] = None
        else:
            record[key] = conform(part, wanted, written)
    for key in shape:
        if key[-1] == "!" and key[:-1] not in record:
            raise Nonsense(f"{name} lacks {camel(key[:-1])}")
    return record


def sample_of(shape: Any) -> Any:
    if isinstance(shape, dict):
        return {key.rstrip("!"): sample_of(part) for key, part in shape.items()}
    if isinstance(shape, list):
        return Rows([], sample_of(shape[0]))
    return None if shape is AS_IT_IS else shape
