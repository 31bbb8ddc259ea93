"""What a run gives back."""

from dataclasses import dataclass
from pathlib import Path

import click

from tmlrun.events import Event, GameAnswered, ScenarioFinished, ScenarioStarted, Status
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem
from tmlrun.reports.problem_text import draw, printable


@dataclass(frozen=True)
class ScenarioInfo:
    name: str
    file: Path
    tags: tuple[str, ...]
    skip: str | None
    """Why it wouldn't run."""


@dataclass(frozen=True)
class ScenarioResult:
    name: str
    file: str
    status: Status
    simulated: bool
    attempts: int
    checks: int
    duration_ms: float
    reason: str
    """Why it was skipped, which known bug showed, or that it is order-dependent."""
    problems: tuple[Problem, ...]
    """Those of its last attempt, or for a flaky one those of the attempt before."""
    folder: Path
    reused_after: str | None = None
    """The scenario that ran in the same game just before; None in a fresh game."""


@dataclass(frozen=True)
class RunResult:
    exit_code: ExitCode
    scenarios: tuple[ScenarioResult, ...]
    folder: Path
    problems: tuple[Problem, ...]
    """Reports that couldn't be written."""

    @property
    def ok(self) -> bool:
        return self.exit_code == ExitCode.PASSED

    def __bool__(self) -> bool:
        # Else `assert tmlrun.run(...)` could never fail.
        return self.ok

    def __str__(self) -> str:
        lines = []
        for scenario in self.scenarios:
            simulated = " (simulated)" * scenario.simulated
            lines.append(f"{printable(scenario.name)}: {scenario.status}{simulated}")
            lines += map(draw, scenario.problems)
        return click.unstyle("\n".join([*lines, *map(draw, self.problems)]))


class ResultCollector:
    def __init__(self, results: Path) -> None:
        self.scenarios: list[ScenarioResult] = []
        self._results = results.absolute()
        self._earlier: tuple[Problem, ...] = ()
        self._started: ScenarioStarted

    def __call__(self, event: Event) -> None:
        if isinstance(event, ScenarioStarted):
            self._started, self._simulated = event, event.simulated
        elif isinstance(event, GameAnswered):
            self._simulated |= event.simulated
        elif isinstance(event, ScenarioFinished) and event.will_retry:
            self._earlier = event.problems
        elif isinstance(event, ScenarioFinished):
            self.scenarios.append(
                ScenarioResult(
                    name=self._started.name,
                    file=self._started.file,
                    status=event.status,
                    simulated=self._simulated,
                    attempts=self._started.attempt,
                    checks=event.checks,
                    duration_ms=event.duration_ms,
                    reason=event.reason,
                    problems=self._earlier if event.status == "flaky" else event.problems,
                    folder=self._results / self._started.folder,
                    reused_after=self._started.reused_after,
                )
            )
