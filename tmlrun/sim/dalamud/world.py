"""This module simulates a character beside a striking dummy, and the examples' plugins."""

import json
import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..bridge import FrameLoop, Json

BUFFER_SIZE = 2000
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
_EVENT_SWITCHES = {
    "target_change": ("targetStats", "targetChange"),
    "target_hp_change": ("targetStats", "hp"),
    "combat_start": ("combatEvents", "startEnd"),
    "combat_end": ("combatEvents", "startEnd"),
}
_COMBAT_SECONDS = 5


class RingBuffer:
    def __init__(self) -> None:
        self.entries: deque[Json] = deque(maxlen=BUFFER_SIZE)

    def add(self, **fields: Any) -> None:
        """Appends an entry of these fields, with the next id and the current time."""
        id = self.entries[-1]["id"] + 1 if self.entries else 1
        self.entries.append({"id": id, "timestamp": int(time.time() * 1000), **fields})

    def find_newest(self, count: int, is_wanted: Callable[[Json], bool]) -> list[Json]:
        return [entry for entry in reversed(self.entries) if is_wanted(entry)][:count]


@dataclass
class Enemy:
    id: int
    name: str
    distance: float
    hp: int = MAX_HP


class World:
    """A `World` is the state of the simulated game, its plugins and the bridge's buffers."""

    def __init__(self) -> None:
        self.frames = FrameLoop()
        self.events, self.pushed = RingBuffer(), RingBuffer()
        self.config = dict(DEFAULT_CONFIG)
        self.enemies = [Enemy(1073741830, "Striking Dummy", 3), Enemy(1073741831, "Ladybug", 12)]
        self.target: Enemy | None = None
        self.focus: Enemy | None = None
        self.mounted = self.in_combat = self._auto_dismount = False
        self.cooldown_ends = 0.0
        self._last_hit = self._last_hp_event = -math.inf
        self._my_plugin_loads = 1
        self.loaded_plugins = {"AutoDismount", "MyPlugin", "Simulator"}
        self.ipc_functions: dict[tuple[str, str], tuple[str, Callable[[Any], Any]]] = {
            ("AutoDismount", "SetEnabled"): ("Action_bool", self._set_auto_dismount),
            ("AutoDismount", "IsEnabled"): ("Func_bool", lambda _: self._auto_dismount),
            ("MyPlugin", "GetPreset"): ("Func_string", lambda _: "opener"),
            ("MyPlugin", "GetLoadId"): ("Func_string", lambda _: f"load {self._my_plugin_loads}"),
            # No tool can mount, so this stands in for the person who would.
            ("Simulator", "SetMounted"): ("Action_bool", self.set_mounted),
        }

    def set_target(self, enemy: Enemy) -> None:
        """Selects the enemy, which triggers the plugin AutoDismount if that is enabled."""
        if enemy is not self.target:
            change = {"from": self.target.id if self.target else 0, "to": enemy.id}
            self.target = enemy
            self._record_event("target_change", change | {"name": enemy.name, "kind": "BattleNpc"})
            if "AutoDismount" in self.loaded_plugins and self._auto_dismount and self.mounted:
                self.frames.call_later(0.1, self._dismount_and_push_result)

    def set_focus_target(self, enemy: Enemy | None) -> None:
        if enemy is not self.focus:
            change = {"from": self.focus.id if self.focus else 0, "to": enemy.id if enemy else 0}
            self.focus = enemy
            self._record_event("focus_target_change", change)

    def set_mounted(self, mounted: bool) -> None:
        if mounted != self.mounted:
            self.mounted = mounted
            self._record_event("mount_change", {"mounted": mounted})

    def hit_enemy(self, enemy: Enemy, action_id: int, damage: int) -> None:
        """Damages the enemy without killing it, starts combat, and records the events."""
        now = self._last_hit = time.monotonic()
        if not self.in_combat:
            self.in_combat = True
            self._record_event("combat_start")
        before, enemy.hp = enemy.hp, max(1, enemy.hp - damage)
        is_throttled = now - self._last_hp_event < self.config["throttleMs"] / 1000
        if enemy is self.target and enemy.hp != before and not is_throttled:
            self._last_hp_event = now
            change = {"targetId": enemy.id, "from": before, "to": enemy.hp, "max": MAX_HP}
            self._record_event("target_hp_change", change)
        if "MyPlugin" in self.loaded_plugins:
            self._push_data("myPlugin.hit", {"actionId": action_id, "damage": damage})
        self.frames.call_later(_COMBAT_SECONDS, lambda: self._end_combat_unless_hit_since(now))

    def load_plugin(self, name: str) -> None:
        if name == "MyPlugin" and name not in self.loaded_plugins:
            self._my_plugin_loads += 1
            self._push_data("myPlugin.loaded", {"build": "dev"})
        self.loaded_plugins.add(name)

    def _end_combat_unless_hit_since(self, moment: float) -> None:
        if moment == self._last_hit:
            self.in_combat = False
            self._record_event("combat_end")

    def _set_auto_dismount(self, enabled: bool) -> None:
        self._auto_dismount = enabled

    def _dismount_and_push_result(self) -> None:
        self.set_mounted(False)
        # Many plugins push JSON that they have already turned into text.
        self._push_data("autoDismount.result", json.dumps({"wasMounted": True}))

    def _record_event(self, event_type: str, data: Json | None = None) -> None:
        """Adds an event to the buffer, unless the settings switch its type off."""
        setting, word = _EVENT_SWITCHES.get(event_type, (None, None))
        if setting is None or word in self.config[setting]:
            self.events.add(type=event_type, data=data)

    def _push_data(self, key: str, data: Any) -> None:
        """Adds an entry to the buffer of pushed data, as a plugin would."""
        self.pushed.add(key=key, data=json.dumps(data))
