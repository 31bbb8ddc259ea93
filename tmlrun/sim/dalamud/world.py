"""A character beside a striking dummy, and the rings of events and pushed data."""

import json
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..bridge import Frames

Json = dict[str, Any]

RING = 2000
MAX_HP = 1000
DEFAULT_CONFIG: Json = {
    "playerStats": ["hp", "mp", "gp", "job", "position"],
    "targetStats": ["hp", "type", "targetChange"],
    "objectRange": 30,
    "objectTypes": ["enemy"],
    "nearbyPlayerRange": 0,
    "combatEvents": ["damage", "startEnd"],
    "systemEvents": ["duty", "fate"],
    "throttleMs": 500,
}
_SWITCHES = {
    "target_change": ("targetStats", "targetChange"),
    "target_hp_change": ("targetStats", "hp"),
    "combat_start": ("combatEvents", "startEnd"),
    "combat_end": ("combatEvents", "startEnd"),
}
_COMBAT_SECONDS = 5


class Ring:
    def __init__(self) -> None:
        self.entries: deque[Json] = deque(maxlen=RING)

    def add(self, **fields: Any) -> None:
        number = self.entries[-1]["id"] + 1 if self.entries else 1
        self.entries.append({"id": number, "timestamp": int(time.time() * 1000), **fields})

    def newest(self, count: int, is_wanted: Callable[[Json], bool]) -> list[Json]:
        return [entry for entry in reversed(self.entries) if is_wanted(entry)][:count]


@dataclass
class Thing:
    id: int
    name: str
    x: float
    hp: int = MAX_HP

    @property
    def position(self) -> Json:
        return {"x": self.x, "y": 0, "z": 0}


class World:
    def __init__(self) -> None:
        self.frames = Frames()
        self.events, self.pushed = Ring(), Ring()
        self.config = dict(DEFAULT_CONFIG)
        self.things = [Thing(1073741830, "Striking Dummy", 3), Thing(1073741831, "Ladybug", 12)]
        self.target: Thing | None = None
        self.focus: Thing | None = None
        self.mounted = self.in_combat = False
        self.ready_at = 0.0
        self.listeners: list[Callable[[str, Json], None]] = []
        self._last_hit = self._last_hp_event = -math.inf

    def notice(self, kind: str, data: Json | None = None) -> None:
        setting, word = _SWITCHES.get(kind, (None, None))
        if setting is None or word in self.config[setting]:
            self.events.add(type=kind, data=data)

    def tell_plugins(self, what: str, **details: Any) -> None:
        for listener in self.listeners:
            listener(what, details)

    def push(self, key: str, data: Any) -> None:
        self.pushed.add(key=key, data=json.dumps(data))

    def select(self, thing: Thing) -> None:
        if thing is not self.target:
            change = {"from": self.target.id if self.target else 0, "to": thing.id}
            self.target = thing
            self.notice("target_change", change | {"name": thing.name, "kind": "BattleNpc"})
            self.tell_plugins("target")

    def set_focus(self, thing: Thing | None) -> None:
        if thing is not self.focus:
            ids = [each.id if each else 0 for each in (self.focus, thing)]
            self.focus = thing
            self.notice("focus_target_change", {"from": ids[0], "to": ids[1]})

    def set_mounted(self, mounted: bool) -> None:
        if mounted != self.mounted:
            self.mounted = mounted
            self.notice("mount_change", {"mounted": mounted})

    def hit(self, thing: Thing, action_id: int, damage: int) -> None:
        now = self._last_hit = time.monotonic()
        if not self.in_combat:
            self.in_combat = True
            self.notice("combat_start")
        before, thing.hp = thing.hp, max(1, thing.hp - damage)
        is_throttled = now - self._last_hp_event < self.config["throttleMs"] / 1000
        if thing is self.target and thing.hp != before and not is_throttled:
            self._last_hp_event = now
            change = {"targetId": thing.id, "from": before, "to": thing.hp, "max": MAX_HP}
            self.notice("target_hp_change", change)
        self.tell_plugins("hit", actionId=action_id, damage=damage)
        self.frames.later(_COMBAT_SECONDS, lambda: self._calm_down(now))

    def _calm_down(self, hit_at: float) -> None:
        if hit_at == self._last_hit:
            self.in_combat = False
            self.notice("combat_end")
