"""This module pauses a recipe at a prompt, for `--pause-on-failure` and `--step`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.typed import is_steps
from tmlrun.recipe.variables import Variables
from tmlrun.runner.driver import Driver, InputResult
from tmlrun.runner.executor import Executor
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.verdict import Verdict

Answer = Literal["next", "continue", "quit"]


@dataclass(frozen=True)
class Pause:
    """A `Pause` is what a prompt is given when a recipe has paused."""

    driver: Driver
    folder: Path
    enter: Callable[[str], InputResult]
    """Runs steps or evaluates an expression."""
    before: Instruction | None
    """The step that comes next, or None after a failure."""
    problems: list[Problem]


@dataclass(frozen=True)
class Pausing:
    """This says which prompt to open, and whether before each step or only after a failure."""

    prompt: Callable[[Pause], Answer]
    each_step: bool


class Debugger:
    """A `Debugger` opens one scenario's prompts. What is typed can only worsen the verdict."""

    def __init__(
        self, pausing: Pausing, driver: Driver, recorder: Recorder, verdict: Verdict
    ) -> None:
        self._prompt = pausing.prompt
        self._is_stepping = pausing.each_step
        self._driver = driver
        self._recorder = recorder
        self._interrupts = recorder.interrupts
        self._verdict = verdict
        self._paused_for_failure = self._typed_a_change = False

    def pause_before_step(self, instruction: Instruction, variables: Variables) -> None:
        """Opens the prompt before a step, while the user is stepping."""
        if self._is_stepping and not self._interrupts.count:
            self._open_prompt(instruction, variables, [])

    def pause_if_failed(self, executor: Executor) -> None:
        """Opens the prompt if the scenario has failed, but only once."""
        if self._paused_for_failure or self._typed_a_change or self._interrupts.count:
            return
        if self._verdict.status in ("failed", "error") or executor.failures:
            self._paused_for_failure, self._is_stepping = True, False
            variables = Variables(executor.variables_at_failure or dict(executor.variables))
            with self._verdict.catching_errors(), self._interrupts.allowed():
                self._open_prompt(None, variables, [*executor.failures, *self._verdict.problems])

    def _open_prompt(
        self, before: Instruction | None, variables: Variables, problems: list[Problem]
    ) -> None:
        """Waits until the user leaves the prompt. Raises KeyboardInterrupt if they quit."""
        self._driver.variables = variables
        pause = Pause(self._driver, self._recorder.folder, self._run_input, before, problems)
        with self._recorder.set_up(), self._interrupts.forgotten_afterwards():
            answer = self._prompt(pause)
        if answer == "quit" or self._interrupts.must_end:
            self._interrupts.add()
            self._interrupts.checkpoint()
        elif answer == "continue":
            self._is_stepping = False

    def _run_input(self, text: str) -> InputResult:
        """Runs typed text. Before any failure, a failure or a change in it fails the scenario."""
        driver = self._driver
        with self._interrupts.afresh():
            result = driver.run(text) if is_steps(text, driver.scenario) else driver.evaluate(text)
        if self._paused_for_failure:
            return result
        # It may have been told of a logged error, which the recipe's next step would then miss.
        if result.status in ("failed", "xfailed") or (result.steps and not result.ok):
            self._verdict.add("failed", ExitCode.FAILED, result.problems)
        typed = all_of([each.step.instruction for each in result.steps])
        change = next((each for each in typed if not each.kind.takes_conditions), None)
        if change and not self._typed_a_change:
            self._typed_a_change = True
            message = "this was typed at the prompt, so the run shows nothing about the recipe"
            advice = "for a verdict, type only expressions and checks"
            self._verdict.add("error", ExitCode.FAILED, [Problem(message, advice, change.span)])
        return result
