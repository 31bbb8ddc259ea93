"""Runs one scenario's steps, and judges each."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn

from tmlrun.events import StepFinished, StepStarted, StepStatus
from tmlrun.problems import (
    BugShown,
    Problem,
    RecipeError,
    Refused,
    StepFailed,
    TmlrunError,
    from_system,
    unforeseen,
)
from tmlrun.recipe import limits
from tmlrun.recipe.expressions.evaluate import Scope
from tmlrun.recipe.expressions.templates import fill_in, substitute
from tmlrun.recipe.instructions import Instruction
from tmlrun.recipe.nodes import Invalid, Unexpected, value_of
from tmlrun.recipe.preview import no_game, too_many_repeats
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import DEFAULT_TIMEOUT, ExpectedFailure, Options, Step
from tmlrun.recipe.variables import Variables
from tmlrun.runner.context import Budget, Context
from tmlrun.runner.game import Session, UnexpectedState
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.unrun_checks import CheckCount
from tmlrun.values import show

_RETRY_PAUSE_SECONDS = 0.1
SETTLE_SECONDS = 10


class Skipped(Exception):
    """An assumption is false, so the scenario ends without a verdict."""


class KnownBug(Exception):
    """A step's `xfail` came true, which ends the scenario."""

    def __init__(self, reason: str, problems: list[Problem]) -> None:
        super().__init__(reason)
        self.problems = problems


@dataclass(frozen=True, slots=True)
class Frame:
    """Where in the scenario a step runs."""

    budget: Budget
    in_finally: bool = False
    passes: tuple[int, ...] = ()
    repeats: int = 1
    expects_failure: bool = False
    outer_budgets: tuple[Budget, ...] = ()


def as_error(error: Exception) -> TmlrunError:
    if isinstance(error, TmlrunError):
        return error
    if isinstance(error, Unexpected):
        return UnexpectedState.of(error.problems)
    if isinstance(error, Invalid):
        return RecipeError.of(error.problems)
    return from_system(error) if isinstance(error, OSError) else unforeseen(error)


def faults_first(problems: list[Problem]) -> list[Problem]:
    """A fault stands before the check or the timeout that it may have caused."""
    return sorted(problems, key=lambda problem: problem.fault is None)


def has_crash(problems: list[Problem]) -> bool:
    return any(problem.fault == "crash" for problem in problems)


