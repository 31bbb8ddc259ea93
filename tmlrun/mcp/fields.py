"""A diag report or heartbeat under the mod's own keys, and comparisons with its values."""

import operator
import re
from collections.abc import Callable
from typing import Any, Literal

from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.polling import split_lines
from tmlrun.problems import UsageError, suggest
from tmlrun.values import kind_of, show

Operator = Literal["==", "!=", "<", "<=", ">", ">=", "contains", "changed"]

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def parse_fields(text: str) -> tuple[dict[str, Any], dict[str, list[str]]]:
    """Each key's value, and the records under the keys that have some."""
    fields: dict[str, Any] = {}
    records: dict[str, list[str]] = {}
    key = ""
    for line in filter(str.strip, split_lines(text)):
        if line.startswith((" ", "\t")):
            records.setdefault(key, []).append(line.strip())
        elif ":" in line:
            key, _, value = map(str.strip, line.partition(":"))
            is_name = key in ("player", "world") and not value.startswith("N/A")
            fields[key] = value if is_name else _typed(value)
    return fields, records


def _typed(text: str) -> Any:
    value = parse_diag(f"value: {text}")["value"]
    return text if isinstance(value, dict | tuple) else value


def value_in(fields: dict[str, Any], field: str) -> Any:
    """`npcs.active` is a part of `npcs: active=5 listed=5`."""
    known = dict(fields)
    for key, value in fields.items():
        if isinstance(parts := parse_diag(f"value: {value}")["value"], dict):
            known |= {f"{key}.{name}": part for name, part in parts.items() if name != "rows"}
    if field not in known:
        raise UsageError(f'diag has no field "{field}"', suggest(field, known, list_up_to=64))
    return known[field]


def comparison(op: Operator, value: str | None) -> Callable[[Any], bool]:
    """It raises for a reading with which it could never mean what was intended."""
    if (op == "changed") != (value is None):
        raise UsageError(f"`{op}` takes {'no' if op == 'changed' else 'a'} `value`")
    readings: list[Any] = []

    def holds(reading: Any) -> bool:
        if value is None:
            readings[:] = readings or [reading]
            return show(reading, 1 << 20) != show(readings[0], 1 << 20)
        if reading is None:
            # A field with no value matches only on purpose.
            return op == "==" and value.lower() in ("none", "null")
        if op == "contains":
            return value in _of_kind(reading, "text", op)
        if op in _ORDERS:
            number = _of_kind(_numeric(str(reading)), "a number", op)
            return bool(_ORDERS[op](number, _of_kind(_numeric(value), "a number", op)))
        return bool(reading == wanted_like(reading, value)) == (op == "==")

    return holds


def wanted_like(reading: Any, value: str) -> Any:
    if value.lower() in ("none", "null") and not isinstance(reading, str):
        return None
    if isinstance(reading, bool):
        flag = {"true": True, "false": False}.get(value.lower(), value)
        return _of_kind(flag, "true or false", "this field")
    if isinstance(reading, int):
        return _of_kind(_numeric(value), "a number", "this field")
    return value


def _numeric(text: str) -> Any:
    if not re.fullmatch(r"-?[0-9]{1,40}(\.[0-9]+)?", text):
        return text
    return float(text) if "." in text else int(text)


def _of_kind(value: Any, kind: str, what: str) -> Any:
    if kind_of(value) != kind:
        raise UsageError(
            f"{what} needs {kind}, and got {show(value)}",
            "see `diag` for the fields; a part of `npcs: active=5` is `npcs.active`",
        )
    return value
