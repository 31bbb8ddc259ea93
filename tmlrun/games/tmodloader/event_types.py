"""The types of event that the responder records, and the read that asks for them."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from tmlrun.games.tmodloader.content import ContentKind, content_named
from tmlrun.games.tmodloader.reads import TmlRead
from tmlrun.problems import suggest
from tmlrun.recipe.expressions.functions import where
from tmlrun.recipe.fields import Parsed, Text, Values, wrong
from tmlrun.recipe.nodes import Invalid, Map, Node, value_of
from tmlrun.recipe.step import Need
from tmlrun.values import CutList

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session import TmlSession

_ENTITY = {"name": "", "display_name": "", "tile": [0, 0]}
_NPC = _ENTITY | {"slot": 0}
BUILT_IN: dict[str, dict[str, Any]] = {
    "npc_spawned": _NPC,
    "npc_hit": _NPC | {"damage": 0, "crit": False},
    "npc_killed": _NPC,
    "item_dropped": _ENTITY | {"stack": 0, "source": ""},
    "projectile_spawned": _ENTITY | {"owner": 0},
    "player_hurt": {"player": "", "damage": 0},
    "player_died": {"player": "", "damage": 0},
    "player_joined": {"player": ""},
    "player_left": {"player": ""},
    "chat": {"text": ""},
    "day": {},
    "night": {},
    "exception": {"exception": "", "message": "", "mod": ""},
}
"""Each type, with an example of each of its fields."""
CONTENT_FIELDS: dict[str, dict[str, ContentKind]] = {
    "npc_spawned": {"name": "npc"},
    "npc_hit": {"name": "npc"},
    "npc_killed": {"name": "npc"},
    "item_dropped": {"name": "item", "source": "npc"},
    "projectile_spawned": {"name": "projectile"},
}
_COMMON_FIELDS = ("id", "tick", "side", "at_ms")
_SIMULATED = ("npc_spawned", "player_joined", "player_left", "chat", "day", "night", "exception")


def needs_real_game(kind: str | None) -> bool:
    """The simulator never has these, so that there were none would prove nothing."""
    return kind in BUILT_IN and kind not in _SIMULATED


def _moment(node: Node) -> float:
    event = value_of(node)
    if not isinstance(event, Mapping) or not isinstance(event.get("at_ms"), int | float):
        raise wrong(node, "an event", "pick one from events(…) with `| last`")
    return float(event["at_ms"])


class Events(TmlRead):
    """What has happened on any side since the scenario began, oldest first.

    Further arguments pick events by their fields. The [protocol](protocol.md#new-verbs) lists the
    types and their fields; a mod can add its own.
    """

    key = "events"
    short = ("type",)
    example = "events('npc_spawned', name='BlueSlime') | length == 25"
    owner = None
    always_needs = frozenset({Need.RESPONDER})
    gives = "rows of `type`, `side`, `id`, `tick`, `at_ms` and the type's own fields"

    type: Text | None = Field(None, description="Which type; by default all.")
    since: Annotated[float, Parsed(_moment, "an event", {})] | None = Field(
        None, description="Only those after this event."
    )
    fields: Values = Field({}, alias="field=…", description="Only those with these values.")

    def __hash__(self) -> int:
        return hash((self.type, self.since))

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        own = mapping.only("type", "since")
        fields = mapping.only(*mapping.entries.keys() - own.entries.keys())
        return super().read_mapping(Map(mapping.span, own.entries | {"field=…": fields}))

    def cross_check(self, source: Map) -> None:
        if self.fields and not self.type:
            raise Invalid("events can be picked by their fields only with a type", "name one first")
        if self.type not in BUILT_IN:
            return
        known = [*BUILT_IN[self.type], *_COMMON_FIELDS]
        for name, value in self.fields.items():
            if name not in known:
                raise Invalid(f'{self.type} has no field "{name}"', suggest(name, known))
            if (kind := CONTENT_FIELDS.get(self.type, {}).get(name)) and isinstance(value, str):
                content_named(kind, value)

    def needs(self) -> set[Need]:
        return super().needs() | ({Need.REAL_GAME} if needs_real_game(self.type) else set())

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        since = -math.inf if self.since is None else self.since
        rows = session.events.of_type(self.type, side, since, deadline)
        if not self.fields:
            return rows
        if isinstance(rows, CutList):
            return CutList(where(list(rows), **self.fields), rows.why)
        return where(rows, **self.fields)
