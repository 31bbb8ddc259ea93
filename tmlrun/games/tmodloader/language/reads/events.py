"""The types of event that the responder records, and the read that asks for them."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field

from tmlrun.games.tmodloader.language.reads.entities import TmlRead
from tmlrun.games.tmodloader.values.content import ContentKind
from tmlrun.games.tmodloader.values.shapes import POINT, InThisGame, Name, Shape
from tmlrun.problems import suggest
from tmlrun.recipe.expressions.functions import where
from tmlrun.recipe.fields import Parsed, Text, Values, wrong
from tmlrun.recipe.nodes import Invalid, Map, Node, value_of
from tmlrun.recipe.step import Need
from tmlrun.values import CutList

if TYPE_CHECKING:
    from tmlrun.games.tmodloader.session.base import TmlSession


def _entity(kind: ContentKind) -> dict[str, Shape]:
    return {"name": Name(kind), "display_name": "", "tile": POINT}


_NPC = _entity("npc") | {"slot": 0}
_PLAYER: dict[str, Shape] = {"player": InThisGame.PLAYER}
BUILT_IN: dict[str, dict[str, Shape]] = {
    "npc_spawned": _NPC,
    "npc_hit": _NPC | {"damage": 0, "crit": False},
    "npc_killed": _NPC,
    "item_dropped": _entity("item") | {"stack": 0, "source": Name("npc", optional=True)},
    "projectile_spawned": _entity("projectile") | {"owner": 0},
    "player_hurt": _PLAYER | {"damage": 0},
    "player_died": _PLAYER | {"damage": 0},
    "player_joined": _PLAYER,
    "player_left": _PLAYER,
    "chat": {"text": ""},
    "day": {},
    "night": {},
    "exception": {"exception": "", "message": "", "mod": InThisGame.MOD},
}
"""Each type, with the shape of its own fields."""
COMMON_FIELDS: dict[str, Shape] = {
    "id": 0,
    "tick": 0,
    "type": "",
    "side": InThisGame.SIDE,
    "at_ms": 0,
}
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
    side: Text | None = Field(None, description="Only those of `server`, `client` or a player.")
    fields: Values = Field({}, alias="field=…", description="Only those with these values.")

    def __hash__(self) -> int:
        return hash((self.type, self.since))

    @classmethod
    def read_mapping(cls, mapping: Map) -> Self:
        own = mapping.only("type", "since", "side")
        fields = mapping.only(*mapping.entries.keys() - own.entries.keys())
        return super().read_mapping(Map(mapping.span, own.entries | {"field=…": fields}))

    @classmethod
    def result_shape(cls, arguments: Mapping[str, Any]) -> Shape:
        kind = arguments.get("type")
        if isinstance(kind, str) and kind in BUILT_IN:
            return [BUILT_IN[kind] | COMMON_FIELDS]
        return None

    def cross_check(self, source: Map) -> None:
        if self.fields and not self.type:
            raise Invalid("events can be picked by their fields only with a type", "name one first")
        if self.type not in BUILT_IN:
            return
        known = BUILT_IN[self.type] | COMMON_FIELDS
        for name, value in self.fields.items():
            if name not in known:
                raise Invalid(f'{self.type} has no field "{name}"', suggest(name, known))
            if isinstance(shape := known[name], Name) and isinstance(value, str):
                shape.check(value)

    def needs(self) -> set[Need]:
        return super().needs() | ({Need.REAL_GAME} if needs_real_game(self.type) else set())

    def fetch(self, session: "TmlSession", side: str | None, deadline: float) -> Any:
        since = -math.inf if self.since is None else self.since
        rows = session.events.of_type(self.type, self.side or side, since, deadline)
        if not self.fields:
            return rows
        if isinstance(rows, CutList):
            return CutList(where(list(rows), **self.fields), rows.why)
        return where(rows, **self.fields)
