"""Reading a base responder's replies into the shapes of the JSON form.

The wording is each responder's own. So a number is found by the word beside it, failing that by its
place in the line, and is checked against the rows wherever it can be.
"""

import re
from collections.abc import Callable
from typing import Any

from tmlrun.games.tmodloader.protocol.reply import Reply

CHAT_KEPT = 25

_NUMBER = r"([0-9]{1,18})"
# Each pattern starts only where a word or number does, or a long one would take quadratic time.
_NOT_A_COUNT = re.compile(r'".*"|\b(?:id|type)[= ]-?\d+|(?<!\d)\d+x\d+|-?(?<!\d)\d+(?:,-?\d+)+')
_ROW_FIELDS = ("slot", "id", "count", "tile", "life", "stack", "owner")


class Header:
    """The first line of an `OK:` reply. Its methods raise ValueError for what it doesn't say."""

    def __init__(self, reply: Reply) -> None:
        self.text = reply.detail.partition("\n")[0]
        self._bare = _NOT_A_COUNT.sub("_", self.text)
        self.counts = [int(digits) for digits in re.findall(rf"\b{_NUMBER}\b", self._bare)]

    def count(self, place: int, *labels: str) -> int:
        """The number where a label has `#`, or else the one at that place."""
        for label in labels:
            if match := re.search(label.replace("#", rf"\b{_NUMBER}\b"), self._bare):
                return int(match[1])
        if not -len(self.counts) <= place < len(self.counts):
            raise ValueError(self.text)
        return self.counts[place]

    def tile(self) -> list[int] | None:
        pairs = re.findall(rf"(-?{_NUMBER}), ?(-?{_NUMBER})", self.text)
        return [int(pairs[-1][0]), int(pairs[-1][2])] if pairs else None


def _lines_promised(header: Header) -> int:
    return header.count(0, "# line") if header.counts else 0


_ROWS_PROMISED: dict[str, Callable[[Header], int]] = {
    "players": lambda header: header.count(-1, "# active"),
    "tiles": lambda header: header.count(-1, "# distinct"),
    "entities": lambda header: header.count(-1, "# distinct"),
    "find": lambda header: header.count(-2 if len(header.counts) > 2 else -1, "showing #"),
    "commandlist": lambda header: header.count(0) if header.counts else 0,
    "command": _lines_promised,
    "chat": _lines_promised,
}


def lacks_rows(verb: str, reply: Reply) -> bool:
    """Whether the reply's first line promises more than has been written so far."""
    if reply.status != "OK" or verb not in _ROWS_PROMISED:
        return False
    try:
        return len(reply.lines) - 1 < _ROWS_PROMISED[verb](Header(reply))
    except ValueError:
        return False


def parse_base_reply(verb: str, reply: Reply) -> dict[str, Any]:
    """Raises StepFailed for a reply of another shape. Tile verbs also give `looked_at`."""
    if reply.status != "OK" or lacks_rows(verb, reply):
        raise reply.misshapen(verb)
    try:
        return _PARSERS[verb](Header(reply), reply.lines[1:])
    except ValueError:
        raise reply.misshapen(verb) from None


def _row(line: str, required: tuple[str, ...], name_as: str) -> dict[str, Any]:
    before, named, name = line.partition("name=")
    fields = dict(re.findall(r"\b(\w+)=(\S+)", before))
    # A name can hold anything, so take the fields after it from the right, each only once.
    while (last := re.search(r" (\w+)=(\S+)$", name)) and last[1] in _ROW_FIELDS:
        if last[1] in fields:
            break
        fields[last[1]], name = last[2], name[: last.start()]
    row: dict[str, Any] = {name_as: name} if named else {}
    for key in _ROW_FIELDS:
        if key not in fields:
            continue
        if key == "tile":
            x, y = fields[key].split(",")
            row[key] = [int(x), int(y)]
        elif key == "life":
            row["life"], row["life_max"] = map(int, fields[key].split("/"))
        else:
            row[key] = int(fields[key])
    _expect(all(key in row for key in required))
    return row


