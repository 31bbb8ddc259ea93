"""This module holds the shapes of tModLoader's names and of its built-in events."""

from dataclasses import dataclass

from tmlrun.games.tmodloader.lookup.content_names import parse_content
from tmlrun.games.tmodloader.protocol.diag import Point
from tmlrun.games.tmodloader.values.content import Content, ContentKind, vanilla_names
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.shapes import NameSet, OneOf, Record, numbers, texts


@dataclass(frozen=True, slots=True)
class InternalName(NameSet):
    """An `InternalName` is the shape of the internal name of an NPC, an item or other content."""

    kind: ContentKind
    optional: bool = False
    """Whether empty text stands for no content."""

    def check(self, name: str) -> Content | None:
        """Returns the named content, or raises `Invalid` if no result would spell it that way."""
        if self.optional and not name:
            return None
        content = parse_content(self.kind, name)
        if isinstance(content.wire, int):
            proper = vanilla_names(self.kind).get(content.wire, name)
            if proper != name:
                raise Invalid(f'rows spell "{name}" as {proper}', f"compare with '{proper}'")
        return content


@dataclass(frozen=True, slots=True)
class LiveName(NameSet):
    """A `LiveName` is the shape of a name from a set that only the running game knows."""

    called: str

    def check(self, name: str) -> None:
        """Accepts any name, since nothing is known of the set before the run."""


PLAYER_NAME = LiveName("player")
SIDE_NAME = LiveName("side")
MOD_NAME = LiveName("loaded mod")
BIOME_NAME = LiveName("biome")
_MELEE_CLASSES = ("melee", "melee_no_speed", "summon_melee_speed")
_OTHER_CLASSES = (
    "default",
    "generic",
    "ranged",
    "magic",
    "summon",
    "magic_summon_hybrid",
    "throwing",
)
DAMAGE_CLASS = OneOf("a damage class", _MELEE_CLASSES + _OTHER_CLASSES, or_modded=True)
POINT = Point(0, 0)
NOT_IN_BUILD = (
    "either a group of its verbs was left out of the build, as the notes at `launch` say, "
    "or it is an older version"
)


def content_fields(kind: ContentKind) -> Record:
    """Returns the shape of the fields that identify content in a row: its id and its two names."""
    return {"id": 0, "name": InternalName(kind), "display_name": ""}


def _entity_event(kind: ContentKind) -> Record:
    """Returns the shape of the fields that every event about an NPC, item or projectile has."""
    return {"name": InternalName(kind), "display_name": "", "tile": POINT}


_NPC_EVENT = _entity_event("npc") | {"slot": 0}
_ATTACKER = {
    "by_npc": InternalName("npc", optional=True),
    "projectile": InternalName("projectile", optional=True),
}
_WEAPON = {
    "item": InternalName("item", optional=True),
    "damage_class": DAMAGE_CLASS,
    "minion": False,
}
EVENT_TYPES: dict[str, Record] = {
    "npc_spawned": _NPC_EVENT,
    "npc_hit": _NPC_EVENT
    | {"damage": 0, "crit": False, "player": PLAYER_NAME}
    | _ATTACKER
    | _WEAPON,
    "npc_killed": _NPC_EVENT,
    "item_dropped": _entity_event("item")
    | {"stack": 0, "source": InternalName("npc", optional=True)},
    "projectile_spawned": _entity_event("projectile") | {"owner": 0},
    "player_hurt": {"player": PLAYER_NAME, "damage": 0} | _ATTACKER,
    "player_died": {"player": PLAYER_NAME, "damage": 0} | _ATTACKER,
    "player_joined": {"player": PLAYER_NAME},
    "player_left": {"player": PLAYER_NAME},
    "chat": {"text": ""},
    "day": {},
    "night": {},
    "exception": texts("exception message") | {"mod": MOD_NAME},
}
"""Each built-in type of event, with the shape of its own fields."""
EVENT_FIELDS = numbers("id tick") | {"type": "", "side": SIDE_NAME, "at_ms": 0}
"""The fields that every event has."""
_SIMULATED = ("npc_spawned", "player_joined", "player_left", "chat", "day", "night", "exception")


def event_needs_real_game(kind: str | None) -> bool:
    """Tells whether the simulator never records this type, so that its absence proves nothing."""
    return kind in EVENT_TYPES and kind not in _SIMULATED