class Executor:
    def __init__(self, scenario: Scenario, session: Session, recorder: Recorder) -> None:
        self.scenario = scenario
        self.session = session
        self.recorder = recorder
        self.variables = Variables(dict(scenario.variables))
        self.checks = CheckCount(scenario)
        self.failures: list[Problem] = []
        """Those that didn't end the scenario."""
        self.variables_at_failure: dict[str, Any] | None = None
        """With those of the loops around the first step that failed."""
        self.before_step: Callable[[Instruction], None] | None = None
        """The time that it takes counts against no timeout."""

    def run(self, instruction: Instruction, frame: Frame) -> None:
        """Raises a TmlrunError, Skipped or KnownBug if the scenario can't go on."""
        self._pause(instruction, frame)
        started = time.monotonic()
        self.recorder.steps_started += 1
        number, outer = self.recorder.steps_started, self.recorder.step
        self.recorder.step, self.recorder.unsynchronised = number, False
        context = Context(
            *(self.scenario, self.session, self.recorder, self.variables, instruction.file),
            side=None,
            budget=replace(frame.budget, is_own=False),
            run_passes=partial(self._run_passes, instruction, frame),
            expects_failure=frame.expects_failure,
        )
        outer_extend = self.recorder.extend_timeouts
        self.recorder.extend_timeouts = partial(_extend_timeouts, frame, context)
        status: StepStatus = "error"
        result, problems = None, []
        try:
            options = self._announce(instruction, frame, context, number)
            if options is None:
                status, context.summary = "skipped", "its `if` is false"
                self.checks.skipped(instruction)
            else:
                self.checks.reached(instruction)
                result = self._judged(instruction, options, context, started)
                problems = list(map(instruction.placed, context.failures))
                status = "failed" if problems else "passed"
        except Skipped as skipped:
            status, context.summary = "skipped", str(skipped)
            raise
        except KnownBug as bug:
            status, context.summary = "xfailed", str(bug)
            problems = bug.problems = list(map(instruction.placed, bug.problems))
            raise
        except Exception as caught:
            error = as_error(caught)
            status = "failed" if isinstance(error, StepFailed) else "error"
            problems = error.problems = list(map(instruction.placed, error.problems))
            raise error from None
        except KeyboardInterrupt:
            context.summary = "interrupted"
            raise
        finally:
            self.failures += map(instruction.placed, context.failures)
            if status in ("failed", "error") and self.variables_at_failure is None:
                self.variables_at_failure = dict(self.variables)
            duration_ms = round((time.monotonic() - started) * 1000, 1)
            unsynchronised = self.recorder.unsynchronised and not instruction.body
            self.recorder.step, self.recorder.extend_timeouts = outer, outer_extend
            self.recorder.emit(
                StepFinished(
                    *(number, status, duration_ms, context.summary, result, unsynchronised),
                    problems=tuple(faults_first(problems)),
                )
            )

    def _pause(self, instruction: Instruction, frame: Frame) -> None:
        if self.before_step:
            started = time.monotonic()
            self.before_step(instruction)
            for budget in (*frame.outer_budgets, frame.budget):
                budget.deadline += time.monotonic() - started

    def _announce(
        self, instruction: Instruction, frame: Frame, context: Context[Session], number: int
    ) -> Options | None:
        """Starts the step's record. Returns its options, or None if its `if` is false."""
        options, fault = Options(), None
        label = instruction.label_in(Scope(self.scenario.language, self.variables, no_game))
        try:
            options = instruction.options(context.reading(_soon(frame)))
        except Invalid as error:
            # An option may use a var that the `if` is there to ask about.
            fault = error
        finally:
            self.recorder.emit(
                StepStarted(
                    step=number,
                    kind=instruction.kind.key,
                    label=options.name or label,
                    file=instruction.span.file,
                    line=instruction.span.line,
                    depth=len(frame.passes),
                    passes=frame.passes,
                    holds_steps=bool(instruction.body),
                    in_finally=frame.in_finally,
                    at_ms=self.recorder.elapsed_ms(),
                )
            )
        if time.monotonic() >= frame.budget.deadline:
            raise frame.budget.ran_out()
        context.side = options.side
        scope = context.reading(_soon(frame, _timeout(options)))
        if instruction.condition and instruction.condition.failures(scope):
            return None
        if fault:
            raise fault
        return options

    def _judged(
        self, instruction: Instruction, options: Options, context: Context[Session], started: float
    ) -> Any:
        scope = context.reading(min(context.deadline, started + _timeout(options)))
        step = instruction.step(scope)
        if not instruction.literal_step and not instruction.checked:
            context.summary = show(value_of(substitute(instruction.argument, scope)), 120)
        context.expects_failure |= bool(options.xfail or options.refused)
        own = _timeout(options, step.default_timeout())
        if started + own < context.deadline:
            context.budget = Budget(started + own, f"the step's timeout of {own:g}s")
        if step.checks() or options.refused or options.xfail:
            self.checks.ran += 1
        if options.xfail:
            self._expect_failure(options.xfail, step, options, context)
        if step.local_names:
            passes = len(step.passes())
            with self.checks.loop(instruction, passes, may_be_empty=step.may_run_no_check()):
                result = self._watched(step, options, context)
        else:
            result = self._watched(step, options, context)
        for name, value in step.assignments().items():
            self.variables.assign(name, value)
        if instruction.keep_as:
            self.variables.assign(instruction.keep_as, result)
        return result

    def _expect_failure(
        self, expected: ExpectedFailure, step: Step, options: Options, context: Context[Session]
    ) -> NoReturn:
        # Only what this step causes may count as the known bug.
        self._settle(context)
        try:
            self._watched(step, options, context)
            with self._blaming_faults():
                self._settle(context)
        except BugShown as bug:
            if has_crash(bug.problems) == expected.crash:
                raise KnownBug(expected.reason, bug.problems) from None
            bug.problems.append(_other_failure_than(expected))
            raise
        raise StepFailed(
            f"this step passed, but was expected to fail: {expected.reason}",
            "if the bug is fixed, remove `xfail` and keep the step as a test",
        )

    @contextmanager
    def _blaming_faults(self) -> Iterator[None]:
        """A step that fails beside an exception, a logged error or a crash has shown a bug."""
        try:
            yield
        except TmlrunError as error:
            error.problems = faults_first([*error.problems, *self.session.trouble()])
            if isinstance(error, StepFailed) and error.problems[0].fault:
                raise BugShown.of(error.problems) from None
            raise

    def _settle(self, context: Context[Session]) -> None:
        self.session.settle(time.monotonic() + SETTLE_SECONDS)
        context.watch()

    def _watched(self, step: Step, options: Options, context: Context[Session]) -> Any:
        """Runs it, and then asks the game what went wrong meanwhile."""
        with self._blaming_faults():
            if options.refused:
                result = _expecting_refusal(step, options.refused, context)
            else:
                result = _retrying(step, options.retry, context)
        context.watch()
        if time.monotonic() > context.deadline:
            raise context.budget.ran_out()
        return result

    def _run_passes(
        self,
        instruction: Instruction,
        frame: Frame,
        passes: Sequence[Mapping[str, Any]],
        context: Context[Session],
    ) -> None:
        repeats = frame.repeats * len(passes)
        if repeats > limits.REPEATS:
            raise too_many_repeats()
        for index, values in enumerate(passes):
            inner = Frame(
                *(context.budget, frame.in_finally, (*frame.passes, index), repeats),
                expects_failure=context.expects_failure,
                outer_budgets=(*frame.outer_budgets, frame.budget),
            )
            with self.variables.local(values):
                fill_in(instruction.defaults, context.reading(_soon(inner)), self.variables)
                for child in instruction.body:
                    self.run(child, inner)