def _rows(lines: list[str], *required: str, name_as: str = "display_name") -> list[dict[str, Any]]:
    return [_row(line, required, name_as) for line in lines if line.startswith((" ", "\t"))]


def _expect(holds: bool) -> None:
    if not holds:
        raise ValueError("the reply contradicts itself or lacks a field")


def _players(header: Header, lines: list[str]) -> dict[str, Any]:
    rows = _rows(lines, "slot", "name", "tile", name_as="name")
    _expect(len(rows) == _ROWS_PROMISED["players"](header))
    return {"rows": rows}


def _tiles(header: Header, lines: list[str]) -> dict[str, Any]:
    rows = _rows(lines, "id", "count")
    total, empty = header.count(0), header.count(-2, "# empty")
    _expect(empty + sum(row["count"] for row in rows) == total)
    return {"total": total, "empty": empty, "rows": rows, "looked_at": total}


def _entities(header: Header, lines: list[str]) -> dict[str, Any]:
    rows = _rows(lines, "id", "count")
    active = header.count(-2, "# active")
    _expect(sum(row["count"] for row in rows) == active)
    return {"active": active, "rows": rows}


def _find(header: Header, lines: list[str]) -> dict[str, Any]:
    rows = _rows(lines, "slot", "id", "tile")
    active = header.count(0)
    _expect(len(rows) == _ROWS_PROMISED["find"](header) <= active)
    return {"active": active, "rows": rows} | ({"cut": True} if len(rows) < active else {})


def _commandlist(header: Header, lines: list[str]) -> dict[str, Any]:
    matches = (re.fullmatch(r"\s+(\S+) \[(.*?)\] ?(.*)", line) for line in lines)
    rows = [
        {"name": match[1], "callers": re.findall(r"\w+", match[2]), "usage": match[3]}
        for match in matches
        if match
    ]
    _expect(len(rows) == _ROWS_PROMISED["commandlist"](header))
    return {"rows": rows}


def _chat(header: Header, lines: list[str]) -> dict[str, Any]:
    full = (_lines_promised(header) or len(lines)) >= CHAT_KEPT
    return {"lines": lines} | ({"cut": True} if full else {})


def _time(header: Header, _: list[str]) -> dict[str, Any]:
    half = re.search(r"\b(day|night)", header.text.lower())
    return {"day": half and half[1] == "day", "time": header.counts[0] if header.counts else None}


def _weather(header: Header, _: list[str]) -> dict[str, Any]:
    raining = re.search(r"\b(true|false)\b", header.text.lower())
    # The game writes a decimal comma in some languages.
    severity = re.search(r"(?<![0-9])[0-9]+[.,][0-9]+", header.text)
    return {
        "raining": raining and raining[1] == "true",
        "severity": severity and float(severity[0].replace(",", ".")),
    }


def _despawn(header: Header, _: list[str]) -> dict[str, Any]:
    spared = header.count(1, "spared #") if len(header.counts) > 1 else 0
    return {"removed": header.count(0, "removed #"), "spared": spared}


def _changed_tiles(header: Header, _: list[str]) -> dict[str, Any]:
    return {"changed": header.count(0), "looked_at": header.count(1, "# looked", "looked at #")}


_PARSERS: dict[str, Callable[[Header, list[str]], dict[str, Any]]] = {
    "players": _players,
    "tiles": _tiles,
    "entities": _entities,
    "find": _find,
    "commandlist": _commandlist,
    "command": lambda _, lines: {"lines": lines},
    "chat": _chat,
    "say": lambda _, __: {},
    "time": _time,
    "weather": _weather,
    "spawn": lambda header, _: {"spawned": header.count(0), "tile": header.tile()},
    "give": lambda header, _: {"given": header.count(0)},
    "despawn": _despawn,
    "settile": _changed_tiles,
    "cleartile": _changed_tiles,
    "teleport": lambda header, _: {"tile": header.tile()},
}
