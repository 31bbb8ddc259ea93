"""This module decides a scenario's status from the errors raised and the checks that ran."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from jinja2 import nodes as j

from tmlrun import problems
from tmlrun.events import Status, StepStatus
from tmlrun.problems import ExitCode, Problem, RecipeError, Span, StepFailed, TmlrunError
from tmlrun.recipe.expressions.evaluate import expressions_in, reserved_names
from tmlrun.recipe.expressions.functions import FUNCTIONS
from tmlrun.recipe.expressions.syntax import Expression, walk
from tmlrun.recipe.nodes import Invalid, Map, StateMismatch
from tmlrun.recipe.scenario import Instruction, Scenario, walk_instructions
from tmlrun.recipe.step import Step
from tmlrun.runner.game import AlwaysRefused, UnexpectedState

_FROM_BEST_TO_WORST: list[Status] = ["passed", "skipped", "xfailed", "failed", "error"]


class EarlyEnd(Exception):
    """This ends a scenario without failing it: an `assume` is false, or an `xfail` came true."""

    def __init__(self, status: StepStatus, reason: str, shown: Iterable[Problem] = ()) -> None:
        super().__init__(reason)
        self.status = status
        self.problems = list(shown)


@dataclass
class Verdict:
    """A `Verdict` is a scenario's status so far. It only gets worse, so no failure is undone."""

    status: Status = "passed"
    exit_code: ExitCode = ExitCode.PASSED
    reason: str = ""
    problems: list[Problem] = field(default_factory=list)
    would_recur: bool = False

    def is_pass(self) -> bool:
        """Returns whether nothing has failed, been skipped or shown a known bug so far."""
        return self.status == "passed"

    def add(self, status: Status, exit_code: ExitCode, found: list[Problem]) -> None:
        """Adds problems, and takes on the status and the exit code where they are worse."""
        self.status = max(self.status, status, key=_FROM_BEST_TO_WORST.index)
        self.exit_code = problems.worst_exit_code([self.exit_code, exit_code])
        self.problems = faults_first([*self.problems, *found])
        # What was said of a lacking client is not the reason for a failure.
        if exit_code and any(p.needs_client and p.message == self.reason for p in self.problems):
            self.reason = ""

    def add_client_needs(self, found: list[Problem]) -> None:
        """Makes the scenario skipped, at best, for those of the problems that need a client."""
        needs = [problem for problem in found if problem.needs_client]
        is_first = not any(problem.needs_client for problem in self.problems)
        if needs and is_first and self.status in ("passed", "skipped"):
            self.reason = needs[0].message
        self.add("skipped", ExitCode.PASSED, needs)

    @contextmanager
    def catching_errors(self) -> Iterator[None]:
        """Catches whatever ends the block, even Ctrl-C, and adds it to the verdict."""
        try:
            yield
        except EarlyEnd as end:
            self.reason = str(end)
            self.add(end.status, ExitCode.PASSED, end.problems)
        except Exception as caught:
            error = as_error(caught)
            if is_for_lack_of_client(error, self.problems):
                self.add_client_needs(error.problems)
                return
            status: Status = "failed" if isinstance(error, StepFailed) else "error"
            if self.exit_code == ExitCode.PASSED:
                # Only the first failure counts, as a later one may be its effect.
                is_mistake = isinstance(error, RecipeError | AlwaysRefused)
                self.would_recur = is_mistake and not isinstance(error, UnexpectedState)
            self.add(status, problems.exit_code_of(error), error.problems)
        except KeyboardInterrupt:
            self.add("error", ExitCode.INTERRUPTED, [Problem("the run was interrupted")])


def as_error(error: Exception) -> TmlrunError:
    """Converts any exception into the `TmlrunError` that reports it to the user."""
    if isinstance(error, TmlrunError):
        return error
    if isinstance(error, StateMismatch):
        return UnexpectedState.of(error.problems)
    if isinstance(error, Invalid):
        return RecipeError.of(error.problems)
    if isinstance(error, OSError):
        return problems.wrap_os_error(error)
    return problems.wrap_unexpected_error(error)


def is_for_lack_of_client(error: TmlrunError, earlier: Iterable[Problem] = ()) -> bool:
    """Tells whether an error is only code that needs a client, or a failure that came after such.

    That code's exception cuts the player's update short, so later checks show nothing. A fault, a
    recipe's mistake and a broken machine count all the same.
    """
    may_be_an_effect = isinstance(error, StepFailed | UnexpectedState)
    if not may_be_an_effect or isinstance(error, AlwaysRefused):
        return False
    if any(problem.fault for problem in error.problems):
        return False
    return any(problem.needs_client for problem in (*earlier, *error.problems))


