"""The types of event that the bridge collects, and the settings that switch them on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from tmlrun.games.bridges.shapes import camel, flags, numbers, texts
from tmlrun.games.dalamud.arguments import Arguments
from tmlrun.problems import either
from tmlrun.recipe.fields import Parsed, list_of, text, whole_number, wrong
from tmlrun.recipe.nodes import Node

Switch = tuple[str, str | None]
"""A setting, and the word that it must hold; with None, it must not be 0."""


@dataclass(frozen=True)
class EventType:
    data: dict[str, Any]
    switches: tuple[Switch, ...] = ()
    is_dropped: bool = False
    """One that comes within `throttle_ms` of the last is lost."""

    def missing_switch(self, config: Mapping[str, Any]) -> str | None:
        for setting, word in self.switches:
            if not config[setting] or (word and word not in config[setting]):
                return f"{word} in `{setting}`" if word else f"a `{setting}` above 0"
        return None


def _nearby(key: str, *switches: Switch) -> EventType:
    row = numbers("id current_hp max_hp distance") | texts("name")
    return EventType(numbers("range count") | {"added": [0], "removed": [0], key: [row]}, switches)


_STAT = numbers("from to max")
EVENT_TYPES = {
    **{
        f"{stat}_change": EventType(_STAT, (("player_stats", stat),), is_dropped=True)
        for stat in ("hp", "mp", "gp")
    },
    "combat_damage": EventType(
        texts("source") | numbers("amount current_hp max_hp"),
        (("combat_events", "damage"), ("player_stats", "hp")),
        is_dropped=True,
    ),
    "target_hp_change": EventType(
        numbers("target_id") | _STAT, (("target_stats", "hp"),), is_dropped=True
    ),
    "player_move": EventType(numbers("x y z distance"), (("player_stats", "position"),)),
    "job_change": EventType(numbers("from to") | texts("name"), (("player_stats", "job"),)),
    "target_change": EventType(
        numbers("from to") | texts("name kind"), (("target_stats", "targetChange"),)
    ),
    "focus_target_change": EventType(numbers("from to")),
    "map_change": EventType(numbers("from to")),
    "mount_change": EventType(flags("mounted")),
    "combat_start": EventType({}, (("combat_events", "startEnd"),)),
    "combat_end": EventType({}, (("combat_events", "startEnd"),)),
    "duty_update": EventType(flags("is_duty_started"), (("system_events", "duty"),)),
    "fate_update": EventType(
        {"added": [0], "removed": [0], "fates": [numbers("fate_id progress")]},
        (("system_events", "fate"),),
    ),
    "nearby_enemy": _nearby("enemies", ("object_types", "enemy"), ("object_range", None)),
    "nearby_player": _nearby("players", ("nearby_player_range", None)),
}
CONFIG = {
    **{f"{name}!": [""] for name in ("player_stats", "target_stats", "object_types")},
    **{f"{name}!": [""] for name in ("combat_events", "system_events")},
    **numbers("object_range! nearby_player_range! throttle_ms!"),
}


def on_the_wire(config: Mapping[str, Any]) -> dict[str, Any]:
    return {camel(key): value for key, value in config.items()}


def _words(*words: str) -> Parsed:
    def parse(node: Node) -> str:
        for word in words:
            if text(node).replace("_", "").lower() == word.lower():
                return word
        raise wrong(node, "one of these switches", f"use {either(words)}")

    return list_of(Parsed(parse, "a switch", {"type": "string"}), f"any of {', '.join(words)}")


Words = tuple[str, ...]


class EventSettings(Arguments):
    key = "events"

    player_stats: Annotated[Words, _words("hp", "mp", "gp", "job", "position")] | None = Field(
        None, description="What is watched of the player."
    )
    target_stats: Annotated[Words, _words("hp", "type", "targetChange")] | None = Field(
        None, description="What is watched of the target."
    )
    object_types: Annotated[Words, _words("enemy")] | None = Field(
        None, description="For `nearby_enemy`."
    )
    object_range: Annotated[int, whole_number(0, 200, "a range")] | None = Field(
        None, description="For `nearby_enemy`."
    )
    nearby_player_range: Annotated[int, whole_number(0, 200, "a range")] | None = Field(
        None, description="For `nearby_player`."
    )
    combat_events: Annotated[Words, _words("damage", "startEnd")] | None = Field(
        None, description="Damage taken, and a fight's start and end."
    )
    system_events: Annotated[Words, _words("duty", "fate")] | None = Field(
        None, description="Duties and FATEs."
    )
    throttle_ms: Annotated[int, whole_number(50, 60_000, "a throttle")] | None = Field(
        None, description="The least time between two changes of HP, MP or GP that are kept."
    )
