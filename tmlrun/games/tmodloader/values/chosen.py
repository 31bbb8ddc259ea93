"""This module reads the rows with which a recipe chooses some NPCs or projectiles among others."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from tmlrun.games.tmodloader.values.content import ALL, Content
from tmlrun.recipe.fields import FieldType
from tmlrun.recipe.nodes import Computed, Invalid, Node, StateMismatch, expand_computed
from tmlrun.values import EntityRow, Rows


@dataclass(frozen=True, slots=True)
class Chosen(Content):
    """`Chosen` stands where content does, and narrows all entities to those with these handles."""

    handles: tuple[str, ...] = ()

    @property
    def side(self) -> str:
        """Returns the name of the side that gave the rows, which alone knows their handles."""
        return self.handles[0].rsplit("/", 2)[0]


class SpawnedNpcs(dict[str, Any]):
    """`SpawnedNpcs` is the result of a `spawn` that made several NPCs."""

    handles: tuple[str, ...]


def holds_rows(node: Node) -> bool:
    """Tells whether a step's whole value is a row or a list of rows, and so not its fields."""
    if not isinstance(node, Computed):
        return False
    if isinstance(value := node.value, list):
        return isinstance(value, Rows) if not value else isinstance(value[0], Mapping)
    return isinstance(value, Mapping) and ("id" in value or "slot" in value)


def or_rows(content: FieldType) -> FieldType:
    """Returns a parser of the content, or of rows of `find` or the result of `spawn` or `shoot`."""

    def parse(node: Node) -> Any:
        if not isinstance(node, Computed) or not isinstance(node.value, list | Mapping):
            return content.parse(node)
        # This refuses a list that was cut short.
        expand_computed(node)
        rows = node.value if isinstance(node.value, list) else [node.value]
        if not rows:
            raise StateMismatch("this list has no rows, so it chooses nothing", span=node.span)
        return Chosen(ALL.wire, handles=tuple(each for row in rows for each in _handles(row, node)))

    return replace(content, parse=parse, description=f"{content.description}; or rows of them")


def _handles(row: object, node: Node) -> tuple[str, ...]:
    if isinstance(row, SpawnedNpcs):
        return row.handles
    if isinstance(row, EntityRow):
        return (row.handle,)
    advice = "use a row of find(…) or the result of `spawn`, on the real game"
    raise Invalid("this value doesn't lead to anything in the game", advice, node.span)
