"""This module plans and runs many scenarios, with their retries and the games that they share."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Protocol

from tmlrun import __version__
from tmlrun.events import (
    ATTEMPTS_FOLDER,
    Event,
    Listener,
    RunFinished,
    RunStarted,
    ScenarioFinished,
    ScenarioStarted,
)
from tmlrun.interrupts import Interrupts
from tmlrun.problems import ExitCode, Problem, UsageError, exit_code_for_count, worst_exit_code
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.project import in_project_of, project_folder
from tmlrun.recipe.scenario import Scenario, walk_instructions
from tmlrun.runner.driver import PauseOptions
from tmlrun.runner.game import GameOptions, KeptGame, Session, Target
from tmlrun.runner.recorder import Recorder, milliseconds_since
from tmlrun.runner.registry import find_game
from tmlrun.runner.scenario_run import ScenarioRun, timestamp
from tmlrun.runner.selection import Case, Shard
from tmlrun.user_files import display_path


@dataclass(frozen=True)
class Retries:
    """This says how often a failed scenario is run again, and whether a later pass still fails."""

    count: int = 0
    fail_on_flaky: bool = False


@dataclass(frozen=True)
class Job:
    """A `Job` is a case together with what it runs on."""

    case: Case
    target: Target | None
    """None for a scenario that is skipped."""
    chain: int | None = None
    """For `--reuse`: the jobs with the same number run in one game, one after another."""
    ends_chain: bool = False
    """The last job stops the game as any scenario does, so that errors in stopping are seen."""


class Planner:
    """A `Planner` chooses the target for each scenario, and starts nothing."""

    def __init__(self, options: GameOptions, *, side_by_side: bool = False) -> None:
        self._options = options
        self._side_by_side = side_by_side
        self._targets: dict[tuple[Path, str, bool], Target] = {}

    def target_for(self, scenario: Scenario) -> Target:
        """Returns the target that the scenario's project sets up. Raises UsageError for none."""
        game, may_simulate = scenario.language.game, scenario.header.fallback == "sim"
        # A bundle is unpacked in a throw-away folder, and runs in the project that opens it.
        with nullcontext() if self._options.carried else in_project_of(scenario.file):
            key = (project_folder(), game, may_simulate)
            if key not in self._targets:
                self._targets[key] = find_game(game).target(
                    self._options, may_simulate=may_simulate
                )
        return self._targets[key]

    def plan(self, cases: Sequence[Case]) -> list[Job]:
        """Returns a job for each case. Raises UsageError with all that the targets can't do."""
        jobs = []
        problems: list[Problem] = []
        for case in cases:
            scenario = case.scenario
            target = None if scenario.header.skip else self.target_for(scenario)
            if target and target.only_one and self._side_by_side:
                raise UsageError(
                    f"scenarios can't run side by side, since there is only {target.only_one}",
                    "run one at a time, or on the simulator",
                )
            if target and case.repeat == 1:
                problems += target.review(scenario, Preview(scenario).calls)
            jobs.append(Job(case, target))
        if problems:
            raise UsageError.of(dict.fromkeys(problems))
        return jobs


def chain_for_reuse(jobs: Sequence[Job], workers: int) -> list[list[Job]]:
    """Groups jobs that can share a game, in chains short enough to keep every worker busy."""
    launches: dict[int, str | None] = {}
    groups: dict[object, list[Job]] = defaultdict(list)
    for index, job in enumerate(jobs):
        scenario = job.case.scenario
        if id(scenario) not in launches:
            launches[id(scenario)] = _launch_key(scenario, job.target)
        launch = launches[id(scenario)]
        groups[index if launch is None else (scenario.language.game, launch)].append(job)
    longest = math.ceil(len(jobs) / workers)
    chains: list[list[Job]] = []
    for group in groups.values():
        size = math.ceil(len(group) / math.ceil(len(group) / longest))
        for start in range(0, len(group), size):
            part = group[start : start + size]
            if len(part) > 1:
                part = [replace(job, chain=len(chains), ends_chain=job is part[-1]) for job in part]
            chains.append(part)
    return chains


def _launch_key(scenario: Scenario, target: Target | None) -> str | None:
    """Returns a key that is equal for scenarios that can share a game, or None if it can't."""
    # What an earlier scenario left could pass for the known bug, after that has been fixed.
    steps = walk_instructions(scenario.steps + scenario.finally_steps)
    if target is None or any("xfail" in step.option_nodes.entries for step in steps):
        return None
    return target.launch_to_share(scenario)


