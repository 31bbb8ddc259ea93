"""Runs steps and expressions as they are typed, with the checks and verdicts of a recipe."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from tmlrun.events import Event, StepFinished
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem, Refused, UsageError
from tmlrun.recipe.expressions.evaluate import UNKNOWN, Evaluation
from tmlrun.recipe.expressions.syntax import Expression
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import DEFAULT_TIMEOUT, Step, Use
from tmlrun.recipe.typed import TypedStep, is_steps, read_expression, read_steps
from tmlrun.recipe.variables import Variables
from tmlrun.runner.cancelling import StepInterrupts, checkpoint, uncut
from tmlrun.runner.context import Budget, Context
from tmlrun.runner.executor import Executor, Frame, faults_first
from tmlrun.runner.game import Session, Target
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.verdict import Verdict
from tmlrun.scrubbing.results import scrubbed_event

Ending = Literal["passed", "failed", "error", "skipped", "xfailed", "invalid", "cancelled"]


@dataclass
class Ran:
    """One of the steps that were typed. Those inside it are in the outcome's events."""

    step: TypedStep
    status: Ending
    summary: str
    result: Any
    duration_ms: float
    problems: list[Problem]
    was_refused: bool
    """The game said no, and so changed nothing."""


@dataclass
class Outcome:
    """What came of one text. `invalid` means that nothing of it was sent to the game."""

    status: Ending = "passed"
    exit_code: ExitCode = ExitCode.PASSED
    problems: list[Problem] = field(default_factory=list)
    steps: list[Ran] = field(default_factory=list)
    """Those that started: the first that doesn't pass ends a list."""
    value: Any = None
    """An expression's value. A false one has `passed` too, since it only asks."""
    compared: tuple[str, ...] = ()
    """Every value that the expression compared, as `diag.day = true`."""
    events: list[Event] = field(default_factory=list)
    """All that was told meanwhile, such as a `FileKept` for each capture."""
    caveats: tuple[str, ...] = ()
    """What has weakened the results in this game so far."""

    @property
    def ok(self) -> bool:
        return self.exit_code == ExitCode.PASSED

    def __bool__(self) -> bool:
        return self.ok


