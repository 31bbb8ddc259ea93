"""This module reads positions and areas in tiles, which may be relative to the world's spawn."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from tmlrun.recipe import fields
from tmlrun.recipe.nodes import Invalid, Node, Scalar, expand_computed

_FARTHEST = 100_000


@dataclass(frozen=True, slots=True)
class _Coordinate:
    """A `_Coordinate` is an x or y in tiles, counted from the world's corner or from its spawn."""

    tiles: int
    from_spawn: bool


@dataclass(frozen=True, slots=True)
class TileLocation:
    """A `TileLocation` is a position or, with a width and height as its `size`, an area."""

    x: _Coordinate
    y: _Coordinate
    size: tuple[int, ...] = ()

    @property
    def is_spawn(self) -> bool:
        return self.x == self.y == _Coordinate(0, from_spawn=True)

    @property
    def tile_count(self) -> int:
        return math.prod(self.size)

    def resolve(self, find_spawn: Callable[[], tuple[int, int]]) -> list[int]:
        """Returns absolute [x, y] or [x, y, w, h], and calls `find_spawn` only if it has to."""
        corner = [
            coordinate.tiles + (find_spawn()[axis] if coordinate.from_spawn else 0)
            for axis, coordinate in enumerate((self.x, self.y))
        ]
        return [*corner, *self.size]


def split_exactly(node: Node, count: int, expected: str, advice: str) -> list[Node]:
    """Returns the items of a list, and raises `Invalid` unless there are `count` of them."""
    if len(parts := fields.split_items(node)) != count:
        raise fields.wrong_value_error(node, expected, advice)
    return parts


def parse_integers(parts: list[Node], low: int, high: int, expected: str) -> tuple[int, ...]:
    return tuple(
        fields.parse_each(lambda part: fields.parse_integer(part, low, high, expected), parts)
    )


def _parse_coordinate(node: Node) -> _Coordinate:
    advice = "write a whole number of tiles, or ~10 for 10 tiles from the spawn"
    text = fields.require_scalar(node, "a coordinate", advice).text.strip()
    if found := re.fullmatch(r"~([-+]?[0-9]{1,5})?", text):
        return _Coordinate(int(found[1] or 0), from_spawn=True)
    if text.startswith("~"):
        raise fields.wrong_value_error(node, "a coordinate", advice)
    return _Coordinate(fields.parse_integer(node, 0, _FARTHEST, "a coordinate"), from_spawn=False)


def _parse_position(node: Node) -> TileLocation:
    node = expand_computed(node)
    if isinstance(node, Scalar) and node.text.strip().lower() == "spawn":
        return TileLocation(_Coordinate(0, from_spawn=True), _Coordinate(0, from_spawn=True))
    parts = split_exactly(node, 2, "a position", "write [x, y], [~10, ~-2] or spawn")
    x, y = fields.parse_each(_parse_coordinate, parts)
    return TileLocation(x, y)


def area_parser(most_tiles: int | None = None) -> fields.FieldType:
    """Returns the parser of an area, [x, y, w, h], that covers at most that many tiles."""

    def parse(node: Node) -> TileLocation:
        parts = split_exactly(node, 4, "an area", "write [x, y, width, height]")
        size = parse_integers(parts[2:], 1, _FARTHEST, "a width or height")
        x, y = fields.parse_each(_parse_coordinate, parts[:2])
        area = TileLocation(x, y, size)
        if most_tiles and area.tile_count > most_tiles:
            message = f"this area has {area.tile_count:,} tiles, over the limit of {most_tiles:,}"
            raise Invalid(message, "split it into smaller ones", node.span)
        return area

    described = "an area: [x, y, w, h], where ~10 is 10 tiles from the spawn"
    if most_tiles:
        described += f"; at most {most_tiles:,} tiles"
    return fields.FieldType(parse, described, list_schema(4))


def list_schema(items: int) -> dict[str, object]:
    """Returns the JSON schema of a list of that many items, which may also be written as text."""
    return {"type": ["array", "string"], "minItems": items, "maxItems": items}


POSITION = fields.FieldType(
    _parse_position, "a position: [x, y], [~10, ~-2] or spawn", list_schema(2)
)