class JobRunner(Protocol):
    """A `JobRunner` runs jobs one at a time, in this process or in a worker."""

    def run_once(self, job: Job, folder: Path, emit: Listener) -> None:
        """Makes one attempt at the job, and emits all its events from start to finish."""


class _IdleGame(NamedTuple):
    """This is a running game that waits for the next job of its chain."""

    game: KeptGame
    chain: int
    last_scenario: str


class LocalRunner:
    """A `LocalRunner` runs jobs in this process, and keeps the game between those of a chain."""

    def __init__(self, interrupts: Interrupts, pausing: PauseOptions | None = None) -> None:
        self._interrupts = interrupts
        self._pausing = pausing
        self._idle: _IdleGame | None = None

    def run_once(self, job: Job, folder: Path, emit: Listener) -> None:
        """Makes one attempt at the job, and emits all its events from start to finish."""
        if self._idle and self._idle.chain != job.chain:
            self.close()
        scenario, target = replace(job.case.scenario, open_ended=bool(self._pausing)), job.target
        reused_after = self._idle.last_scenario if self._idle else None
        run = ScenarioRun(scenario, target, folder, emit, self._interrupts, reused_after)
        if target:
            if job.chain is None:
                session = target.session(scenario, run.recorder)
            else:
                session = self._shared_session(job, target, run.recorder)
            try:
                run.run_recipe(target, session, self._pausing)
                # Anything but a pass may have left the game in any state.
                passed = run.verdict.is_pass() and not self._interrupts.count
                if passed and job.chain is not None and not job.ends_chain:
                    with run.verdict.catching_errors():
                        if game := session.release():
                            self._idle = _IdleGame(game, job.chain, scenario.name)
            finally:
                run.close_session(session)
        run.finish()

    def close(self) -> None:
        """Stops the game that was kept for a next job, if there is one."""
        idle, self._idle = self._idle, None
        if idle:
            idle.game.end()

    def _shared_session(self, job: Job, target: Target, recorder: Recorder) -> Session:
        """Returns a session for a job of a chain, which takes over any idle game."""
        game = None
        if self._idle:
            recorder.note(f'this game is reused: "{self._idle.last_scenario}" ran in it before')
            game = self._idle.game
        session = target.shared_session(job.case.scenario, recorder, game, is_last=job.ends_chain)
        self._idle = None
        return session


class Suite:
    """A `Suite` runs jobs and tallies them. Several threads may, each with an `emit` of its own."""

    def __init__(
        self,
        results: Path,
        emit: Listener,
        scenario_reports: Callable[[], Listener],
        interrupts: Interrupts,
        retries: Retries,
        *,
        fail_fast: bool,
    ) -> None:
        self.results = results
        self.emit = emit
        self.interrupts = interrupts
        self._scenario_reports = scenario_reports
        self._retries = retries
        self._fail_fast = fail_fast
        self.verdicts: list[ScenarioFinished] = []
        self._stopped = False

    @property
    def is_stopped(self) -> bool:
        """Returns whether an interrupt or `--fail-fast` keeps further jobs from starting."""
        return self._stopped or bool(self.interrupts.count)

    def start(
        self, total: int, shard: Shard | None = None, required: int = 0, cases: Sequence[Case] = ()
    ) -> None:
        """Emits the start of a run of `total` scenarios, of which `required` must run."""
        self.total, self._required, self._started = total, required, time.monotonic()
        part = (shard.index, shard.count) if shard else None
        firsts = (case for case in cases if case.repeat == 1)
        planned = tuple((display_path(case.scenario.file), case.name) for case in firsts)
        self.emit(RunStarted(__version__, timestamp(), total, shard=part, planned=planned))

    def run(self, jobs: Sequence[Job], runner: JobRunner, emit: Listener | None = None) -> None:
        """Runs the jobs in order, each with its retries, until the suite is stopped."""
        for job in jobs:
            if self.is_stopped:
                return
            listener, folder = self.scenario_listener(emit), self.results / job.case.folder
            attempts = _Attempts(job.case.name, self._retries, listener, self.interrupts)
            runner.run_once(job, folder, attempts.relay)
            while attempts.prepare_retry(folder):
                runner.run_once(job, folder, attempts.relay)

    def scenario_listener(self, emit: Listener | None = None) -> Listener:
        """Returns a listener that writes one scenario's events to all reports, and tallies it."""
        reports, run_reports = self._scenario_reports(), emit or self.emit

        def report_and_tally(event: Event) -> None:
            """Sends an event to the reports, and counts the scenario once it has finished."""
            reports(event)
            run_reports(event)
            if isinstance(event, ScenarioFinished) and not event.will_retry:
                self.verdicts.append(event)
                if event.exit_code == ExitCode.INTERRUPTED or (event.exit_code and self._fail_fast):
                    self._stopped = True

        return report_and_tally

    def finish(self) -> RunFinished:
        """Emits the end of the run with its exit code, and returns that event."""
        codes = [verdict.exit_code for verdict in self.verdicts]
        if self.interrupts.count:
            codes.append(ExitCode.INTERRUPTED)
        ran = sum(verdict.status != "skipped" for verdict in self.verdicts)
        codes.append(exit_code_for_count(ran, self._required))
        duration_ms, not_run = milliseconds_since(self._started), self.total - len(self.verdicts)
        finished = RunFinished(worst_exit_code(codes), duration_ms, not_run, self._required)
        self.emit(finished)
        return finished


