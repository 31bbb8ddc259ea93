"""This module runs one scenario in FFXIV, and puts the bridge's event settings back afterwards."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic.alias_generators import to_camel

from tmlrun.games.bridges.session import BridgeSession, SimulatorProcess, lock_port, port_folder
from tmlrun.games.dalamud.client import DalamudClient, EventFeed, PushedDataFeed
from tmlrun.games.dalamud.settings import Settings
from tmlrun.games.dalamud.tools import TOOLS, advice_to_enable
from tmlrun.problems import Problem, SetupError, TmlrunError
from tmlrun.processes.keeper import scratch_folder
from tmlrun.recipe.shapes import Record

_SIMULATOR_START_SECONDS = 60
_RESTORE_SECONDS = 3
_STATE_TOOLS = {"player": "get_player_status", "target": "get_target_info"}
_CONFIGURE = "configure_event_collection"


@dataclass(eq=False)
class DalamudSession(BridgeSession):
    """A `DalamudSession` runs one scenario in the game, or in the simulator if no port is set."""

    settings: Settings
    needed_groups: set[str]
    _original_config: Record | None = None
    _notes: set[str] = field(default_factory=set)

    def open(self) -> None:
        """Connects to the bridge, checks the needed permission groups, and starts the feeds."""
        if port := self.settings.port:
            self.cleanup.enter_context(lock_port(port))
            folder = port_folder(port)
        else:
            folder = self.cleanup.enter_context(scratch_folder())
            simulator = SimulatorProcess("dalamud", (), self.recorder)
            self.cleanup.callback(simulator.kill)
            port = simulator.wait_for_port(time.monotonic() + _SIMULATOR_START_SECONDS)
        self._config_backup = folder / "event-settings.json"
        self.client = client = DalamudClient(port, self.recorder.exchange)
        self.cleanup.callback(client.close)
        deadline = self.attach_deadline()
        bridge, groups = client.get_name_and_version(deadline), client.get_enabled_groups(deadline)
        facts = {"bridge": bridge, "groups": sorted(groups), "port": port}
        self.recorder.game_answered(facts, simulated=not self.settings.port)
        if missing := sorted(self.needed_groups - groups):
            raise SetupError.of(
                Problem(f"this recipe needs the group {name}, which is off", advice_to_enable(name))
                for name in missing
            )
        self.events = EventFeed(client, self.recorder)
        self.pushed = PushedDataFeed(client, self.recorder)
        self.reset_feeds(deadline)
        with suppress(FileNotFoundError, ValueError):
            self._restore_event_config(json.loads(self._config_backup.read_bytes()), deadline)
            self.recorder.note("put back the event settings from before a run that was cut short")
        client.is_set_up = True

    def close(self) -> list[Problem]:
        """Puts changed event settings back, disconnects, and stops the simulator if it runs."""
        with self.cleanup:
            if self._original_config is not None:
                deadline = time.monotonic() + _RESTORE_SECONDS
                try:
                    self._restore_event_config(self._original_config, deadline)
                except TmlrunError as error:
                    message = f"the event settings could not be put back: {error}"
                    raise SetupError(message, "the next run puts them back") from None
        return []

    def reset_feeds(self, deadline: float) -> None:
        """Makes the reads `events` and `pushed` count from now."""
        self.events.reset(deadline)
        self.pushed.reset(deadline)

    def call_tool(self, tool: str, arguments: Mapping[str, Any], deadline: float) -> Any:
        """Calls a tool if the settings allow it, and fetches new events after one that acts."""
        arguments = self.settings.authorize_call(tool, arguments)
        if tool == _CONFIGURE and self._original_config is None:
            # The bridge saves its settings to disk, so a change would outlast the game.
            config = self._get_event_config(deadline)
            self._config_backup.write_text(json.dumps(config), "utf-8")
            self._original_config = config
        result = self.client.call_tool(tool, arguments, deadline)
        if not TOOLS[tool].read_only:
            # The buffers are short, and a scenario may ask for its events only at the end.
            self.settle(deadline)
        return result

    def update_event_config(self, changes: Record, deadline: float) -> None:
        """Changes some of the bridge's event settings, and leaves the others as they are."""
        # The bridge resets every setting that is left out to its default.
        self.call_tool(_CONFIGURE, {"config": self._get_event_config(deadline) | changes}, deadline)
        # The first frame after a change only sets what the next is compared with.
        self.wait_for_frame(deadline)

    def register_ipc(self, endpoint: Record, signature: str, deadline: float) -> None:
        """Registers a plugin's IPC function with the bridge, which calls no unregistered one."""
        arguments = endpoint | {"signature": signature}
        self.client.call_tool("register_ipc_endpoint", arguments, deadline)

    def call_ipc(self, endpoint: Record, value: int | None, deadline: float) -> Any:
        arguments = {} if value is None else {"arguments": {"value": value}}
        return self.call_tool("call_plugin_ipc", endpoint | arguments, deadline).get("result")

    def note_once(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            self.recorder.note(text)

    def wait_for_frame(self, deadline: float) -> None:
        self.events.fetch_new_entries(deadline)

    def settle(self, deadline: float) -> None:
        """Fetches the new events and pushed data, which also waits for a frame of the game."""
        self.events.fetch_new_entries(deadline)
        self.pushed.fetch_new_entries(deadline)

    def trouble(self) -> list[Problem]:
        """Returns nothing: the bridge has no log, and a dead game fails the next request."""
        return []

    def gather_evidence(self, deadline: float) -> None:
        """Records the events, the player and the target after a failure, if the bridge answers."""
        if not self.client.is_unresponsive:
            self.settle(deadline)
            for subject in _STATE_TOOLS:
                self.observe(subject, min(deadline, time.monotonic() + 1))

    def observe(self, subject: str, deadline: float) -> Any:
        """Returns the state of the "player" or the "target", and records it for the report."""
        state = self.client.call_tool(_STATE_TOOLS[subject], {}, deadline)
        self.recorder.observed("state", subject, state)
        return state

    def _get_event_config(self, deadline: float) -> Record:
        """Returns the bridge's event settings in camelCase, ready to be sent back."""
        config = self.client.call_tool("get_event_config", {}, deadline)["config"]
        return {to_camel(key): value for key, value in config.items()}

    def _restore_event_config(self, config: Record, deadline: float) -> None:
        """Sends the original event settings to the bridge, and deletes their backup file."""
        self.client.call_tool(_CONFIGURE, {"config": config}, deadline)
        self._config_backup.unlink(missing_ok=True)
