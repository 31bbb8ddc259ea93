"""These reads ask what has happened since the scenario began: chat, log records and events."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import Field

from tmlrun.games.tmodloader.language.base import GameSession, VerbRead, parsed_field
from tmlrun.games.tmodloader.session import shapes
from tmlrun.problems import suggest
from tmlrun.recipe.expressions.functions import filter_where
from tmlrun.recipe.fields import FieldType, Text, Values, wrong_value_error
from tmlrun.recipe.nodes import Invalid, Map, Node, value_of
from tmlrun.recipe.shapes import Shape
from tmlrun.recipe.step import Need, Read
from tmlrun.values import CutList, Lines


class Chat(VerbRead):
    """The lines that the player has seen since the scenario began. `in` searches inside them."""

    example = "\"'hello' in chat\""

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        return session.chat.lines(session.sides.pick(side, "client"), deadline)


class Log(Read):
    """The records that any side has logged since the scenario began."""

    key = "log"
    short = ("text",)
    example = "log('Boss defeated') | length == 1"
    owner: ClassVar[None] = None

    text: Text | None = Field(None, description="Only those that contain this.")

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        return Lines(session.log_records(side, self.text or "", deadline))


def _parse_event_time(node: Node) -> float:
    """Returns the `at_ms` of the event that a recipe passes as `since`."""
    event = value_of(node)
    if not isinstance(event, Mapping) or not isinstance(event.get("at_ms"), int | float):
        raise wrong_value_error(node, "an event", "pick one from events(…) with `| last`")
    return float(event["at_ms"])


_EVENT_TIME = FieldType(_parse_event_time, "an event", {})


class Events(Read):
    """What has happened on any side since the scenario began, oldest first.

    Further arguments pick events by their fields. The [protocol](protocol.md#new-verbs) lists the
    types and their fields; a mod can add its own.
    """

    key = "events"
    short = ("type",)
    example = "events('npc_spawned', name='BlueSlime') | length == 25"
    owner: ClassVar[None] = None
    always_needs = frozenset({Need.RESPONDER})
    gives = "rows of `type`, `side`, `id`, `tick`, `at_ms` and the type's own fields"

    type: Text | None = Field(None, description="Which type; by default all.")
    since: float | None = parsed_field(_EVENT_TIME, "Only those after this event.")
    side: Text | None = Field(None, description="Only those of `server`, `client` or a player.")
    fields: Values = Field({}, alias="field=…", description="Only those with these values.")

    def __hash__(self) -> int:
        # A read is a key in the cache of one evaluation, and `fields` can't be hashed.
        return hash((self.type, self.since))

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        """Reads the arguments, taking any but `type`, `since` and `side` as fields to match."""
        own = mapping.only("type", "since", "side")
        fields = {"field=…": mapping.without(*own.entries)}
        return super().read_mapping(Map(mapping.span, own.entries | fields))

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> Shape:
        kind = arguments.get("type")
        if isinstance(kind, str) and kind in shapes.EVENT_TYPES:
            return [shapes.EVENT_TYPES[kind] | shapes.EVENT_FIELDS]
        return None

    def cross_check(self, source: Map) -> None:
        """Rejects fields to match without a type, and those that a built-in type can't have."""
        if self.fields and not self.type:
            raise Invalid("events can be picked by their fields only with a type", "name one first")
        if self.type not in shapes.EVENT_TYPES:
            return
        known = shapes.EVENT_TYPES[self.type] | shapes.EVENT_FIELDS
        for name, value in self.fields.items():
            if name not in known:
                raise Invalid(f'{self.type} has no field "{name}"', suggest(name, known))
            if isinstance(shape := known[name], shapes.InternalName) and isinstance(value, str):
                shape.check(value)

    def needs(self) -> set[Need]:
        return super().needs() | (
            {Need.REAL_GAME} if shapes.event_needs_real_game(self.type) else set()
        )

    def fetch(self, session: GameSession, side: str | None, deadline: float) -> Any:
        since = -math.inf if self.since is None else self.since
        rows = session.events.select(self.type, self.side or side, since, deadline)
        if not self.fields:
            return rows
        if isinstance(rows, CutList):
            return CutList(filter_where(list(rows), **self.fields), rows.why)
        return filter_where(rows, **self.fields)
