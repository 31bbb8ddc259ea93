"""This module defines what a step can see and do while it runs."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from tmlrun.problems import BugShown, Problem, RecipeError, Refused, StepFailed
from tmlrun.recipe.expressions.evaluate import Scope
from tmlrun.recipe.scenario import Scenario, Variables
from tmlrun.recipe.step import Read
from tmlrun.runner.game import AlwaysRefused, Session, UnexpectedState
from tmlrun.runner.recorder import Recorder

SessionT = TypeVar("SessionT", bound=Session)

_WATCH_SECONDS = 0.05


class Budget:
    """A `Budget` is a running timeout. Time in set-up or at a prompt doesn't count against it."""

    def __init__(
        self, recorder: Recorder, deadline: float, name: str, *, is_own: bool = True
    ) -> None:
        self.name = name
        """Whose timeout it is and how long, for the message when it runs out."""
        self.is_own = is_own
        """False for the scenario's timeout, or that of a step around this one."""
        self._recorder = recorder
        self._timed_deadline = deadline - recorder.untimed_seconds

    @property
    def deadline(self) -> float:
        """Returns the `time.monotonic()` value at which the timeout runs out."""
        return self._timed_deadline + self._recorder.untimed_seconds

    def timeout_error(self) -> StepFailed:
        return StepFailed(f"{self.name} ran out", "if it only needs longer, raise that `timeout`")


@dataclass(slots=True)
class Context(Generic[SessionT]):
    """A `Context` is what one step is given to run with: the game, the vars and its timeout."""

    scenario: Scenario
    session: SessionT
    recorder: Recorder
    variables: Variables
    file: Path
    """The recipe or fragment that the step stands in."""
    budget: Budget
    run_passes: Callable[[Sequence[Mapping[str, Any]], "Context[Any]"], None] = lambda *_: None
    """Runs the steps inside a loop or include, once for each mapping of local vars."""
    side: str | None = None
    summary: str = ""
    """A few words on what happened, for the step's line in reports."""
    expects_failure: bool = False
    failures: list[Problem] = field(default_factory=list)

    @property
    def deadline(self) -> float:
        """Returns the `time.monotonic()` value by which the step must end."""
        return self.budget.deadline

    def new_scope(self, deadline: float | None = None) -> Scope:
        """Returns a scope for evaluating expressions, which asks the game for each read once."""
        answers: dict[tuple[str, Read], Any] = {}

        def fetch(read: Read, side: str | None) -> Any:
            side = side or self.side
            key = (self.session.side_of(read, side), read)
            if key not in answers:
                try:
                    answers[key] = read.fetch(self.session, side, deadline or self.deadline)
                except Refused as refusal:
                    kind = RecipeError if isinstance(refusal, AlwaysRefused) else UnexpectedState
                    raise kind(f"`{read.key}` can't be read: {refusal.reason}") from None
            return answers[key]

        return Scope(self.scenario.language, self.variables, fetch)

    def sleep(self, seconds: float) -> None:
        """Waits, but fails at once if the game dies or logs an error."""
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            if now >= self.deadline:
                raise self.budget.timeout_error()
            time.sleep(min(_WATCH_SECONDS, end - now, self.deadline - now))
            self.raise_if_trouble()

    def fail_later(self, error: StepFailed) -> None:
        """Fails the step and the scenario, but lets the later steps run."""
        if self.expects_failure:
            raise error
        self.failures += error.problems

    def raise_if_trouble(self) -> None:
        """Raises if the step was cancelled, or if the game has crashed or logged an error."""
        self.recorder.checkpoint()
        if trouble := self.session.trouble():
            raise BugShown.of(trouble)
