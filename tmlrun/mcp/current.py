"""The one game that is open, and whose turn it is to work with it."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tmlrun.api.live import LiveGame
from tmlrun.events import Event
from tmlrun.games.tmodloader.host.made_once import forget_failures
from tmlrun.games.tmodloader.session.base import TmlSession
from tmlrun.games.tmodloader.targets.launched import LaunchedSession
from tmlrun.mcp.calls import Call, this_call
from tmlrun.problems import Problem, TmlrunError, UsageError
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.nodes import Node
from tmlrun.runner.driver import Outcome
from tmlrun.runner.game import GameOptions

T = TypeVar("T")

# Clients send several quick calls at once, and those simply take turns.
_TURN_SECONDS = 3
_POLL_SECONDS = 0.05


@dataclass
class Opening:
    """All that it takes to start a game the same way again."""

    game: str
    options: GameOptions
    keys: Mapping[str, Any] = field(default_factory=dict)
    world: str | None = None
    """As `launch` was given it."""
    starts: list[Node] = field(default_factory=list)
    """The latest `launch` step, and the steps that have brought players in or out since."""


class CurrentGame:
    def __init__(self, scratch: Path | None) -> None:
        """In read-only mode there is a `scratch`, and nothing is written anywhere else."""
        self.live: LiveGame | None = None
        self.opening: Opening | None = None
        """That of the latest game, even if it has been closed."""
        self.latest: LiveGame | None = None
        """The latest that answered. Its recording outlives it."""
        self.holder: Call | None = None
        self._scratch = scratch
        self._turn = threading.Lock()
        self._interrupting = threading.Lock()
        self._interrupted: Call | None = None

    @property
    def is_read_only(self) -> bool:
        return self._scratch is not None

    @property
    def session(self) -> TmlSession | None:
        """None unless the open game is tModLoader."""
        session = live.session if (live := self.live) else None
        return session if isinstance(session, TmlSession) else None

    def pids(self) -> list[int]:
        return session.pids() if isinstance(session := self.session, LaunchedSession) else []

    def is_running(self) -> bool:
        if not ((live := self.live) and live.status().facts is not None):
            return False
        if not (session := self.session):
            return True
        if isinstance(session, LaunchedSession):
            return bool(session.sides.all and session.pids())
        return not any(each.crash for each in session.watched)

    @contextmanager
    def turn(self, patience: float = _TURN_SECONDS, *, cancels: bool = False) -> Iterator[None]:
        call, deadline = this_call.get(), time.monotonic() + patience
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            call.pause()
            if (holder := self.holder) and cancels and holder.tool != call.tool:
                self.cancel(holder)
            if holder and time.monotonic() > deadline:
                raise UsageError(
                    f"`{holder.tool}` is still at work{holder.progress and f': {holder.progress}'}",
                    "call again once it has ended (`status` shows it), or cancel it; "
                    "`stop` cancels it and stops the game",
                )
        self.holder = call
        try:
            call.pause()
            yield
        finally:
            self.holder = None
            self._turn.release()

    def cancel(self, call: Call) -> None:
        call.cancelled.set()
        self._interrupt()

    def shut_down(self) -> list[Problem]:
        """Takes the turn for good, so that nothing starts afterwards."""
        while not self._turn.acquire(timeout=_POLL_SECONDS):
            if holder := self.holder:
                self.cancel(holder)
        return self.close()

    def open(self, opening: Opening) -> LiveGame:
        """This and the methods below are for the holder of the turn."""
        if self.is_running():
            raise UsageError("a game is already running", "use it, or call `stop` first")
        if problems := self.close():
            first = Problem("the earlier game ended badly", "it is closed now: call again")
            raise UsageError.of([first, *problems])
        forget_failures()
        self.live = LiveGame(
            opening.game,
            opening.options,
            self._scratch and self._scratch / "attached",
            keys=opening.keys,
            views=lambda results: {"the client": self._follow},
            is_last_run=not self.is_read_only,
        )
        self.opening = opening
        return self.live

    def close(self) -> list[Problem]:
        """Gives what went wrong at the very end."""
        if not (live := self.live):
            return []
        told = len(live.verdict.problems)
        try:
            unwritten = live.close().problems
        finally:
            self.live = None
        return [*live.verdict.problems[told:], *unwritten]

    def require(self) -> LiveGame:
        if not self.live:
            launch = "`launch`, `run_steps` with a `launch` step, or " * (not self.is_read_only)
            raise UsageError("no game is open", f"call {launch}`attach` first")
        return self.live

    def require_tmodloader(self) -> TmlSession:
        self.require()
        if self.opening and self.opening.game != DEFAULT_GAME:
            message = f"this tool is for tModLoader, and the open game is {self.opening.game}"
            raise UsageError(message, "use `run_steps` and `evaluate`")
        if not ((session := self.session) and session.sides.all):
            raise UsageError("the game is not running", "call `launch` or `restart` first")
        return session

    def run(self, text: str) -> Outcome:
        live = self.require()
        outcome = live.run(text)
        assert self.opening
        for ran in outcome.steps:
            key = ran.step.instruction.kind.key
            if ran.status == "passed" and key in ("launch", "join", "leave"):
                earlier = [] if key == "launch" else self.opening.starts
                self.opening.starts = [*earlier, ran.step.written]
        self.latest = live if live.status().facts is not None else self.latest
        return outcome

    def use(self, work: Callable[[], T]) -> T:
        """Asks the game in a way that can be cancelled, and isn't recorded."""
        live = self.require()
        value: T = insisted(live.use(this_call.get().tool, lambda session: work())).value
        self.latest = live
        return value

    def _follow(self, event: Event) -> None:
        if holder := self.holder:
            holder.follow(event)
        # The cancellation may have come just before the game set to work.
        self._interrupt()

    def _interrupt(self) -> None:
        """Only once for a call: a second time could cut the withdrawal of its request."""
        with self._interrupting:
            call, live = self.holder, self.live
            is_due = call and call.cancelled.is_set() and call is not self._interrupted
            if is_due and live and live.cancel():
                self._interrupted = call


def insisted(outcome: Outcome) -> Outcome:
    """Raises unless it succeeded. The caller wrote no step, so no line of one is shown."""
    if not outcome.ok:
        problems = outcome.problems
        raise TmlrunError.of(Problem(p.message, p.advice, None, p.details) for p in problems)
    return outcome
