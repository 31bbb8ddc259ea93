"""What a scenario needs of any bridge: having it to itself, polling it, and a clock."""

import time
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from tmlrun.games.bridges.client import HOST
from tmlrun.games.cache import cache_folder
from tmlrun.problems import Problem
from tmlrun.recipe.durations import TICKS_PER_SECOND
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Read, Use
from tmlrun.runner.game import Session
from tmlrun.runner.recorder import Recorder
from tmlrun.saves import journal

_LEAST_ATTACH_SECONDS, _ATTACH_SECONDS = 2, 10
_BETWEEN_POLLS_SECONDS = 0.005
# A poll that has begun may finish, so that running out of time isn't taken for a frozen game.
_LAST_POLL_SECONDS = 1


def polls(deadline: float) -> Iterator[float]:
    """At least one, and more until the deadline. Each is the deadline for one look at the game."""
    yield deadline
    while (now := time.monotonic()) + _BETWEEN_POLLS_SECONDS < deadline:
        time.sleep(_BETWEEN_POLLS_SECONDS)
        yield max(deadline, now + _LAST_POLL_SECONDS)


def folder_of_port(port: int) -> Path:
    return cache_folder() / "bridges" / str(port)


def alone_on(port: int) -> AbstractContextManager[None]:
    """Raises a SetupError that names the other tmlrun, if one drives that bridge."""
    return journal.held(Path(f"the game at {HOST}:{port}"), folder_of_port(port))


def review_common(scenario: Scenario, uses: Sequence[Use]) -> Iterator[Problem]:
    if scenario.header.mods is not None:
        message = "this game's bridge can neither choose mods nor tell which are loaded"
        yield Problem(message, "leave `mods` out", scenario.key_spans.get("mods"))
    for use in uses:
        if use.side is not None:
            yield Problem("this game has only one side", "leave `side` out", use.span)


class BridgeSession(Session):
    def __init__(self, scenario: Scenario, recorder: Recorder) -> None:
        self.scenario = scenario
        self.recorder = recorder
        self.clean_up = ExitStack()

    @abstractmethod
    def await_frame(self, deadline: float) -> None:
        """Ask something that the bridge can answer only on a frame of the game."""

    def deadline_to_attach(self) -> float:
        """A recipe that gives its first step less time wants to hear of a dead bridge as soon."""
        options = self.scenario.steps[0].literal_options
        seconds = min(_ATTACH_SECONDS, self.scenario.header.timeout.seconds)
        if options and options.timeout:
            seconds = min(seconds, options.timeout.seconds)
        return time.monotonic() + max(_LEAST_ATTACH_SECONDS, seconds)

    def side_of(self, read: Read, side: str | None) -> str:
        return "game"

    def clock(self, side: str | None, deadline: float, until: int | None = None) -> int:
        """No bridge counts frames, so ticks are timed, for as long as frames keep coming."""
        if until is not None:
            time.sleep(max(0, min(0.05, until / TICKS_PER_SECOND - time.monotonic())))
        self.await_frame(deadline)
        return int(time.monotonic() * TICKS_PER_SECOND)
