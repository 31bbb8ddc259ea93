"""A recipe that stops for a person: after a failure, or before each step."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.typed import is_steps
from tmlrun.recipe.variables import Variables
from tmlrun.runner.cancelling import checkpoint
from tmlrun.runner.driver import Driver, Outcome
from tmlrun.runner.executor import Executor
from tmlrun.runner.game import Target
from tmlrun.runner.interrupts import Interrupts
from tmlrun.runner.verdict import Verdict

Answer = Literal["next", "continue", "quit"]


@dataclass(frozen=True)
class Pause:
    driver: Driver
    folder: Path
    enter: Callable[[str], Outcome]
    """Runs steps or evaluates an expression."""
    before: Instruction | None
    """The step that comes next, or None after a failure."""
    problems: list[Problem]


@dataclass(frozen=True)
class Pausing:
    prompt: Callable[[Pause], Answer]
    each_step: bool


class Pauses:
    """One scenario's. What is typed can make its verdict worse, and never better."""

    def __init__(
        self,
        pausing: Pausing,
        executor: Executor,
        target: Target,
        verdict: Verdict,
        interrupts: Interrupts,
    ) -> None:
        self._prompt = pausing.prompt
        self._executor = executor
        self._verdict = verdict
        self._interrupts = interrupts
        scenario, session = executor.scenario, executor.session
        # Which of the recipe's steps have run by now, only the game can tell.
        earlier = [replace(use, certain=False) for use in Preview(scenario).uses]
        self._driver = Driver(scenario, target, executor.recorder, lambda _: session, earlier)
        self._has_paused = self._meddled = False
        executor.before_step = self._before if pausing.each_step else None

    def after_failure(self) -> None:
        executor, verdict = self._executor, self._verdict
        has_failed = verdict.status in ("failed", "error") or executor.failures
        if has_failed and not (self._has_paused or self._interrupts.count or self._meddled):
            self._has_paused, executor.before_step = True, None
            values = executor.variables_at_failure or dict(executor.variables)
            with verdict.judging(), self._interrupts.allowed():
                self._ask(None, Variables(values), [*executor.failures, *verdict.problems])

    def _before(self, instruction: Instruction) -> None:
        if not self._interrupts.count:
            self._ask(instruction, self._executor.variables, [])

    def _ask(
        self, before: Instruction | None, variables: Variables, problems: list[Problem]
    ) -> None:
        self._driver.variables = variables
        folder = self._executor.recorder.folder
        answer = self._prompt(Pause(self._driver, folder, self._enter, before, problems))
        if answer == "continue":
            self._executor.before_step = None
        elif answer == "quit":
            self._interrupts.count += 1
            checkpoint(self._interrupts)

    def _enter(self, text: str) -> Outcome:
        driver = self._driver
        with driver.interrupts.afresh():
            outcome = (driver.run if is_steps(text, driver.scenario) else driver.evaluate)(text)
        if not self._has_paused:
            self._judge(outcome)
        return outcome

    def _judge(self, outcome: Outcome) -> None:
        # It may have been told of a logged error, which the recipe's next step would then miss.
        if outcome.status in ("failed", "xfailed") or (outcome.steps and not outcome.ok):
            self._verdict.add("failed", ExitCode.FAILED, outcome.problems)
        typed = all_of([ran.step.instruction for ran in outcome.steps])
        meddling = next((each for each in typed if not each.kind.takes_conditions), None)
        if meddling and not self._meddled:
            self._meddled = True
            message = "this was typed at the prompt, so the run shows nothing about the recipe"
            problem = Problem(message, "for a verdict, type only expressions and checks")
            self._verdict.add("error", ExitCode.FAILED, [replace(problem, span=meddling.span)])