class Driver:
    def __init__(
        self,
        scenario: Scenario,
        target: Target,
        recorder: Recorder,
        session_for: Callable[[list[Instruction]], Session],
        earlier: Iterable[Use] = (),
    ) -> None:
        """`session_for` is told which steps are about to run."""
        self.variables = Variables(dict(scenario.variables))
        self.interrupts = StepInterrupts()
        self.checks = 0
        self._scenario = scenario
        self._target = target
        self._recorder = recorder
        self._session_for = session_for
        self._earlier = list(filter(_bears_on_order, earlier))
        self._texts = 0

    @property
    def scenario(self) -> Scenario:
        """With the vars as they stand."""
        return replace(self._scenario, variables=dict(self.variables), steps=[], finally_steps=[])

    def run(self, text: str) -> Outcome:
        try:
            steps, uses = read_steps(text, self._called(), self.scenario)
            self.review(uses)
        except UsageError as error:
            return Outcome("invalid", ExitCode.INVALID, error.problems)

        def run_steps(outcome: Outcome) -> None:
            session = self._session_for([step.instruction for step in steps])
            executor = Executor(self._scenario, session, self._recorder)
            executor.variables = self.variables
            for step in steps:
                self._run_one(step, executor, outcome)

        outcome = self.attempt(run_steps)
        if failed := [ran for ran in outcome.steps if ran.status == "failed" and outcome.ok]:
            outcome.status, outcome.exit_code = "failed", ExitCode.FAILED
            outcome.problems = self._scrubbed(each for ran in failed for each in ran.problems)
        return outcome

    def evaluate(self, text: str) -> Outcome:
        try:
            expression, uses = read_expression(text, self._called(), self.scenario)
            self.review(uses)
        except UsageError as error:
            return Outcome("invalid", ExitCode.INVALID, error.problems)
        outcome = self.attempt(partial(self._evaluate, expression))
        outcome.problems = [replace(p, span=p.span or expression.span) for p in outcome.problems]
        return outcome

    def foresee(self, texts: Iterable[str]) -> list[Use]:
        """What they would ask of the game, one after another. Raises UsageError for a mistake."""
        scenario, uses = self.scenario, []
        for number, text in enumerate(texts, self._texts + 1):
            if not is_steps(text, scenario):
                uses += read_expression(text, f"<input {number}>", scenario)[1]
                continue
            steps, used = read_steps(text, f"<input {number}>", scenario)
            names = (
                name for each in all_of([s.instruction for s in steps]) for name in each.assigns
            )
            values = {**scenario.variables, **dict.fromkeys(names, UNKNOWN)}
            scenario, uses = replace(scenario, variables=values), uses + used
        return uses

    def attempt(self, work: Callable[[Outcome], None]) -> Outcome:
        """It may be cancelled, even before it begins. Whatever ends it is in the outcome."""
        outcome, verdict, recorder = Outcome(), Verdict(), self._recorder
        before = recorder.emit, recorder.checkpoint

        def tell(event: Event) -> None:
            outcome.events.append(event)
            before[0](event)

        recorder.emit = uncut(tell, self.interrupts)
        recorder.checkpoint = partial(checkpoint, self.interrupts)
        try:
            with verdict.judging(), self.interrupts.allowed():
                work(outcome)
        finally:
            recorder.emit, recorder.checkpoint = before
        outcome.status = verdict.status  # type: ignore[assignment]
        outcome.exit_code, outcome.problems = verdict.exit_code, self._scrubbed(verdict.problems)
        outcome.caveats = tuple(recorder.caveats)
        if verdict.exit_code == ExitCode.INTERRUPTED:
            advice = "a request that the game had already taken may still be carried out"
            outcome.status, outcome.problems = "cancelled", [Problem("cancelled", advice)]
        return outcome

    def _scrubbed(self, problems: Iterable[Problem]) -> list[Problem]:
        """A problem may quote a log or a config. A value that was asked for stays as it is."""
        return [scrubbed_event(problem, self._recorder.scrubber) for problem in problems]

    def _called(self) -> str:
        self._texts += 1
        return f"<input {self._texts}>"

    def _run_one(self, step: TypedStep, executor: Executor, outcome: Outcome) -> None:
        instruction, number = step.instruction, self._recorder.steps_started + 1
        uses = Preview(replace(self.scenario, steps=[instruction])).uses
        passed = refused = False
        executor.checks.ran = 0
        try:
            executor.run(instruction, Frame(Budget(math.inf, "no timeout")))
            passed = True
        except Refused:
            refused = not instruction.body
            raise
        finally:
            self.checks += executor.checks.ran
            self._earlier += [
                replace(use, certain=use.certain and passed)
                for use in filter(_bears_on_order, uses)
            ]
            outcome.steps += _told_of(step, number, outcome.events, executor.failures, refused)
            executor.failures = []

    def _evaluate(self, expression: Expression, outcome: Outcome) -> None:
        scenario, session = self._scenario, self._session_for([])
        budget = Budget(time.monotonic() + DEFAULT_TIMEOUT, f"the timeout of {DEFAULT_TIMEOUT:g}s")
        context = Context(
            *(scenario, session, self._recorder, self.variables, scenario.file, None, budget),
            run_passes=lambda passes, context: None,
        )
        evaluation = Evaluation(expression, context.reading())
        outcome.value, outcome.compared = evaluation.value(), evaluation.compared()

    def review(self, uses: list[Use]) -> None:
        if not uses:
            return
        scenario, whole = self.scenario, [*self._earlier, *uses]
        found = [*scenario.language.review(whole), *self._target.review(scenario, whole)]
        settled = {use.span for use in self._earlier} - {use.span for use in uses}
        # Two reviews may object to one step for one reason.
        problems = {each.span: each for each in reversed(found) if each.span not in settled}
        if problems:
            raise UsageError.of(reversed(problems.values()))


def _bears_on_order(use: Use) -> bool:
    """Reads, checks and what a game may refuse don't, so a long evening stays quick to review."""
    kind = use.kind
    return issubclass(kind, Step) and not kind.takes_conditions and "refused" not in kind.options


def _told_of(
    step: TypedStep, number: int, told: list[Event], failures: list[Problem], refused: bool
) -> Iterator[Ran]:
    """`failures` are those of the steps inside it that went on."""
    for event in reversed(told):
        if isinstance(event, StepFinished) and event.step == number:
            status: Ending = "failed" if failures and event.status == "passed" else event.status
            problems = faults_first(list(dict.fromkeys([*failures, *event.problems])))
            summary, result = event.summary, event.result
            yield Ran(step, status, summary, result, event.duration_ms, problems, refused)
            return
