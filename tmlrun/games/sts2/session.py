"""One scenario in Slay the Spire 2."""

import time

from tmlrun.games.bridges.session import BridgeSession, polls
from tmlrun.games.sts2.acting import run_is_over
from tmlrun.games.sts2.bridge import Bridge
from tmlrun.games.sts2.hosts import STOP_SECONDS, Attached, Host, Simulated
from tmlrun.games.sts2.prepared import PreparedSave
from tmlrun.games.sts2.saves import ScenarioSaves
from tmlrun.games.sts2.screen import Screen
from tmlrun.problems import Problem, RecipeError, SetupError
from tmlrun.processes.scratch import scratch_folder
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.recorder import Recorder

_DRAWING_SECONDS = 0.5


class Sts2Session(BridgeSession):
    def __init__(self, scenario: Scenario, recorder: Recorder, host: Host) -> None:
        super().__init__(scenario, recorder)
        self._host = host
        self._is_attached = isinstance(host, Attached)
        self._bridge: Bridge | None = None
        self._saves: ScenarioSaves | None = None
        self._screen: Screen | None = None
        self._changed_at = self._seen_at = 0.0
        self._crashes: list[Problem] = []

    def open(self) -> None:
        scratch = self.clean_up.enter_context(scratch_folder())
        if folder := self._host.open(self.clean_up, scratch):
            self._saves = ScenarioSaves(folder, scratch)
        if self._is_attached:
            self._bridge = Bridge(self._host.start(time.monotonic()), self.recorder.exchange)
            self._greet(self.deadline_to_attach())
            self.bridge.is_set_up = True

    def close(self) -> list[Problem]:
        with self.clean_up:
            try:
                self._disconnect(time.monotonic() + STOP_SECONDS)
            except SetupError as error:
                # Putting the saves back fails for the same reason, and says how to go on.
                self.recorder.note(str(error))
        return self.trouble()

    @property
    def bridge(self) -> Bridge:
        if self._bridge is None:
            raise RecipeError("no game is running", "`launch` it first")
        return self._bridge

    def start(self, deadline: float) -> None:
        if not self._is_attached:
            self._require_stopped("`launch`")
            self._bridge = Bridge(self._host.start(deadline), self.recorder.exchange)
            self._greet(deadline)

    def stop(self, deadline: float) -> None:
        if not self._is_attached:
            self._disconnect(deadline)

    def place(self, save: PreparedSave) -> None:
        if not self._saves:
            raise RecipeError("a prepared save can't be put under an attached game")
        self._require_stopped("`launch`")
        save.require_readable(simulated=isinstance(self._host, Simulated))
        self._saves.place(save)

    def snapshot(self, label: str) -> None:
        if self._saves:
            self._require_stopped("`snapshot`")
            self._saves.snapshot(label)

    def restore(self, label: str | None) -> None:
        if self._saves:
            self._saves.restore(label)

    def look(self, deadline: float) -> Screen:
        """An empty hand is believed only once it has stayed empty: cards may be on their way."""
        for until in polls(deadline):
            screen = self._read(until)
            if not screen.has_empty_hand or self.unchanged_for >= _DRAWING_SECONDS:
                break
        return screen

    @property
    def unchanged_for(self) -> float:
        return self._seen_at - self._changed_at

    @property
    def is_quiet(self) -> bool:
        return self.unchanged_for >= self._host.quiet_seconds

    def await_frame(self, deadline: float) -> None:
        self._read(deadline)

    def settle(self, deadline: float) -> None:
        if self._bridge:
            self._read(deadline)

    def dead_end(self) -> Problem | None:
        return run_is_over(self._screen) if self._screen and self._screen.ending else None

    def trouble(self) -> list[Problem]:
        crashes, self._crashes = self._crashes, []
        return [*crashes, *filter(None, [self._host.crash()])]

    def gather_evidence(self, deadline: float) -> None:
        if self._bridge and not self._bridge.is_lost:
            self._read(deadline)

    def _read(self, deadline: float) -> Screen:
        asked_at = time.monotonic()
        screen = self.bridge.screen(deadline)
        self._seen_at = asked_at
        if not self._screen or screen.state != self._screen.state:
            self._changed_at = time.monotonic()
            self.recorder.observed("state", "game", screen.state)
        self._screen = screen
        return screen

    def _greet(self, deadline: float) -> None:
        self.bridge.ping(deadline)
        facts = {"game": "Slay the Spire 2", "bridge": "taku_agent", "port": self.bridge.port}
        self.recorder.game_answered(facts, simulated=isinstance(self._host, Simulated))

    def _disconnect(self, deadline: float) -> None:
        self._crashes = self.trouble()
        if self._bridge:
            self._bridge.close()
        self._bridge = self._screen = None
        self._host.stop(deadline)

    def _require_stopped(self, what: str) -> None:
        if self._bridge:
            raise RecipeError(f"{what} can't run while the game does", "`stop` the game first")