class _Attempts:
    """This numbers one scenario's attempts, decides on retries, and marks a later pass as flaky."""

    def __init__(self, name: str, retries: Retries, emit: Listener, interrupts: Interrupts) -> None:
        self._name = name
        self._retries = retries
        self._emit = emit
        self._interrupts = interrupts
        self._number = 1
        self._started: ScenarioStarted
        self._finished: ScenarioFinished | None = None
        self._reused_after: str | None = None
        """The scenario whose game the first attempt had. Any later attempt has a fresh game."""

    def relay(self, event: Event) -> None:
        """Passes an event on, with the attempt's number in a start and the verdict in a finish."""
        if isinstance(event, ScenarioStarted):
            event = self._started = replace(event, name=self._name, attempt=self._number)
            self._reused_after = self._reused_after or event.reused_after
        elif isinstance(event, ScenarioFinished):
            event = self._combine_with_earlier(event)
            event = self._finished = replace(event, will_retry=self._should_retry(event))
        self._emit(event)

    def prepare_retry(self, folder: Path) -> bool:
        """Returns whether to run again, once the last attempt's results have been moved aside."""
        assert self._finished is not None
        if not self._finished.will_retry:
            return False
        archive = folder / ATTEMPTS_FOLDER / str(self._number)
        self._number += 1
        try:
            archive.mkdir(parents=True)
            for entry in list(folder.iterdir()):
                if entry.name != ATTEMPTS_FOLDER:
                    entry.rename(archive / entry.name)
        except OSError as error:
            message = f"it can't be run again: its results can't be set aside: {error.strerror}"
            problem = Problem(message, "check the disk and its permissions")
            problems = (*self._finished.problems, problem)
            self._emit(replace(self._started, attempt=self._number, reused_after=None))
            self._emit(ScenarioFinished("error", ExitCode.SETUP_FAILED, 0, 0, problems=problems))
            return False
        return True

    def _combine_with_earlier(self, event: ScenarioFinished) -> ScenarioFinished:
        """Returns an attempt's verdict in view of the one before: a pass after it is flaky."""
        earlier = self._finished
        if earlier is None or event.exit_code:
            return event
        if event.status == "skipped":
            # A skip shows nothing, so a failure stands.
            return replace(earlier, duration_ms=event.duration_ms) if earlier.exit_code else event
        if self._reused_after is not None and self._number == 2:
            how = "failed" if earlier.exit_code else "was skipped"
            where = f'in the game that "{self._reused_after}" had used'
            reason = f"order-dependent: it {how} {where}, but not in a new one"
            event = replace(event, reason=reason)
        code = ExitCode.FAILED if self._retries.fail_on_flaky else ExitCode.PASSED
        return replace(event, status="flaky", exit_code=code)

    def _should_retry(self, event: ScenarioFinished) -> bool:
        """Returns whether a scenario whose attempt ended like this gets another."""
        if self._interrupts.count or event.exit_code == ExitCode.INTERRUPTED:
            return False
        # A later pass can't make up for an exception, a logged error or a crash.
        if any(problem.fault for problem in event.problems):
            return False
        retries = self._retries.count
        if self._reused_after is not None:
            if self._number == 1:
                return event.status != "passed" and not event.would_recur
            # The first attempt in a fresh game doesn't count against --retries.
            retries += 1
        may_differ = event.status == "failed" or event.exit_code == ExitCode.SETUP_FAILED
        return may_differ and self._number <= retries