def faults_first(problems: Iterable[Problem]) -> list[Problem]:
    """Sorts crashes and logged errors before the failed checks that they may have caused."""
    return sorted(problems, key=lambda problem: problem.fault is None)


def has_crash(problems: list[Problem]) -> bool:
    return any(problem.fault == "crash" for problem in problems)


def _first_check(instructions: list[Instruction]) -> Instruction | None:
    """Returns the first step, at any depth, that checks something or expects a failure."""
    for each in walk_instructions(instructions):
        expects_failure = each.option_nodes.only("refused", "xfail").entries
        if expects_failure or each.kind.may_be_check(each.argument):
            return each
    return None


class CheckCounter:
    """Counts the checks that ran, and remembers those that were left out by chance.

    An `if` that asks only about the recipe's own vars, such as a matrix's, leaves a check out on
    purpose. One that depends on the game or on a loop's row may do so without anyone noticing.
    """

    def __init__(self, scenario: Scenario) -> None:
        self.ran = 0
        self._reads = set(reserved_names(scenario.language)) - set(FUNCTIONS)
        self._varying = self._reads - set(scenario.variables)
        instructions = list(walk_instructions(scenario.steps + scenario.finally_steps))
        for instruction in instructions:
            self._varying -= {*instruction.parameters, *instruction.defaults.entries}
        for instruction in instructions:
            self._varying.update(instruction.assigns, instruction.kind.local_names)
        for instruction in instructions:
            # A fragment's parameter varies if what `with` gives it does.
            if isinstance(given := instruction.beside.entries.get("with"), Map):
                for name, value in given.entries.items():
                    if self._may_vary(expressions_in(value)):
                        self._varying.add(name)
        self._skips = 0
        self._in_optional_loop = False
        self._skipped: dict[Span, None] = {}
        self.reached: set[Span] = set()
        """The steps that have run, which aren't reported as checks that never did."""
        self._skip_matters: dict[int, bool] = {}

    def record_skipped(self, instruction: Instruction) -> None:
        """Notes that a step's `if` was false, if that left a check out by chance."""
        if self._in_optional_loop:
            return
        if id(instruction) not in self._skip_matters:
            holds_check = _first_check([instruction]) is not None
            asked = instruction.condition.expressions() if instruction.condition else ()
            self._skip_matters[id(instruction)] = holds_check and self._may_vary(asked)
        if self._skip_matters[id(instruction)]:
            self._skips += 1
            self._skipped[instruction.span] = None

    @contextmanager
    def loop(self, instruction: Instruction, step: Step) -> Iterator[None]:
        """Fails the loop that runs inside the block, if it holds checks and runs none of them."""
        may_be_empty = step.may_run_no_check()
        ran, skips, was_optional = self.ran, self._skips, self._in_optional_loop
        self._in_optional_loop |= may_be_empty
        try:
            yield
        finally:
            self._in_optional_loop = was_optional
        if may_be_empty or self.ran > ran:
            return
        if not step.pass_variables() and _first_check(instruction.body):
            why = "it had nothing to go through"
        elif self._skips > skips:
            why = "an `if` left them out every time"
        else:
            return
        raise StepFailed(
            f"none of this loop's checks ran: {why}",
            f"if that is fine, add `may_be_empty: true`, lined up with `{instruction.kind.key}`",
        )

    def require_any_ran(self, instructions: list[Instruction]) -> None:
        """Raises StepFailed if no check has run, although these steps hold one."""
        if not self.ran and (check := _first_check(instructions)):
            advice = "an `if` or an empty loop left them all out; to skip on purpose, use `assume`"
            problem = Problem("none of this scenario's checks ran", advice)
            raise StepFailed.of([check.locate_problem(problem)])

    def caveats(self) -> list[str]:
        """Returns a caveat for each check that its `if` left out every time."""
        never = [f"{span.file}:{span.line}" for span in self._skipped if span not in self.reached]
        return [f"the check at {place} never ran, as its `if` was false" for place in never]

    def _may_vary(self, expressions: Iterable[Expression]) -> bool:
        """Returns whether an expression uses a read, or a var that changes during the run."""
        for part in (part for expression in expressions for part in walk(expression.tree)):
            match part:
                case j.Name() if part.name in self._varying:
                    return True
                # A var that hides a read's bare name doesn't hide its call.
                case j.Call(node=j.Name(name=name)) if name in self._reads:
                    return True
        return False
