"""This module defines the results that `tmlrun.load` and `tmlrun.run` return."""

from dataclasses import dataclass
from pathlib import Path

import click

from tmlrun.events import NEEDS_CLIENT, Event, ScenarioFinished, Status
from tmlrun.problems import ExitCode, Problem
from tmlrun.reports import formatting
from tmlrun.reports.formatting import format_problem, printable
from tmlrun.reports.tally import AttemptResult, RunTally, substitutes_in


@dataclass(frozen=True)
class ScenarioInfo:
    """A `ScenarioInfo` describes a scenario that has been loaded, but not run."""

    name: str
    file: Path
    tags: tuple[str, ...]
    skip: str | None
    """Why it wouldn't run."""


@dataclass(frozen=True)
class ScenarioResult:
    """A `ScenarioResult` says how one scenario ended, after all its attempts."""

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
    stand_in: bool = False
    """It ran on the stand-in, for which `simulated` is true as well."""
    caveats: tuple[str, ...] = ()
    """What makes its result say less than it seems to."""
    ran: bool = True
    """False if it was skipped, or if its set-up failed."""
    same_cause_as: str | None = None
    """The name of an earlier scenario that ended with the same problems."""
    bot: bool = False
    """A player inside the server took a client's place."""
    needs_client: bool = False
    """It was skipped midway, because the bot came to code that needs a client."""
    seed: int | None = None
    """What the game's random numbers followed from; None if no game was seeded."""
    replay: str | None = None
    """For a failure: the command that runs this scenario alone again."""


@dataclass(frozen=True)
class RunResult:
    """A `RunResult` says how a whole run ended. It is true only if the run passed."""

    exit_code: ExitCode
    scenarios: tuple[ScenarioResult, ...]
    folder: Path
    problems: tuple[Problem, ...]
    """Reports that couldn't be written."""
    not_run: int = 0
    """How many scenarios were left out because the run ended early."""
    required: int = 0

    @property
    def ran(self) -> int:
        """Returns how many scenarios ran, without those skipped or not set up."""
        return sum(scenario.ran for scenario in self.scenarios)

    @property
    def total(self) -> int:
        """Returns how many scenarios were selected."""
        return len(self.scenarios) + self.not_run

    @property
    def ok(self) -> bool:
        return self.exit_code == ExitCode.PASSED

    def __bool__(self) -> bool:
        # Else `assert tmlrun.run(...)` could never fail.
        return self.ok

    def __str__(self) -> str:
        lines = [formatting.format_ran_count(self.ran, self.total)]
        if self.ran < self.required:
            lines[0] += f"; {formatting.format_too_few_ran(self.required)}"
        for scenario in self.scenarios:
            lines.append(printable(_format_status_line(scenario)))
            if not scenario.same_cause_as:
                lines += map(format_problem, scenario.problems)
            if scenario.replay:
                lines.append(formatting.format_replay(scenario.replay))
        return click.unstyle("\n".join([*lines, *map(format_problem, self.problems)]))


def _format_status_line(scenario: ScenarioResult) -> str:
    line = f"{scenario.name}: {NEEDS_CLIENT if scenario.needs_client else scenario.status}"
    for substitute in substitutes_in(scenario):
        line += f" ({substitute.label})"
    if scenario.same_cause_as:
        line += f", {formatting.format_same_cause(scenario.same_cause_as)}"
    return line + "".join(f"; caveat: {caveat}" for caveat in scenario.caveats)


class ResultCollector:
    """This listener builds a `ScenarioResult` for each scenario from a run's events."""

    def __init__(self, results: Path) -> None:
        self.scenarios: list[ScenarioResult] = []
        self._tally = RunTally()
        self._results = results.absolute()

    def __call__(self, event: Event) -> None:
        self._tally.add(event)
        if isinstance(event, ScenarioFinished) and not event.will_retry:
            self.scenarios.append(self._to_result(self._tally.scenarios[-1]))

    def _to_result(self, outcome: AttemptResult) -> ScenarioResult:
        started, finished = outcome.started, outcome.finished
        with_problems = outcome.earlier[-1] if finished.status == "flaky" else outcome
        return ScenarioResult(
            name=started.name,
            file=started.file,
            status=finished.status,
            simulated=outcome.simulated,
            attempts=started.attempt,
            checks=finished.checks,
            duration_ms=finished.duration_ms,
            reason=finished.reason,
            problems=with_problems.finished.problems,
            folder=self._results / started.folder,
            reused_after=started.reused_after,
            stand_in=outcome.stand_in,
            caveats=finished.caveats,
            ran=outcome.ran,
            same_cause_as=outcome.same_cause_as,
            bot=outcome.bot,
            needs_client=finished.needs_client,
            seed=finished.seed,
            replay=outcome.replay,
        )
