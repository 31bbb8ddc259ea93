"""How steps and games add to a scenario's record."""

import copy
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from tmlrun.events import Exchange, FileKept, GameAnswered, Listener, Note, Observed, Progress
from tmlrun.runner.file_names import FileNames
from tmlrun.scrubbing.scrubber import Scrubber


class Recorder:
    def __init__(self, emit: Listener, folder: Path, scrubber: Scrubber | None = None) -> None:
        self.emit = emit
        self.folder = folder
        self.scrubber = scrubber or Scrubber()
        """A game tells it the secrets that no event holds, so that they go from the logs too."""
        self.step: int | None = None
        self.unsynchronised = False
        """Set by a game when the current step may have read a state older than a change."""
        self.simulated = False
        """True once the simulator or the stand-in has answered."""
        self.steps_started = 0
        self.caveats: list[str] = []
        self.checkpoint: Callable[[], None] = lambda: None
        """Raises KeyboardInterrupt if another thread has cancelled. Call it while waiting."""
        self.extend_timeouts: Callable[[float], None] = lambda seconds: None
        self._started = time.monotonic()
        self._names = FileNames()
        self._prefix = ""

    def aside(self) -> "Recorder":
        """For a game that only prepares the scenario: its logs are kept, its requests are not."""
        aside = copy.copy(self)
        aside.emit = lambda event: None if isinstance(event, Exchange) else self.emit(event)
        aside._prefix = "set-up "
        return aside

    @contextmanager
    def set_up(self) -> Iterator[None]:
        """The time that a step spends inside this counts against no timeout."""
        started = time.monotonic()
        try:
            yield
        finally:
            self.extend_timeouts(time.monotonic() - started)

    def elapsed_ms(self) -> float:
        return round((time.monotonic() - self._started) * 1000, 1)

    def exchange(self, details: Mapping[str, Any]) -> None:
        self.emit(Exchange(self.step, self.elapsed_ms(), details))

    def game_answered(
        self, facts: Mapping[str, Any], *, simulated: bool, stand_in: bool = False
    ) -> None:
        self.simulated |= simulated or stand_in
        self.emit(GameAnswered(simulated or stand_in, facts, stand_in))

    def observed(self, what: Literal["state", "events"], side: str, value: Any) -> None:
        self.emit(Observed(self.step, self.elapsed_ms(), what, side, value))

    def note(self, text: str) -> None:
        self.emit(Note(self.step, text))

    def caveat(self, text: str) -> None:
        """Records something that weakens the scenario's result, for every summary to show."""
        if text not in self.caveats:
            self.caveats.append(text)

    def progress(self, text: str) -> None:
        self.emit(Progress(text))

    def new_file(self, role: Literal["capture", "log"], name: str, suffix: str) -> Path:
        """An unused path for a file called `name`, whatever characters that holds."""
        folder = self.folder / f"{role}s"
        folder.mkdir(exist_ok=True)
        return folder / (self._names.claim(self._prefix + name, within=role) + suffix)

    def keep(self, role: Literal["capture", "log"], path: Path) -> str:
        relative = path.relative_to(self.folder).as_posix()
        self.emit(FileKept(self.step, role, relative))
        return relative
