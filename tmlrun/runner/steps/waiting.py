"""Letting time pass, in seconds or in the game's ticks."""

import time

from pydantic import Field

from tmlrun.problems import StepFailed
from tmlrun.recipe.durations import DurationOrZero
from tmlrun.recipe.step import DEFAULT_TIMEOUT, Need, Step
from tmlrun.runner.context import Context
from tmlrun.runner.game import Session

_STALL_SECONDS = 3


class TickCounter:
    """Counts the game's ticks from now on, and fails when they stop coming."""

    def __init__(self, context: Context[Session]) -> None:
        self._context = context
        self._first = self._last = context.session.clock(context.side, context.deadline)
        self._advanced_at = time.monotonic()

    def count(self, until: int | None = None) -> int:
        context, asked_at = self._context, time.monotonic()
        if asked_at >= context.deadline:
            raise context.budget.ran_out()
        target = None if until is None else self._first + until
        tick = context.session.clock(context.side, context.deadline, target)
        if tick > self._last:
            self._last, self._advanced_at = tick, time.monotonic()
        elif asked_at - self._advanced_at > _STALL_SECONDS:
            raise StepFailed(
                f"the game answers, but its world has not ticked for {_STALL_SECONDS}s",
                "it is paused, in a menu, or a server with nobody on it",
            )
        return self._last - self._first


class Wait(Step):
    """Let time pass. Ticks are counted in the game; a base responder's are timed at 60 a second.

    Prefer `wait_until`, which ends as soon as it can and says what it was waiting for.
    """

    key = "wait"
    short = ("duration",)
    only_short = True
    example = "wait: 120 ticks"
    options = frozenset({"side"})

    duration: DurationOrZero = Field(description="How long.")

    def needs(self) -> set[Need]:
        return {Need.GAME} if self.duration.ticks else set()

    def default_timeout(self) -> float:
        return self.duration.seconds * 2 + DEFAULT_TIMEOUT

    def run(self, context: Context[Session]) -> None:
        if not (ticks := self.duration.ticks):
            context.sleep(self.duration.seconds)
            return
        counter = TickCounter(context)
        while counter.count(until=ticks) < ticks:
            context.watch()
