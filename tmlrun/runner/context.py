"""What a step can see and do while it runs."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from tmlrun.problems import BugShown, Problem, RecipeError, Refused, StepFailed
from tmlrun.recipe.expressions.evaluate import Scope
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Read
from tmlrun.recipe.variables import Variables
from tmlrun.runner.game import AlwaysRefused, Session, UnexpectedState
from tmlrun.runner.recorder import Recorder

SessionT = TypeVar("SessionT", bound=Session)

_WATCH_SECONDS = 0.05


@dataclass(slots=True)
class Budget:
    deadline: float
    """It moves on by the time that is spent at a prompt."""
    name: str
    """Whose it is and how long, for the message when it runs out."""
    is_own: bool = True
    """False for the scenario's, or that of a step around this one."""

    def ran_out(self) -> StepFailed:
        return StepFailed(f"{self.name} ran out", "if it only needs longer, raise that `timeout`")


@dataclass(slots=True)
class Context(Generic[SessionT]):
    scenario: Scenario
    session: SessionT
    recorder: Recorder
    variables: Variables
    file: Path
    """The recipe or fragment that the step stands in."""
    side: str | None
    budget: Budget
    run_passes: Callable[[Sequence[Mapping[str, Any]], "Context[Any]"], None]
    summary: str = ""
    """A few words on what happened, for the step's line in reports."""
    expects_failure: bool = False
    failures: list[Problem] = field(default_factory=list)

    @property
    def deadline(self) -> float:
        return self.budget.deadline

    def reading(self, deadline: float | None = None) -> Scope:
        """A view of the game in which each read is asked for only once."""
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
                raise self.budget.ran_out()
            time.sleep(min(_WATCH_SECONDS, end - now, self.deadline - now))
            self.watch()

    def fail_later(self, error: StepFailed) -> None:
        """The step and the scenario fail, but the steps after it still run."""
        if self.expects_failure:
            raise error
        self.failures += error.problems

    def watch(self) -> None:
        self.recorder.checkpoint()
        if trouble := self.session.trouble():
            raise BugShown.of(trouble)
