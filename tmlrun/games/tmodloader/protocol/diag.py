"""This module parses a mod's diag report into values, typed by how they look."""

import re
from collections import Counter
from typing import Any, NamedTuple

from tmlrun.polling import split_lines
from tmlrun.values import CutList

_RECORDS_KEPT = 25

# No leading zeros: `0123` is somebody's code, not a number.
_WHOLE = r"(?:0|-?[1-9][0-9]{0,39})"
_NOT_AVAILABLE = re.compile(r"N/A(?: ?\(.*\))?")
_FIELD = re.compile(r"(?:^|(?<=\s))([^\W\d][\w-]*)=")


class Point(NamedTuple):
    x: int
    y: int


def parse_diag(text: str) -> dict[str, Any]:
    """Parses a report. Keys that would share a name are numbered, as `hp_1` and `hp_2`."""
    entries: list[tuple[str, str, list[str]]] = []
    records: list[str] = []
    for line in filter(str.strip, split_lines(text)):
        if line.startswith((" ", "\t")):
            records.append(line.strip())
            continue
        key, colon, value = line.partition(":")
        records = []
        if colon and (name := snake_case(key)):
            entries.append((name, value.strip(), records))
    return _number_duplicate_keys([(entry[0], _parse_entry(*entry)) for entry in entries])


def _parse_entry(key: str, text: str, records: list[str]) -> Any:
    """Parses a key's value, with its indented records as `rows`."""
    if key == "side":
        return text.partition(" ")[0]
    if key in ("player", "world"):
        return None if _NOT_AVAILABLE.fullmatch(text) else text
    value = parse_value(text)
    fields = value if isinstance(value, dict) else {"value": value}
    if not records and "listed" not in fields:
        return value
    rows = [parse_value(record) for record in records]
    why = _reason_rows_are_cut(key, fields, len(rows))
    return _number_duplicate_keys([*fields.items(), ("rows", CutList(rows, why) if why else rows)])


def _reason_rows_are_cut(key: str, fields: dict[str, Any], rows: int) -> str | None:
    """Returns why an entry's records may be incomplete, or None if they are whole."""
    counts = {name: value for name, value in fields.items() if type(value) is int}
    total = next((counts[n] for n in ("active", "total", "count", "value") if n in counts), None)
    promised = max(total or 0, counts.get("listed", 0))
    if rows < promised:
        return f"diag lists only {rows} of the {promised} {key}"
    if total is None and rows == _RECORDS_KEPT:
        return f"diag lists {_RECORDS_KEPT} {key}, which is where a mod may cut its records"
    return None


def parse_value(text: str) -> Any:
    """Parses `a=1 b=2` as a mapping, and any other text as one value."""
    before, *pairs = _FIELD.split(text)
    if before or not pairs:
        return _parse_scalar(text)
    fields = zip(map(snake_case, pairs[::2]), map(str.strip, pairs[1::2]), strict=True)
    parsed = [(key, value if key == "name" else _parse_scalar(value)) for key, value in fields]
    return _number_duplicate_keys(parsed)


def _parse_scalar(text: str) -> Any:
    if text in ("True", "False"):
        return text == "True"
    if text == "NONE" or _NOT_AVAILABLE.fullmatch(text):
        return None
    if re.fullmatch(_WHOLE, text):
        return int(text)
    if point := re.fullmatch(f"({_WHOLE}),({_WHOLE})", text):
        return Point(int(point[1]), int(point[2]))
    return text


def snake_case(key: str) -> str:
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", "_", key)
    return re.sub(r"[\W_]+", "_", words).strip("_").lower()


def _number_duplicate_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    uses = Counter(key for key, _ in pairs)
    numbered: Counter[str] = Counter()
    result = {}
    for key, value in pairs:
        name = key
        while uses[key] > 1 and (name in uses or name in result):
            numbered[key] += 1
            name = f"{key}_{numbered[key]}"
        result[name] = value
    return result
