"""Checks: true now, true in time, and true throughout."""

import math
import time
from dataclasses import replace

from pydantic import Field

from tmlrun.problems import BugShown, Problem, StepFailed, TmlrunError
from tmlrun.recipe.conditions import Conditions
from tmlrun.recipe.durations import TICKS_PER_SECOND, Duration
from tmlrun.recipe.step import DEFAULT_TIMEOUT, Need, Step
from tmlrun.runner.context import Context
from tmlrun.runner.executor import Skipped
from tmlrun.runner.game import Session
from tmlrun.runner.steps.waiting import TickCounter

_BETWEEN_READINGS_SECONDS = 0.01
# A reading that has begun may finish, so that a slow answer isn't mistaken for a hung game.
_LAST_READING_SECONDS = 1.5


class _AboutACondition(Step):
    short = ("condition",)
    only_short = True
    takes_conditions = True
    options = frozenset({"side"})

    condition: Conditions = Field(description="What must be true.")


class Assert(_AboutACondition):
    """Check that a condition is true now.

    It also takes a list of conditions, of which every false one is reported, or expected fields:
    `assert: {diag: {day: true, world_width: 4200}}`.
    """

    key = "assert"
    example = "assert: diag.day and not diag.raining"
    is_check = True

    def run(self, context: Context[Session]) -> None:
        if failures := self.condition.failed_checks(context.reading()):
            raise BugShown.of(failures)


class WaitUntil(_AboutACondition):
    """Check that a condition becomes true within the step's `timeout`, by default 30s."""

    key = "wait_until"
    example = "wait_until: count(npc='BlueSlime') >= 20\ntimeout: 10s"
    is_check = True

    def run(self, context: Context[Session]) -> None:
        readings = 0
        failures: list[Problem] = []
        while (now := time.monotonic()) < context.deadline:
            deadline = max(context.deadline, now + _LAST_READING_SECONDS)
            failures = self.condition.failed_checks(context.reading(deadline))
            readings += 1
            context.summary = _readings(readings)
            if not failures:
                return
            if end := context.session.dead_end():
                raise StepFailed.of([replace(end, details=(*end.details, *failures[0].details))])
            time.sleep(_BETWEEN_READINGS_SECONDS)
            context.watch()
        ran_out = context.budget.ran_out()
        when = f"when {context.budget.name} ran out, after {context.summary}"
        # Cut short by another's timeout, it hasn't shown that the condition never comes true.
        kind = BugShown if context.budget.is_own else type(ran_out)
        raise _with_ending(kind, failures, when) if failures else ran_out


class Holds(_AboutACondition):
    """Check that a condition is true at every reading for a while.

    It is read at the start, at the end and as often as the game answers in between; the report
    says how often. The world must tick meanwhile: in a game that runs below half speed, it lasts
    longer.
    """

    key = "holds"
    example = "holds: count(npc='Guide') == 1\nfor: 2s"
    beside = ("for",)
    is_check = True
    always_needs = frozenset({Need.GAME})

    duration: Duration = Field(alias="for", description="How long it must stay true.")

    def default_timeout(self) -> float:
        return self.duration.seconds * 2 + DEFAULT_TIMEOUT

    def run(self, context: Context[Session]) -> None:
        seconds = 0 if self.duration.ticks else self.duration.seconds
        ticks = self.duration.ticks or math.ceil(seconds * TICKS_PER_SECOND / 2)
        self._read(context, 1, "at the first reading")
        counter, started = TickCounter(context), time.monotonic()
        readings, ended = 1, False
        while not ended:
            context.sleep(_BETWEEN_READINGS_SECONDS)
            ticked, elapsed = counter.count(), time.monotonic() - started
            ended = ticked >= ticks and elapsed >= seconds
            readings += 1
            self._read(context, readings, f"at reading {readings}, after {elapsed:.2f}s")

    def _read(self, context: Context[Session], number: int, when: str) -> None:
        context.summary = _readings(number)
        if failures := self.condition.failed_checks(context.reading()):
            raise _with_ending(BugShown, failures, when)


class Assume(_AboutACondition):
    """Skip the scenario unless a condition is true."""

    key = "assume"
    example = "assume: diag.world_width >= 4200"
    is_guard = True

    def run(self, context: Context[Session]) -> None:
        if failures := self.condition.failures(context.reading()):
            raise Skipped(f"the assumption {failures[0].message}")


def _readings(count: int) -> str:
    return f"{count} reading{'s' * (count != 1)}"


def _with_ending(kind: type[TmlrunError], failures: list[Problem], ending: str) -> TmlrunError:
    return kind.of(replace(each, message=f"{each.message} {ending}") for each in failures)
