"""How a scenario stands so far."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tmlrun.events import Status
from tmlrun.exit_codes import ExitCode, exit_code_of, worst
from tmlrun.problems import Problem, RecipeError, StepFailed
from tmlrun.runner.executor import KnownBug, Skipped, as_error, faults_first
from tmlrun.runner.game import AlwaysRefused, UnexpectedState

_FROM_BEST_TO_WORST: list[Status] = ["passed", "skipped", "xfailed", "failed", "error"]


@dataclass
class Verdict:
    """Only ever gets worse: nothing that comes later can turn a failure into a pass."""

    status: Status = "passed"
    exit_code: ExitCode = ExitCode.PASSED
    reason: str = ""
    problems: list[Problem] = field(default_factory=list)
    would_recur: bool = False

    def add(self, status: Status, exit_code: ExitCode, problems: list[Problem]) -> None:
        self.status = max(self.status, status, key=_FROM_BEST_TO_WORST.index)
        self.exit_code = worst([self.exit_code, exit_code])
        self.problems = faults_first([*self.problems, *problems])

    @contextmanager
    def judging(self) -> Iterator[None]:
        try:
            yield
        except Skipped as skipped:
            self.reason = str(skipped)
            self.add("skipped", ExitCode.PASSED, [])
        except KnownBug as bug:
            self.reason = str(bug)
            self.add("xfailed", ExitCode.PASSED, bug.problems)
        except Exception as caught:
            error = as_error(caught)
            status: Status = "failed" if isinstance(error, StepFailed) else "error"
            if self.exit_code == ExitCode.PASSED:
                # Only the first failure counts, as a later one may be its effect.
                is_mistake = isinstance(error, RecipeError | AlwaysRefused)
                self.would_recur = is_mistake and not isinstance(error, UnexpectedState)
            self.add(status, exit_code_of(error), error.problems)
        except KeyboardInterrupt:
            self.add("error", ExitCode.INTERRUPTED, [Problem("the run was interrupted")])
