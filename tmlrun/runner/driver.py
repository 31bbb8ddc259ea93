"""This module runs steps and expressions as they are typed: at a live game, or a paused recipe."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from tmlrun.events import Event, StepFinished
from tmlrun.problems import ExitCode, Problem, Refused, UsageError
from tmlrun.recipe import loader
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Evaluation
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Instruction, Scenario, Variables, walk_instructions
from tmlrun.recipe.step import DEFAULT_TIMEOUT, PlannedCall, Step
from tmlrun.runner.executor import Executor
from tmlrun.runner.game import Budget, Context, Session, Target
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.steps import Assert
from tmlrun.runner.verdict import Verdict, faults_first
from tmlrun.scrubbing.scrubber import scrub_event

PromptAnswer = Literal["next", "continue", "quit"]
InputStatus = Literal["passed", "failed", "error", "skipped", "xfailed", "invalid", "cancelled"]


@dataclass
class TypedStepResult:
    """This is the result of one typed step. Those of the steps inside it are only in the events."""

    step: loader.TypedStep
    status: InputStatus
    summary: str
    result: Any
    duration_ms: float
    problems: list[Problem]
    was_refused: bool
    """The game said no, and so changed nothing."""


@dataclass
class InputResult:
    """This is the result of one typed text. If it is `invalid`, nothing was sent to the game."""

    status: InputStatus = "passed"
    exit_code: ExitCode = ExitCode.PASSED
    problems: list[Problem] = field(default_factory=list)
    steps: list[TypedStepResult] = field(default_factory=list)
    """The steps that started. The first that doesn't pass ends a list."""
    value: Any = None
    """An expression's value. A false one has `passed` too, since it only asks."""
    compared: tuple[str, ...] = ()
    """Every value that the expression compared, as `diag.day = true`."""
    events: list[Event] = field(default_factory=list)
    """The events that were emitted meanwhile, such as a `FileKept` for each capture."""
    caveats: tuple[str, ...] = ()
    """What has weakened the results in this game so far."""

    @property
    def ok(self) -> bool:
        return self.exit_code == ExitCode.PASSED

    @property
    def needs_client(self) -> bool:
        """Tells whether it was cut short because a bot came to code that needs a client."""
        return self.status == "skipped" and any(each.needs_client for each in self.problems)

    def __bool__(self) -> bool:
        return self.ok


