"""This module has what every session with a bridge needs: a lock, a clock and child processes."""

import os
import re
import sys
import time
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from tmlrun.folders import cache_folder
from tmlrun.games.bridges.client import HOST, poll_deadlines
from tmlrun.problems import SetupError
from tmlrun.processes.child import Child, Program, describe_exit
from tmlrun.recipe.fields import TICKS_PER_SECOND
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Read
from tmlrun.runner.game import Session
from tmlrun.runner.recorder import Recorder
from tmlrun.saves import journal

_MIN_ATTACH_SECONDS, _MAX_ATTACH_SECONDS = 2, 10


@dataclass(eq=False)
class BridgeSession(Session):
    """A `BridgeSession` runs one scenario in a game that is driven through a bridge."""

    scenario: Scenario
    recorder: Recorder
    cleanup: ExitStack = field(default_factory=ExitStack, init=False)

    @abstractmethod
    def wait_for_frame(self, deadline: float) -> object:
        """Sends a request that the bridge answers only once the game has run a frame."""

    def attach_deadline(self) -> float:
        """Returns the time by which a game that is already running must have answered."""
        # A recipe that gives its first step less time wants to hear of a dead bridge as soon.
        options = self.scenario.steps[0].literal_options
        seconds = min(_MAX_ATTACH_SECONDS, self.scenario.header.timeout.seconds)
        if options and options.timeout:
            seconds = min(seconds, options.timeout.seconds)
        return time.monotonic() + max(_MIN_ATTACH_SECONDS, seconds)

    def side_of(self, read: Read, side: str | None) -> str:
        return "game"

    def clock(self, side: str | None, deadline: float, until: int | None = None) -> int:
        """Waits for a frame, and returns the real time in ticks, as no bridge counts frames."""
        if until is not None:
            time.sleep(max(0, min(0.05, until / TICKS_PER_SECOND - time.monotonic())))
        self.wait_for_frame(deadline)
        return int(time.monotonic() * TICKS_PER_SECOND)


def port_folder(port: int) -> Path:
    """Returns the cache folder for what tmlrun remembers of the bridge on this port."""
    return cache_folder() / "bridges" / str(port)


def lock_port(port: int) -> AbstractContextManager[None]:
    """Reserves the bridge on this port, or raises a `SetupError` if another tmlrun drives it."""
    return journal.lock_directory(Path(f"the game at {HOST}:{port}"), port_folder(port))


class LoggedProcess(Child):
    """A `LoggedProcess` is a child process whose output is kept in the scenario's results."""

    def __init__(self, name: str, command: Sequence[str], folder: Path, recorder: Recorder) -> None:
        self._log = recorder.new_file_path("log", name, ".log")
        super().__init__(Program(command, folder, os.environ), (), self._log)
        recorder.attach_file("log", self._log)

    def last_output_lines(self) -> tuple[str, ...]:
        with self._log.open("rb") as file:
            file.seek(max(0, self._log.stat().st_size - 20_000))
            return tuple(file.read().decode(errors="replace").splitlines()[-20:])

    def setup_error(self, message: str, advice: str = "") -> SetupError:
        """Returns an error whose details are the last lines of this process's output."""
        return SetupError(message, advice, details=self.last_output_lines())


class SimulatorProcess(LoggedProcess):
    def __init__(self, game: str, arguments: Sequence[str], recorder: Recorder) -> None:
        command = [sys.executable, "-P", "-m", f"tmlrun.sim.{game}", *arguments]
        super().__init__("simulator", command, Path.cwd(), recorder)

    def wait_for_port(self, deadline: float) -> int:
        """Waits until the simulator prints the port that it listens on, and returns that."""
        # It picks a free port itself, so that no other program can take it in between.
        for _ in poll_deadlines(deadline):
            code, lines = self.exit_code, self.last_output_lines()
            if found := re.search(r"listening on port (\d+)\.", "\n".join(lines)):
                return int(found[1])
            if code is not None:
                raise self.setup_error(f"the simulator ended with {describe_exit(code)}")
        raise SetupError("the simulator didn't start in time", "raise `timeout`")
