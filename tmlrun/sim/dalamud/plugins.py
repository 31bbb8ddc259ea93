"""The plugins that the examples test, and one that does what only a person could."""

import json
from collections.abc import Callable
from typing import Any

from .world import Json, World


class Plugins:
    def __init__(self, world: World) -> None:
        self._world = world
        self._dismounts = False
        self._loads = 1
        self.loaded = {"AutoDismount", "MyPlugin", "Simulator"}
        self.registered: dict[tuple[str, str], Json] = {}
        self.functions: dict[tuple[str, str], tuple[str, Callable[[Any], Any]]] = {
            ("AutoDismount", "SetEnabled"): ("Action_bool", self._set_enabled),
            ("AutoDismount", "IsEnabled"): ("Func_bool", lambda _: self._dismounts),
            ("MyPlugin", "GetPreset"): ("Func_string", lambda _: "opener"),
            ("MyPlugin", "GetLoadId"): ("Func_string", lambda _: f"load {self._loads}"),
            ("Simulator", "SetMounted"): ("Action_bool", world.set_mounted),
        }
        self.register("Simulator", "SetMounted", "Action_bool", "Mounts or dismounts.")
        world.listeners.append(self._react)

    def register(self, plugin: str, method: str, signature: str, description: str) -> None:
        told = {"signature": signature, "description": description}
        self.registered[plugin, method] = {"pluginName": plugin, "methodName": method} | told

    def load(self, plugin: str) -> None:
        if plugin not in self.loaded:
            self.loaded.add(plugin)
            if plugin == "MyPlugin":
                self._loads += 1
                self._world.push("myPlugin.loaded", {"build": "dev"})

    def _set_enabled(self, enabled: bool) -> None:
        self._dismounts = enabled

    def _react(self, what: str, details: Json) -> None:
        world = self._world
        if what == "hit" and "MyPlugin" in self.loaded:
            world.push("myPlugin.hit", details)
        if what == "target" and "AutoDismount" in self.loaded and self._dismounts and world.mounted:
            world.frames.later(0.1, self._dismount)

    def _dismount(self) -> None:
        self._world.set_mounted(False)
        # As text inside the JSON, as many plugins do.
        self._world.push("autoDismount.result", json.dumps({"wasMounted": True}))