@dataclass
class Driver:
    """A `Driver` checks and runs typed steps and expressions, and keeps their vars."""

    _scenario: Scenario
    target: Target
    recorder: Recorder
    session_for: Callable[[list[Instruction]], Session]
    """It is told which steps are about to run."""
    checks: int = 0
    _inputs: int = 0

    def __post_init__(self) -> None:
        self.variables = Variables(dict(self._scenario.variables))
        self.interrupts = self.recorder.interrupts
        self._earlier: list[PlannedCall] = []

    @property
    def scenario(self) -> Scenario:
        """Returns the scenario with no steps, and with the current values of the vars."""
        return replace(self._scenario, variables=dict(self.variables), steps=[], finally_steps=[])

    def run(self, text: str) -> InputResult:
        """Checks one step or a list of them, and runs them up to the first that doesn't pass."""
        try:
            steps, uses = loader.load_typed_steps(text, self._next_input_name(), self.scenario)
            self.review(uses)
        except UsageError as error:
            return InputResult("invalid", ExitCode.INVALID, error.problems)

        def run_steps(result: InputResult) -> None:
            session = self.session_for([step.instruction for step in steps])
            for step in steps:
                self._run_step(step, session, result)

        result = self.capture(run_steps)
        if result.ok and (failed := [step for step in result.steps if step.status == "failed"]):
            result.status, result.exit_code = "failed", ExitCode.FAILED
            result.problems = self._without_secrets([p for step in failed for p in step.problems])
        return result

    def evaluate(self, text: str) -> InputResult:
        """Checks an expression and evaluates it in the game. The result has its `value`."""
        try:
            expression, uses = loader.load_typed_expression(
                text, self._next_input_name(), self.scenario
            )
            self.review(uses)
        except UsageError as error:
            return InputResult("invalid", ExitCode.INVALID, error.problems)

        def evaluate_in_game(result: InputResult) -> Any:
            scenario, session, recorder = self._scenario, self.session_for([]), self.recorder
            deadline = time.monotonic() + DEFAULT_TIMEOUT
            # A paused recipe's game must stay as its next step would find it.
            if scenario.is_live:
                session.begin_step(Assert, deadline)
            budget = Budget(recorder, deadline, f"the timeout of {DEFAULT_TIMEOUT:g}s")
            context = Context(scenario, session, recorder, self.variables, scenario.file, budget)
            evaluation = Evaluation(expression, context.new_scope())
            value, result.compared = evaluation.value(), evaluation.format_operands()
            return value

        result = self.capture(evaluate_in_game)
        result.problems = [replace(p, span=p.span or expression.span) for p in result.problems]
        return result

    def preview(self, texts: Iterable[str]) -> list[PlannedCall]:
        """Returns the steps and reads that the texts would use. Raises UsageError for a mistake."""
        scenario, uses = self.scenario, []
        for number, text in enumerate(texts, self._inputs + 1):
            if not loader.looks_like_steps(text, scenario):
                uses += loader.load_typed_expression(text, f"<input {number}>", scenario)[1]
                continue
            steps, used = loader.load_typed_steps(text, f"<input {number}>", scenario)
            values = dict(scenario.variables)
            for instruction in walk_instructions([step.instruction for step in steps]):
                values |= dict.fromkeys(instruction.assigns, UNKNOWN)
            scenario, uses = replace(scenario, variables=values), uses + used
        return uses

    def review(self, uses: list[PlannedCall]) -> None:
        """Raises UsageError if the game can't do these steps and reads after the earlier ones."""
        if not uses:
            return
        scenario, whole = self.scenario, [*self._earlier, *uses]
        found = [*scenario.language.review(whole), *self.target.review(scenario, whole)]
        settled = {use.span for use in self._earlier} - {use.span for use in uses}
        # Two reviews may object to one step for one reason.
        problems = {each.span: each for each in reversed(found) if each.span not in settled}
        if problems:
            raise UsageError.of(reversed(problems.values()))

    def remember(self, uses: Iterable[PlannedCall], *, have_run: bool) -> None:
        """Notes the steps, such as `launch`, that change which ones `review` lets follow them."""
        # The others aren't remembered, so that a long session stays quick to review.
        for use in uses:
            kind = use.kind
            if issubclass(kind, Step) and not (kind.takes_conditions or "refused" in kind.options):
                self._earlier.append(replace(use, certain=use.certain and have_run))

    def capture(self, work: Callable[[InputResult], Any]) -> InputResult:
        """Calls `work`, which may be cancelled, and returns its value, events and errors."""
        result, verdict, recorder = InputResult(), Verdict(), self.recorder
        copying = recorder.copying_events_to(result.events)
        with copying, verdict.catching_errors(), self.interrupts.interruptible():
            result.value = work(result)
        assert verdict.status != "flaky"
        result.status, result.exit_code = verdict.status, verdict.exit_code
        result.problems = self._without_secrets(verdict.problems)
        result.caveats = tuple(recorder.caveats)
        if result.needs_client:
            result.exit_code = ExitCode.INVALID
        if verdict.exit_code == ExitCode.INTERRUPTED:
            advice = "a request that the game had already taken may still be carried out"
            result.status, result.problems = "cancelled", [Problem("cancelled", advice)]
        return result

    def _without_secrets(self, problems: list[Problem]) -> list[Problem]:
        # They may quote a log or a config.
        return [scrub_event(problem, self.recorder.scrubber) for problem in problems]

    def _next_input_name(self) -> str:
        """Returns the file name under which messages show the next text, such as `<input 3>`."""
        self._inputs += 1
        return f"<input {self._inputs}>"

    def _run_step(self, step: loader.TypedStep, session: Session, result: InputResult) -> None:
        """Runs one typed step, and adds it to `result.steps` however it ends."""
        instruction, number = step.instruction, self.recorder.steps_started + 1
        uses = Preview(replace(self.scenario, steps=[instruction])).calls
        executor = Executor(self._scenario, session, self.recorder, self.variables)
        passed = refused = False
        try:
            executor.run(instruction)
            passed = True
        except Refused:
            refused = not instruction.body
            raise
        finally:
            self.checks += executor.checks.ran
            self.remember(uses, have_run=passed)
            ends = (each for each in reversed(result.events) if isinstance(each, StepFinished))
            if end := next((each for each in ends if each.step == number), None):
                # A step inside it may have failed and let the others go on.
                status = "failed" if executor.failures and end.status == "passed" else end.status
                problems = faults_first(dict.fromkeys([*executor.failures, *end.problems]))
                result.steps.append(
                    TypedStepResult(
                        step, status, end.summary, end.result, end.duration_ms, problems, refused
                    )
                )


