"""A run of many scenarios, once it is known that each of them can run."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tmlrun import __version__
from tmlrun.events import Event, Listener, RunFinished, RunStarted, ScenarioFinished
from tmlrun.exit_codes import ExitCode, exit_code_for_count, worst
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.files import shown
from tmlrun.recipe.preview import Preview
from tmlrun.runner.attempts import Attempt, Attempts, Retries
from tmlrun.runner.game import Game, GameOptions, Target
from tmlrun.runner.interrupts import Interrupts
from tmlrun.runner.reuse import Link
from tmlrun.runner.scenario_run import now, run_scenario
from tmlrun.runner.selection import Case, Shard
from tmlrun.runner.targets import Targets


@dataclass(frozen=True)
class Job:
    case: Case
    target: Target | None
    """None for a scenario that is skipped."""
    link: Link | None = None
    """Set if it shares its game with other jobs."""


class Planner:
    """Finds the game for each scenario, and starts nothing."""

    def __init__(
        self, find_game: Callable[[str], Game], options: GameOptions, *, side_by_side: bool = False
    ) -> None:
        self._targets = Targets(find_game, options)
        self._side_by_side = side_by_side

    def plan(self, cases: Sequence[Case]) -> list[Job]:
        """Raises UsageError with all that the games can't do."""
        jobs = []
        problems: list[Problem] = []
        for case in cases:
            scenario, target = case.scenario, None
            if not scenario.header.skip:
                target = self._targets.of(scenario)
            if target and target.only_one and self._side_by_side:
                raise UsageError(
                    f"scenarios can't run side by side, since there is only {target.only_one}",
                    "run one at a time, or on the simulator",
                )
            if target and case.repeat == 1:
                problems += target.review(scenario, Preview(scenario).uses)
            jobs.append(Job(case, target))
        if problems:
            raise UsageError.of(dict.fromkeys(problems))
        return jobs


class Suite:
    """Keeps the tally. Several threads may run its jobs, each with an `emit` of its own."""

    def __init__(
        self,
        results: Path,
        emit: Listener,
        scenario_reports: Callable[[], Listener],
        retries: Retries,
        *,
        fail_fast: bool = False,
    ) -> None:
        self.emit = emit
        self.interrupts = Interrupts()
        self.results = results.absolute()
        self._scenario_reports = scenario_reports
        self._retries = retries
        self._fail_fast = fail_fast
        self._verdicts: list[ScenarioFinished] = []
        self._stopped = False

    @property
    def is_stopped(self) -> bool:
        return self._stopped or bool(self.interrupts.count)

    def start(
        self, total: int, shard: Shard | None = None, required: int = 0, cases: Sequence[Case] = ()
    ) -> None:
        self.total, self._required, self._started = total, required, time.monotonic()
        part = (shard.index, shard.count) if shard else None
        planned = tuple(
            (shown(case.scenario.file), case.name) for case in cases if case.repeat == 1
        )
        self.emit(RunStarted(__version__, now(), total, shard=part, planned=planned))

    def run(
        self, job: Job, attempt: Attempt | None = None, emit: Listener | None = None
    ) -> ScenarioFinished:
        """With its retries; in this process, unless `attempt` does it elsewhere."""
        case, listeners = job.case, (self._scenario_reports(), emit or self.emit)
        folder = self.results / case.folder

        def tell(event: Event) -> None:
            with self.interrupts.held():
                for listener in listeners:
                    listener(event)

        here = partial(run_scenario, case.scenario, job.target, folder, interrupts=self.interrupts)
        attempts = Attempts(case.name, folder, self._retries, tell, self.interrupts)
        verdict = attempts.run(attempt or here)
        self._verdicts.append(verdict)
        if verdict.exit_code == ExitCode.INTERRUPTED or (verdict.exit_code and self._fail_fast):
            self._stopped = True
        return verdict

    def finish(self) -> ExitCode:
        codes = [verdict.exit_code for verdict in self._verdicts]
        if self.interrupts.count:
            codes.append(ExitCode.INTERRUPTED)
        ran = sum(verdict.status != "skipped" for verdict in self._verdicts)
        codes.append(exit_code_for_count(ran, self._required))
        duration_ms = round((time.monotonic() - self._started) * 1000, 1)
        not_run = self.total - len(self._verdicts)
        self.emit(RunFinished(worst(codes), duration_ms, not_run, self._required))
        return worst(codes)
