"""This module runs single steps, with their `if`, `timeout`, `retry`, `refused` and `xfail`."""

import math
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from tmlrun.events import NEEDS_CLIENT, StepFinished, StepStarted, StepStatus
from tmlrun.problems import BugShown, NotCarriedOut, Problem, Refused, Span, StepFailed, TmlrunError
from tmlrun.recipe import limits
from tmlrun.recipe.expressions.evaluate import Scope, defer_read, evaluate_vars, substitute
from tmlrun.recipe.nodes import Invalid, value_of
from tmlrun.recipe.scenario import Instruction, Scenario, Variables
from tmlrun.recipe.step import DEFAULT_TIMEOUT, ExpectedFailure, Options, Step
from tmlrun.runner.game import AlwaysRefused, Budget, Context, Session
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.verdict import (
    CheckCounter,
    EarlyEnd,
    as_error,
    faults_first,
    has_crash,
    is_for_lack_of_client,
)
from tmlrun.values import format_value

_RETRY_PAUSE_SECONDS = 0.1
SETTLE_SECONDS = 10


@dataclass(frozen=True, slots=True)
class Frame:
    """A `Frame` is what a step inherits from the scenario, loops and includes around it."""

    budget: Budget
    in_finally: bool = False
    passes: tuple[int, ...] = ()
    repeats: int = 1
    expects_failure: bool = False