@dataclass(frozen=True)
class Pause:
    """A `Pause` is what a prompt is given when a recipe has paused."""

    driver: Driver
    folder: Path
    enter: Callable[[str], InputResult]
    """Runs steps or evaluates an expression."""
    next_step: Instruction | None
    """The step that comes next, or None after a failure."""
    problems: list[Problem]


@dataclass(frozen=True)
class PauseOptions:
    """This says which prompt to open, and whether before each step or only after a failure."""

    prompt: Callable[[Pause], PromptAnswer]
    each_step: bool


@dataclass
class Debugger:
    """A `Debugger` opens one scenario's prompts. What is typed can only worsen the verdict."""

    prompt: Callable[[Pause], PromptAnswer]
    is_stepping: bool
    driver: Driver
    verdict: Verdict
    _paused_for_failure: bool = False
    _typed_a_change: bool = False

    def pause_before_step(self, instruction: Instruction, variables: Variables) -> None:
        """Opens the prompt before a step, while the user is stepping."""
        if self.is_stepping and not self.driver.interrupts.count:
            self._open_prompt(instruction, variables, [])

    def pause_if_failed(self, executor: Executor) -> None:
        """Opens the prompt if the scenario has failed, but only once."""
        if self._paused_for_failure or self._typed_a_change or self.driver.interrupts.count:
            return
        if self.verdict.status in ("failed", "error") or executor.failures:
            self._paused_for_failure, self.is_stepping = True, False
            variables = Variables(executor.variables_at_failure or dict(executor.variables))
            with self.verdict.catching_errors(), self.driver.interrupts.interruptible():
                self._open_prompt(None, variables, [*executor.failures, *self.verdict.problems])

    def _open_prompt(
        self, before: Instruction | None, variables: Variables, problems: list[Problem]
    ) -> None:
        """Waits until the user leaves the prompt. Raises KeyboardInterrupt if they quit."""
        driver, interrupts = self.driver, self.driver.interrupts
        driver.variables = variables
        pause = Pause(driver, driver.recorder.folder, self._run_input, before, problems)
        with driver.recorder.pausing_timeouts(), interrupts.forgotten_afterwards():
            answer = self.prompt(pause)
        if answer == "quit" or interrupts.must_end:
            interrupts.add()
            interrupts.checkpoint()
        elif answer == "continue":
            self.is_stepping = False

    def _run_input(self, text: str) -> InputResult:
        """Runs typed text. Before any failure, a failure or a change in it fails the scenario."""
        driver = self.driver
        enter = driver.run if loader.looks_like_steps(text, driver.scenario) else driver.evaluate
        with driver.interrupts.ignoring_earlier():
            result = enter(text)
        if self._paused_for_failure:
            return result
        # It may have been told of a logged error, which the recipe's next step would then miss.
        if result.needs_client:
            self.verdict.add_client_needs(result.problems)
        elif result.status in ("failed", "xfailed") or (result.steps and not result.ok):
            self.verdict.add("failed", ExitCode.FAILED, result.problems)
        typed = walk_instructions([each.step.instruction for each in result.steps])
        change = next((each for each in typed if not each.kind.takes_conditions), None)
        if change and not self._typed_a_change:
            self._typed_a_change = True
            message = "this was typed at the prompt, so the run shows nothing about the recipe"
            advice = "for a verdict, type only expressions and checks"
            self.verdict.add("error", ExitCode.FAILED, [Problem(message, advice, change.span)])
        return result
