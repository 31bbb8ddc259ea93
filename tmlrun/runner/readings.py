"""This module reads a condition again and again as time passes, in real time or in lock-step."""

import math
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Any

from jinja2 import nodes as j

from tmlrun.problems import Problem, StepFailed
from tmlrun.recipe.conditions import Condition
from tmlrun.recipe.expressions.evaluate import Scope, match_read
from tmlrun.recipe.fields import TICKS_PER_SECOND
from tmlrun.recipe.step import Read
from tmlrun.runner.game import Context, Stepper

_BETWEEN_READINGS_SECONDS = 0.01
_STALL_SECONDS = 3
LAST_READING_SECONDS = 1.5
"""A reading that has begun may finish, so that a slow answer isn't mistaken for a hung game."""
_RECORDED_READINGS = 100
"""In lock-step there may be millions, so of the later ones only the last is recorded."""
_LONGEST_UNREAD_TICKS = 3600
"""Another thread of the game can change a value between a reading and the watch on it."""


class TickCounter:
    """A `TickCounter` counts the game's ticks from its creation, and fails when they stop."""

    def __init__(self, context: Context[Any]) -> None:
        self._context = context
        self._first = self._last = int(context.session.clock(context.side, context.deadline))
        self._advanced_at = time.monotonic()

    def count(self, until: int | None = None) -> int:
        """Returns the ticks so far. With `until`, the game may first wait for that many."""
        context, asked_at = self._context, time.monotonic()
        if asked_at >= context.deadline:
            raise context.budget.timeout_error()
        target = None if until is None else self._first + until
        tick = context.session.clock(context.side, context.deadline + LAST_READING_SECONDS, target)
        if tick > self._last:
            self._last, self._advanced_at = tick, time.monotonic()
        elif asked_at - self._advanced_at > _STALL_SECONDS:
            raise _stall_error()
        return self._last - self._first


def _stall_error() -> StepFailed:
    return StepFailed(
        f"the game answers, but its world has not ticked for {_STALL_SECONDS}s",
        "it is paused, in a menu, or a server with nobody on it",
    )


class Readings:
    """`Readings` are those of one step's condition, in a game that runs by itself."""

    is_exact = False
    """Whether no tick goes by unchecked."""

    def __init__(self, context: Context[Any], condition: Condition | None) -> None:
        self.count = 0
        self._context = context
        self._condition = condition
        self._counter: TickCounter | None = None

    def take(self) -> list[Problem]:
        """Evaluates the condition, and returns a problem for each part that is false."""
        self.count += 1
        scope = self._context.new_scope(self._reading_deadline())
        return self._condition.failures(scope, is_check=True) if self._condition else []

    def ticks(self) -> int:
        """Returns the ticks since it was first called."""
        self._counter = self._counter or TickCounter(self._context)
        return self._counter.count()

    def wait(self, most_ticks: float = math.inf) -> None:
        """Lets time pass until the next reading is due, or the step's timeout has run out."""
        time.sleep(_BETWEEN_READINGS_SECONDS)
        self._context.raise_if_trouble()

    def describe(self) -> str:
        return "1 reading" if self.count == 1 else f"{self.count} readings"

    def _reading_deadline(self) -> float:
        return max(self._context.deadline, time.monotonic() + LAST_READING_SECONDS)


class _SteppedReadings(Readings):
    """These readings are of a world that stands still except in `wait`."""

    def __init__(
        self, context: Context[Any], condition: Condition | None, stepper: Stepper, stack: ExitStack
    ) -> None:
        super().__init__(context, condition)
        self.is_exact = stepper.speed is None
        self._stepper = stepper
        self._stack = stack
        self._fields = _fields_used(condition, context.new_scope())
        self._first_tick: int | None = None
        self._next_reading_at = time.monotonic()

    def take(self) -> list[Problem]:
        context, stepper = self._context, self._stepper
        self.count += 1
        if self.count == _RECORDED_READINGS:
            self._stack.enter_context(context.recorder.holding_back_requests())
        context.recorder.drop_held_requests()
        scope, before = context.new_scope(self._reading_deadline()), stepper.tick

        def fetch(read: Read, side: str | None) -> Any:
            with stepper.reading(read, self._fields.get(type(read))):
                return scope.fetch(read, side)

        watched = replace(scope, fetch=fetch)
        with stepper.watching():
            failures = self._condition.failures(watched, is_check=True) if self._condition else []
        if self._first_tick is None:
            self._first_tick = stepper.tick
        elif stepper.tick != before:
            context.recorder.caveat("a read took several ticks, in which its check was not made")
        return failures

    def ticks(self) -> int:
        """Returns the ticks since the first reading."""
        return 0 if self._first_tick is None else self._stepper.tick - self._first_tick

    def wait(self, most_ticks: float = math.inf) -> None:
        context, stepper = self._context, self._stepper
        started = stepper.tick
        until = started + int(min(most_ticks, stepper.speed or _LONGEST_UNREAD_TICKS))
        advanced_at, has_changed = time.monotonic(), False
        while stepper.tick < until and not has_changed and time.monotonic() < context.deadline:
            before = stepper.tick
            has_changed = stepper.advance(until, self._reading_deadline())
            context.raise_if_trouble()
            if stepper.tick > before:
                advanced_at = time.monotonic()
            elif time.monotonic() - advanced_at > _STALL_SECONDS:
                raise _stall_error()
        if stepper.speed:
            seconds = (stepper.tick - started) / stepper.speed / TICKS_PER_SECOND
            self._next_reading_at = max(self._next_reading_at + seconds, time.monotonic())
            time.sleep(max(0, self._next_reading_at - time.monotonic()))

    def describe(self) -> str:
        if not self.is_exact:
            return super().describe()
        return "1 tick" if (ticks := self.ticks()) == 1 else f"{ticks} ticks"


@contextmanager
def readings_of(condition: Condition | None, context: Context[Any]) -> Iterator[Readings]:
    """Yields a condition's readings. If the game can be stepped, they advance it themselves."""
    with ExitStack() as stack:
        if stepper := stack.enter_context(context.session.stepping(context.deadline)):
            yield _SteppedReadings(context, condition, stepper, stack)
        else:
            yield Readings(context, condition)


def _fields_used(condition: Condition | None, scope: Scope) -> dict[type[Read], set[str]]:
    """Returns the fields that a condition takes from each kind of read, or from its rows.

    A kind is left out if the condition uses it in any other way, since then all of it may count.
    """
    fields: dict[type[Read], set[str]] = {}
    whole: set[type[Read]] = set()

    def visit(node: j.Node, taken: set[str] | None) -> None:
        if call := match_read(node, scope.language, scope.variables):
            if taken is None:
                whole.add(call.kind)
            else:
                fields.setdefault(call.kind, set()).update(taken)
            for argument in call.argument_nodes():
                visit(argument, None)
            return
        match node:
            case j.Getattr():
                visit(node.node, {node.attr})
            case j.Filter(name="length", node=j.Node() as rows, args=[], kwargs=[]):
                visit(rows, set())
            case (
                j.Getitem(arg=j.Const(value=int()), node=rows)
                | j.Filter(name="first" | "last", node=j.Node() as rows, args=[], kwargs=[])
            ):
                visit(rows, taken)
            case _:
                for child in node.iter_child_nodes():
                    visit(child, None)

    for expression in condition.expressions() if condition else ():
        visit(expression.tree, None)
    return {kind: names for kind, names in fields.items() if kind not in whole}
