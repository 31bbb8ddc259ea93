"""This module holds the `Recorder`, through which steps and games add to a scenario's results."""

import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from tmlrun import events
from tmlrun.events import Event, Listener
from tmlrun.interrupts import Interrupts
from tmlrun.runner.seeds import Seed
from tmlrun.scrubbing.scrubber import Scrubber

_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")


def file_stem(label: str) -> str:
    """Returns a file name for `label` that is valid on every system, with no dot, slash or `_`."""
    stem = re.sub(r"[\W_]+", "-", label.lower())[:60].strip("-") or "unnamed"
    return f"{stem}-0" if _WINDOWS_DEVICE.fullmatch(stem) else stem


@dataclass
class Recorder:
    """A `Recorder` emits one scenario's events, and keeps its clock, caveats and files."""

    listener: Listener
    folder: Path
    scrubber: Scrubber = field(default_factory=Scrubber)
    """A game tells it the secrets that no event holds, so that they go from the logs too."""
    interrupts: Interrupts = field(default_factory=Interrupts)
    seed: Seed = field(default_factory=Seed)
    is_seeded: bool = False
    """Set by a game that uses `seed`. Only then do reports show it."""
    start_used_seed: bool = False
    """Set by a game whose start would have gone otherwise with another seed."""
    step: int | None = None
    unsynchronised: bool = False
    """Set by a game when the current step may have read a state older than a change."""
    simulated: bool = False
    """True once the simulator or the stand-in has answered."""
    steps_started: int = 0
    caveats: list[str] = field(default_factory=list)
    untimed_seconds: float = 0
    """The time spent in set-up and at prompts, which counts against no timeout."""
    _copies: list[list[Event]] = field(default_factory=list)
    _started: float = field(default_factory=time.monotonic)
    _file_counts: Counter[Path] = field(default_factory=Counter)
    _is_for_set_up: bool = False
    _held: list[Event] | None = None

    def emit(self, event: Event) -> None:
        """Sends an event to the reports. No interrupt can leave them with half of it."""
        if self._is_for_set_up and isinstance(event, events.Exchange):
            return
        is_state = isinstance(event, events.Observed) and event.what == "state"
        if self._held is not None and (is_state or isinstance(event, events.Exchange)):
            self._held.append(event)
            return
        with self.interrupts.postponed():
            for copies in self._copies:
                copies.append(event)
            self.listener(event)

    @contextmanager
    def copying_events_to(self, copies: list[Event]) -> Iterator[None]:
        """Also appends to `copies` each event that is emitted inside the block."""
        self._copies.append(copies)
        try:
            yield
        finally:
            self._copies.pop()

    @contextmanager
    def holding_back_requests(self) -> Iterator[None]:
        """Emits the block's requests and states only at its end, unless they are dropped."""
        self._held = []
        try:
            yield
        finally:
            held, self._held = self._held, None
            for event in held:
                self.emit(event)

    def drop_held_requests(self) -> None:
        """Drops what has been held back so far, except each side's latest state."""
        if self._held:
            states = {each.side: each for each in self._held if isinstance(each, events.Observed)}
            self._held = list(states.values())

    def checkpoint(self) -> None:
        """Raises KeyboardInterrupt if another thread has cancelled. Call it while waiting."""
        self.interrupts.checkpoint()

    def for_set_up_game(self) -> "Recorder":
        """Returns a recorder for a game that only prepares the scenario: it drops the requests."""
        return replace(self, _is_for_set_up=True)

    def for_other_thread(self, listener: Listener, interrupts: Interrupts) -> "Recorder":
        """Returns a recorder for the same files, whose events go to `listener` alone."""
        return replace(self, listener=listener, interrupts=interrupts, _copies=[])

    @contextmanager
    def pausing_timeouts(self) -> Iterator[None]:
        """Keeps the time that the block takes from counting against any timeout."""
        started, before = time.monotonic(), self.untimed_seconds
        try:
            yield
        finally:
            self.untimed_seconds = before + time.monotonic() - started

    def count_earlier_time(self, seconds: float) -> None:
        """Adds work that was done for the scenario before it began to its duration and timeouts."""
        self._started -= seconds
        self.untimed_seconds -= seconds

    def elapsed_ms(self) -> float:
        """Returns the milliseconds since the scenario started."""
        return milliseconds_since(self._started)

    def exchange(self, details: Mapping[str, Any]) -> None:
        """Records one request to the game, with its reply."""
        self.emit(events.Exchange(self.step, self.elapsed_ms(), details))

    def game_answered(
        self,
        facts: Mapping[str, Any],
        *,
        simulated: bool,
        stand_in: bool = False,
        bot: bool = False,
    ) -> None:
        """Records that a game has started or been attached to, and what it has loaded."""
        self.simulated |= simulated or stand_in
        if self.seed.is_given and not self.is_seeded:
            self.caveat(f"this game can't be seeded, so the seed {self.seed.number} has no effect")
        self.emit(events.GameAnswered(simulated or stand_in, facts, stand_in, bot))

    def observed(self, what: Literal["state", "events"], side: str, value: Any) -> None:
        """Records a state or events that the game reported, for reports to show by the step."""
        self.emit(events.Observed(self.step, self.elapsed_ms(), what, side, value))

    def note(self, text: str) -> None:
        """Adds a line of text to the current step's report."""
        self.emit(events.Note(self.step, text))

    def caveat(self, text: str) -> None:
        """Records something that weakens the scenario's result, for every summary to show."""
        if text not in self.caveats:
            self.caveats.append(text)

    def progress(self, text: str) -> None:
        """Shows what a long wait is waiting for."""
        self.emit(events.Progress(text))

    def new_file_path(self, role: Literal["capture", "log"], name: str, suffix: str) -> Path:
        """Returns an unused path in the results for a file called `name`, whatever that holds."""
        stem = file_stem(f"set-up {name}" if self._is_for_set_up else name)
        folder = self.folder / f"{role}s"
        folder.mkdir(exist_ok=True)
        self._file_counts[folder / stem] += 1
        if (count := self._file_counts[folder / stem]) > 1:
            # A stem has no underscore, so a numbered name can't be another label's.
            stem += f"_{count}"
        return folder / (stem + suffix)

    def attach_file(self, role: Literal["capture", "log"], path: Path) -> str:
        """Lists a file in the scenario's reports, and returns its path from their folder."""
        relative = path.relative_to(self.folder).as_posix()
        self.emit(events.FileKept(self.step, role, relative))
        return relative


def milliseconds_since(started: float) -> float:
    """Returns the time since a `time.monotonic()` value, rounded as events hold it."""
    return round((time.monotonic() - started) * 1000, 1)