def _other_failure_than(expected: ExpectedFailure) -> Problem:
    if expected.crash:
        message = f"this step failed without the crash that `xfail` expects: {expected.reason}"
        return Problem(message, "if this failure is the known bug, leave out `crash`")
    return Problem(
        f"the game crashed or hung, which `xfail` doesn't expect: {expected.reason}",
        "if that is the known bug, write `xfail: {reason: …, crash: true}`",
    )


def _extend_timeouts(frame: Frame, context: Context[Session], seconds: float) -> None:
    for budget in (*frame.outer_budgets, frame.budget, context.budget):
        budget.deadline += seconds


def _soon(frame: Frame, seconds: float = DEFAULT_TIMEOUT) -> float:
    return min(frame.budget.deadline, time.monotonic() + seconds)


def _timeout(options: Options, default: float = DEFAULT_TIMEOUT) -> float:
    return options.timeout.seconds if options.timeout else default


def _retrying(step: Step, retries: int, context: Context[Session]) -> Any:
    for attempt in range(1, retries + 1):
        try:
            return step.run(context)
        except Refused as refusal:
            if time.monotonic() + _RETRY_PAUSE_SECONDS >= context.deadline:
                raise
            context.recorder.note(f"attempt {attempt} was refused: {refusal.reason}")
            context.sleep(_RETRY_PAUSE_SECONDS)
    return step.run(context)


def _expecting_refusal(step: Step, expected: str, context: Context[Session]) -> str:
    try:
        step.run(context)
    except Refused as refusal:
        if expected not in refusal.reason:
            message = f'the game refused, but its reason doesn\'t contain "{expected}"'
            raise BugShown(message, details=[f"reason = {refusal.reason}"]) from None
        context.summary = f"refused: {refusal.reason}"
        return refusal.reason
    raise BugShown(f'the game carried this out, but should have refused with "{expected}"')
