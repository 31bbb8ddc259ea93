"""These reads, and parts of reads, look for tiles, walls and liquids in the whole world."""

from typing import Any, ClassVar

from tmlrun.games.tmodloader.language.base import (
    GameSession,
    VerbBased,
    VerbRead,
    parsed_field,
    verb_field,
)
from tmlrun.games.tmodloader.lookup.content_names import content_parser
from tmlrun.games.tmodloader.protocol.verbs import VERBS
from tmlrun.games.tmodloader.session.shapes import POINT, InternalName
from tmlrun.games.tmodloader.values.content import ContentKind
from tmlrun.games.tmodloader.values.places import TileLocation, area_parser
from tmlrun.recipe import fields
from tmlrun.recipe.nodes import Node, Scalar, expand_computed
from tmlrun.recipe.shapes import OneOf, Record, Shape
from tmlrun.recipe.step import Need

MOST_LISTED = VERBS["search"].fields["limit"].most or 0
WALL = InternalName("wall", optional=True)
LIQUID = OneOf("a liquid", VERBS["liquid"].fields["kind"].choices)
PLACE_ROWS = [
    {"tile": POINT, "name": InternalName("tile", optional=True), "wall": WALL, "liquid": LIQUID}
]


def _one_or_several(one: fields.FieldType) -> fields.FieldType:
    return fields.list_of(one, f"{one.description}; or a list of those")


def _content_or_word(kind: ContentKind, *words: str) -> fields.FieldType:
    """Returns the parser of content, or of one of some words, as the verb `search` takes them."""
    content = content_parser(kind)

    def parse(node: Node) -> str:
        node = expand_computed(node)
        if isinstance(node, Scalar) and node.text in words:
            return node.text
        return str(content.parse(node).wire)

    return fields.FieldType(parse, f"{content.description}, {', '.join(words)}", content.schema)


class TileQuery(VerbBased):
    """A `TileQuery` picks the places that have a tile, a wall and a liquid, all at once."""

    tile: tuple[str, ...] | None = parsed_field(
        _one_or_several(_content_or_word("tile", "all", "none")), "Places with such a tile."
    )
    wall: tuple[str, ...] | None = parsed_field(
        _one_or_several(_content_or_word("wall", "all", "none", "dungeon")),
        "Places with such a wall.",
    )
    liquid: tuple[str, ...] | None = parsed_field(
        _one_or_several(fields.one_of("a liquid", *VERBS["search"].fields["liquid"].choices)),
        "Places with such a liquid.",
    )
    area: TileLocation | None = parsed_field(area_parser(), "Where; by default everywhere.")

    @property
    def searches(self) -> bool:
        """Tells whether the read sends the verb `search` in place of its own."""
        return (self.tile, self.wall, self.liquid) != (None, None, None)

    def needs(self) -> set[Need]:
        return super().needs() | ({Need.RESPONDER, Need.REAL_GAME} if self.searches else set())

    def search(
        self, session: GameSession, side: str | None, deadline: float, **more_fields: Any
    ) -> Record:
        """Sends the verb `search`, and returns the game's raw reply."""
        sides = session.sides
        asked = {"tile": self.tile, "wall": self.wall, "liquid": self.liquid}
        area = self.area and sides.locate(self.area, deadline)
        request = asked | {"area": area} | more_fields
        return sides.read(sides.pick(side, "server"), "search", request, deadline)


class Landmark(VerbRead):
    """Where a building, a biome or a layer is, from the server. It is an error if there is none.

    `area` is its bounds, and `tile` one of its tiles near the middle, or the dungeon's entrance.
    A biome is its largest patch, and `desert` is the underground one.
    """

    example = "count(tile='Containers', area=landmark('temple').area) > 0"
    result: ClassVar[Shape] = {"tile": POINT, "area": [0]}

    name: str = verb_field("Which.", called="a landmark")
