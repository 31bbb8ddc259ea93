"""Positions and areas, in tiles."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from tmlrun.recipe.fields import Parsed, each, integer, listed, scalar, wrong
from tmlrun.recipe.nodes import Invalid, Node, Scalar, opened

MOST_TILES = 16_384
_FARTHEST = 100_000

FindSpawn = Callable[[], tuple[int, int]]


@dataclass(frozen=True, slots=True)
class _Coordinate:
    tiles: int
    from_spawn: bool


@dataclass(frozen=True, slots=True)
class Place:
    x: _Coordinate
    y: _Coordinate
    size: tuple[int, ...] = ()

    @property
    def is_spawn(self) -> bool:
        return self.x == self.y == _Coordinate(0, from_spawn=True)

    def resolve(self, find_spawn: FindSpawn) -> list[int]:
        """The game is asked for its spawn only if a coordinate starts from there."""
        corner = [
            coordinate.tiles + (find_spawn()[axis] if coordinate.from_spawn else 0)
            for axis, coordinate in enumerate((self.x, self.y))
        ]
        return [*corner, *self.size]


def _coordinate(node: Node) -> _Coordinate:
    advice = "write a whole number of tiles, or ~10 for 10 tiles from the spawn"
    text = scalar(node, "a coordinate", advice).text.strip()
    if found := re.fullmatch(r"~([-+]?[0-9]{1,5})?", text):
        return _Coordinate(int(found[1] or 0), from_spawn=True)
    if text.startswith("~"):
        raise wrong(node, "a coordinate", advice)
    return _Coordinate(integer(node, 0, _FARTHEST, "a coordinate"), from_spawn=False)


def _position(node: Node) -> Place:
    node = opened(node)
    if isinstance(node, Scalar) and node.text.strip().lower() == "spawn":
        return Place(_Coordinate(0, from_spawn=True), _Coordinate(0, from_spawn=True))
    if len(parts := listed(node)) != 2:
        raise wrong(node, "a position", "write [x, y], [~10, ~-2] or spawn")
    x, y = each(_coordinate, parts)
    return Place(x, y)


def _area(node: Node) -> Place:
    if len(parts := listed(node)) != 4:
        raise wrong(node, "an area", "write [x, y, width, height]")
    size = each(lambda part: integer(part, 1, _FARTHEST, "a width or height"), parts[2:])
    x, y = each(_coordinate, parts[:2])
    return Place(x, y, tuple(size))


def _small_area(node: Node) -> Place:
    area = _area(node)
    if (tiles := area.size[0] * area.size[1]) > MOST_TILES:
        message = f"this area has {tiles:,} tiles, over the limit of {MOST_TILES:,}"
        raise Invalid(message, "split it into smaller ones", node.span)
    return area


def _schema(items: int) -> dict[str, object]:
    return {"type": ["array", "string"], "minItems": items, "maxItems": items}


_AN_AREA = "an area: [x, y, w, h], where ~10 is 10 tiles from the spawn"
Position = Annotated[
    Place, Parsed(_position, "a position: [x, y], [~10, ~-2] or spawn", _schema(2))
]
Area = Annotated[Place, Parsed(_area, _AN_AREA, _schema(4))]
SmallArea = Annotated[
    Place, Parsed(_small_area, f"{_AN_AREA}; at most {MOST_TILES:,} tiles", _schema(4))
]
