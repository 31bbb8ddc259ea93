"""One scenario in a running FFXIV."""

import json
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tmlrun.games.bridges.programs import Simulator
from tmlrun.games.bridges.session import BridgeSession, alone_on, folder_of_port
from tmlrun.games.dalamud.bridge import Bridge
from tmlrun.games.dalamud.event_types import on_the_wire
from tmlrun.games.dalamud.feeds import Events, Pushed
from tmlrun.games.dalamud.settings import Settings
from tmlrun.games.dalamud.tools import TOOLS, switch_on
from tmlrun.problems import Problem, SetupError, TmlrunError
from tmlrun.processes.scratch import scratch_folder
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.recorder import Recorder

_SIMULATOR_SECONDS = 60
_PUT_BACK_SECONDS = 3
_CONFIGURE = "configure_event_collection"


class DalamudSession(BridgeSession):
    def __init__(
        self, scenario: Scenario, recorder: Recorder, settings: Settings, groups: Collection[str]
    ) -> None:
        """Settings without a port start the simulator."""
        super().__init__(scenario, recorder)
        self._settings = settings
        self._groups = groups
        self._own_config: dict[str, Any] | None = None
        self._notes: set[str] = set()

    def open(self) -> None:
        port, home = self._reach()
        self._config_file = home / "event-settings.json"
        self.bridge = bridge = Bridge(port, self.recorder.exchange)
        self.clean_up.callback(bridge.close)
        deadline = self.deadline_to_attach()
        server, groups = bridge.server(deadline), bridge.groups_on(deadline)
        facts = {"bridge": f"{server['name']} {server['version']}", "groups": sorted(groups)}
        self.recorder.game_answered(facts | {"port": port}, simulated=not self._settings.port)
        if off := sorted(set(self._groups) - groups):
            raise SetupError.of(
                Problem(f"this recipe needs the group {group}, which is off", switch_on(group))
                for group in off
            )
        self.events, self.pushed = Events(bridge, self.recorder), Pushed(bridge, self.recorder)
        self.start_feeds(deadline)
        self._finish_earlier_run(deadline)
        bridge.is_set_up = True

    def close(self) -> list[Problem]:
        with self.clean_up:
            if self._own_config is not None:
                try:
                    self._put_back(self._own_config, time.monotonic() + _PUT_BACK_SECONDS)
                except TmlrunError as error:
                    message = f"the event settings could not be put back: {error}"
                    raise SetupError(message, "the next run puts them back") from None
        return []

    def start_feeds(self, deadline: float) -> None:
        self.events.start_here(deadline)
        self.pushed.start_here(deadline)

    def call(self, tool: str, arguments: Mapping[str, Any], deadline: float) -> Any:
        arguments = self._settings.permit(tool, arguments)
        if tool == _CONFIGURE:
            self._remember_config(deadline)
        result = self.bridge.call(tool, arguments, deadline)
        if not TOOLS[tool].reads:
            # The rings are short, and a scenario may ask for its events only at the end.
            self._collect(deadline)
        return result

    def change_config(self, changes: Mapping[str, Any], deadline: float) -> None:
        """The bridge puts every setting that is left out back to its default."""
        config = self._config(deadline) | dict(changes)
        self.call(_CONFIGURE, {"config": config}, deadline)
        # The first frame after a change only sets what the next is compared with.
        self.await_frame(deadline)

    def note_once(self, text: str) -> None:
        if text not in self._notes:
            self._notes.add(text)
            self.recorder.note(text)

    def await_frame(self, deadline: float) -> None:
        self.events.collect(deadline)

    def settle(self, deadline: float) -> None:
        self._collect(deadline)

    def trouble(self) -> list[Problem]:
        """The bridge gives no log, and a game that is gone fails the next request."""
        return []

    def gather_evidence(self, deadline: float) -> None:
        if not self.bridge.is_lost:
            self._collect(deadline)
            for side, tool in (("player", "get_player_status"), ("target", "get_target_info")):
                soon = min(deadline, time.monotonic() + 1)
                self.recorder.observed("state", side, self.bridge.call(tool, {}, soon))

    def _collect(self, deadline: float) -> None:
        self.events.collect(deadline)
        self.pushed.collect(deadline)

    def _reach(self) -> tuple[int, Path]:
        """The port, and a folder for what must outlast a killed run."""
        if port := self._settings.port:
            self.clean_up.enter_context(alone_on(port))
            return port, folder_of_port(port)
        home = self.clean_up.enter_context(scratch_folder())
        simulator = Simulator("dalamud", (), self.recorder)
        self.clean_up.callback(simulator.kill)
        return simulator.await_port(time.monotonic() + _SIMULATOR_SECONDS), home

    def _config(self, deadline: float) -> dict[str, Any]:
        return on_the_wire(self.bridge.call("get_event_config", {}, deadline)["config"])

    def _remember_config(self, deadline: float) -> None:
        """The bridge saves its settings to disk, so a change would outlast the game."""
        if self._own_config is None:
            config = self._config(deadline)
            self._config_file.write_text(json.dumps(config), "utf-8")
            self._own_config = config

    def _put_back(self, config: dict[str, Any], deadline: float) -> None:
        self.bridge.call(_CONFIGURE, {"config": config}, deadline)
        self._config_file.unlink(missing_ok=True)

    def _finish_earlier_run(self, deadline: float) -> None:
        with suppress(FileNotFoundError, ValueError):
            self._put_back(json.loads(self._config_file.read_bytes()), deadline)
            self.recorder.note("put back the event settings from before a run that was cut short")