@dataclass
class Executor:
    """An `Executor` runs steps in one session, and emits the start and the end of each."""

    scenario: Scenario
    session: Session
    recorder: Recorder
    variables: Variables
    before_step: Callable[[Instruction, Variables], None] = lambda *_: None
    failures: list[Problem] = field(default_factory=list)
    """The failures after which the scenario went on."""
    refused: set[Span] = field(default_factory=set)
    """The places of the optional steps that the game didn't carry out."""
    variables_at_failure: dict[str, Any] | None = None
    """The vars of the first step that failed, with those of the loops around it."""

    def __post_init__(self) -> None:
        self.checks = CheckCounter(self.scenario)

    def run(self, instruction: Instruction, frame: Frame | None = None) -> None:
        """Runs one step. Raises a TmlrunError or EarlyEnd if the scenario can't go on."""
        recorder = self.recorder
        frame = frame or Frame(Budget(recorder, math.inf, "no timeout"))
        self.before_step(instruction, self.variables)
        started, started_ms = time.monotonic(), recorder.elapsed_ms()
        recorder.steps_started += 1
        number, outer = recorder.steps_started, recorder.step
        recorder.step, recorder.unsynchronised = number, False
        budget = Budget(recorder, frame.budget.deadline, frame.budget.name, is_own=False)
        file = instruction.file
        context = Context(self.scenario, self.session, recorder, self.variables, file, budget)
        context.run_passes = partial(self._run_passes, instruction, frame)
        context.expects_failure = frame.expects_failure
        status: StepStatus = "error"
        result, problems = None, []
        try:
            options = self._start_step(instruction, frame, context, number)
            if options is None:
                status, context.summary = "skipped", "its `if` is false"
                self.checks.record_skipped(instruction)
            else:
                self.checks.reached.add(instruction.span)
                result = self._execute(instruction, options, context, started)
                problems = list(map(instruction.locate_problem, context.failures))
                status = "failed" if problems else "skipped" if context.was_refused else "passed"
        except EarlyEnd as end:
            status, context.summary = end.status, str(end)
            problems = end.problems = list(map(instruction.locate_problem, end.problems))
            raise
        except Exception as caught:
            error = as_error(caught)
            status = "failed" if isinstance(error, StepFailed) else "error"
            problems = error.problems = list(map(instruction.locate_problem, error.problems))
            if is_for_lack_of_client(error):
                status, context.summary = "skipped", NEEDS_CLIENT
                problems = [problem for problem in problems if problem.needs_client]
            raise error from None
        except KeyboardInterrupt:
            context.summary = "interrupted"
            raise
        finally:
            if context.was_refused:
                self.refused.add(instruction.span)
            self.failures += map(instruction.locate_problem, context.failures)
            if status in ("failed", "error") and self.variables_at_failure is None:
                self.variables_at_failure = dict(self.variables)
            took = round(recorder.elapsed_ms() - started_ms, 1)
            ordered = tuple(faults_first(problems))
            unsynchronised = recorder.unsynchronised and not instruction.body
            recorder.step = outer
            recorder.emit(
                StepFinished(number, status, took, context.summary, result, unsynchronised, ordered)
            )

    def _start_step(
        self, instruction: Instruction, frame: Frame, context: Context[Session], number: int
    ) -> Options | None:
        """Emits the step's start. Returns its options, or None if its `if` is false."""
        options, mistake = Options(), None
        label = instruction.label_in(Scope(self.scenario.language, self.variables, defer_read))
        try:
            self.session.begin_step(instruction.kind, context.deadline)
            options = instruction.options(_scope_with_timeout(context))
        except Invalid as error:
            # An option may use a var that the `if` is there to ask about.
            mistake = error
        finally:
            event = StepStarted(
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
            self.recorder.emit(event)
        if time.monotonic() >= context.deadline:
            raise context.budget.timeout_error()
        context.side = options.side
        scope = _scope_with_timeout(context, _timeout_seconds(options))
        if instruction.condition and instruction.condition.failures(scope):
            return None
        if mistake:
            raise mistake
        return options

    def _execute(
        self, instruction: Instruction, options: Options, context: Context[Session], started: float
    ) -> Any:
        """Builds the step, runs it as its options say, assigns its vars and returns its result."""
        scope = context.new_scope(min(context.deadline, started + _timeout_seconds(options)))
        step = instruction.step(scope)
        if not instruction.literal_step and not instruction.main_condition:
            context.summary = format_value(value_of(substitute(instruction.argument, scope)), 120)
        context.expects_failure |= bool(options.xfail or options.refused)
        own = _timeout_seconds(options, step.default_timeout())
        if started + own < context.deadline:
            context.budget = Budget(self.recorder, started + own, f"the step's timeout of {own:g}s")
        if step.counts_as_check() or options.refused or options.xfail:
            self.checks.ran += 1
        guard: AbstractContextManager[None] = nullcontext()
        if options.xfail:
            guard = _expecting_known_bug(options.xfail, context)
        elif step.local_names:
            guard = self.checks.loop(instruction, step)
        with guard:
            with _adding_game_faults(self.session):
                if options.refused:
                    result = _run_expecting_refusal(step, options.refused, context)
                elif options.optional:
                    result = _run_optional(step, options.retry or 0, context)
                else:
                    result = _run_with_retries(step, options.retry or 0, context)
            context.raise_if_trouble()
            if time.monotonic() > context.deadline:
                raise context.budget.timeout_error()
        for name, value in step.assignments().items():
            self.variables.assign(name, value)
        if instruction.result_name:
            self.variables.assign(instruction.result_name, result)
        return result

    def _run_passes(
        self,
        instruction: Instruction,
        frame: Frame,
        passes: Sequence[Mapping[str, Any]],
        context: Context[Session],
    ) -> None:
        """Runs the steps inside a loop or include, once for each mapping of local vars."""
        repeats = frame.repeats * len(passes)
        if repeats > limits.REPEATS:
            raise limits.too_many_repeats()
        for index, values in enumerate(passes):
            place = (*frame.passes, index)
            inner = Frame(context.budget, frame.in_finally, place, repeats, context.expects_failure)
            with self.variables.local(values):
                evaluate_vars(instruction.defaults, _scope_with_timeout(context), self.variables)
                for child in instruction.body:
                    self.run(child, inner)


@contextmanager
def _adding_game_faults(session: Session) -> Iterator[None]:
    """Adds the game's crashes and logged errors to an error that the block raises."""
    try:
        yield
    except TmlrunError as error:
        error.problems = faults_first([*error.problems, *session.trouble()])
        # A step that fails beside such a fault has shown a bug, which `xfail` accepts.
        if isinstance(error, StepFailed) and error.problems[0].fault:
            raise BugShown.of(error.problems) from None
        raise


@contextmanager
def _expecting_known_bug(expected: ExpectedFailure, context: Context[Session]) -> Iterator[None]:
    """Raises EarlyEnd if the block fails as its `xfail` expects, and StepFailed if it passes."""
    # Only what this step causes may count as the known bug.
    context.session.settle(time.monotonic() + SETTLE_SECONDS)
    context.raise_if_trouble()
    try:
        yield
        with _adding_game_faults(context.session):
            context.session.settle(time.monotonic() + SETTLE_SECONDS)
            context.raise_if_trouble()
    except BugShown as bug:
        if is_for_lack_of_client(bug):
            raise
        if has_crash(bug.problems) == expected.crash:
            raise EarlyEnd("xfailed", expected.reason, bug.problems) from None
        if expected.crash:
            message = "this step failed without the crash that `xfail` expects"
            advice = "if this failure is the known bug, leave out `crash`"
        else:
            message = "the game crashed or hung, which `xfail` doesn't expect"
            advice = "if that is the known bug, write `xfail: {reason: …, crash: true}`"
        bug.problems.append(Problem(f"{message}: {expected.reason}", advice))
        raise
    raise StepFailed(
        f"this step passed, but was expected to fail: {expected.reason}",
        "if the bug is fixed, remove `xfail` and keep the step as a test",
    )


def _scope_with_timeout(context: Context[Session], seconds: float = DEFAULT_TIMEOUT) -> Scope:
    """Returns a scope whose reads must end within `seconds`, and by the step's deadline."""
    return context.new_scope(min(context.deadline, time.monotonic() + seconds))


def _timeout_seconds(options: Options, default: float = DEFAULT_TIMEOUT) -> float:
    """Returns the step's `timeout` in seconds, or `default` if it gives none."""
    return options.timeout.seconds if options.timeout else default


def _run_with_retries(step: Step, retries: int, context: Context[Session]) -> Any:
    """Runs the step, and again up to `retries` times while the game refuses it."""
    for attempt in range(1, retries + 1):
        try:
            return step.run(context)
        except Refused as refusal:
            if time.monotonic() + _RETRY_PAUSE_SECONDS >= context.deadline:
                raise
            context.recorder.note(f"attempt {attempt} was refused: {refusal.reason}")
            context.pause(_RETRY_PAUSE_SECONDS)
            context.raise_if_trouble()
    return step.run(context)


def _run_optional(step: Step, retries: int, context: Context[Session]) -> Any:
    """Returns the step's result or true, or None if the game didn't carry it out."""
    steps_started = context.recorder.steps_started
    try:
        result = _run_with_retries(step, retries, context)
    except (Refused, NotCarriedOut) as error:
        # A wrong name is a mistake, and the steps inside this one have options of their own.
        if isinstance(error, AlwaysRefused) or context.recorder.steps_started > steps_started:
            raise
        context.summary, context.was_refused = str(error), True
        return None
    return True if result is None else result


def _run_expecting_refusal(step: Step, expected: str, context: Context[Session]) -> str:
    """Runs the step and returns the game's reason for refusing it, which must hold `expected`."""
    try:
        step.run(context)
    except Refused as refusal:
        if expected not in refusal.reason:
            message = f'the game refused, but its reason doesn\'t contain "{expected}"'
            raise BugShown(message, details=[f"reason = {refusal.reason}"]) from None
        context.summary = f"refused: {refusal.reason}"
        return refusal.reason
    raise BugShown(f'the game carried this out, but should have refused with "{expected}"')
