"""This module plans and runs many scenarios, with their retries and the games that they share."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from tmlrun import __version__, events
from tmlrun.events import Event, Listener, RunFinished, ScenarioFinished, ScenarioStarted
from tmlrun.interrupts import Interrupts
from tmlrun.polling import retry_file_access
from tmlrun.problems import ExitCode, Problem, UsageError, exit_code_for_count, worst_exit_code
from tmlrun.recipe.preview import planned_calls
from tmlrun.recipe.project import in_project_of, project_folder
from tmlrun.recipe.scenario import Scenario, walk_instructions
from tmlrun.runner.driver import PauseOptions
from tmlrun.runner.game import GameOptions, KeptGame, Target
from tmlrun.runner.loading import find_game
from tmlrun.runner.overlap import EarlyGame, Overlap
from tmlrun.runner.recorder import milliseconds_since
from tmlrun.runner.replay import Replay
from tmlrun.runner.rewound_trials import RewoundTrials
from tmlrun.runner.scenario_run import ScenarioRun, utc_timestamp
from tmlrun.runner.seeds import Seed, choose_seed
from tmlrun.runner.selection import Case, Shard
from tmlrun.runner.verdict import has_crash

_SUBJECTS_PER_START = 150
"""About so many of a sweep's last subjects take as long as a game takes to start."""
_MOST_CRASHES_SHRUNK = 3
"""Each costs a start, and one bug may crash any number of subjects."""
_NOT_REUSED_FOR_SEED = (
    "the last game isn't reused: a mod drew random numbers while it started, and this scenario "
    "has another seed; --seed gives all the same one"
)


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
    seed: Seed
    """A retry has the same one, so that it can't turn a failure by chance into a pass."""
    chain: int | None = None
    """For `--reuse`: the jobs with the same number run in one game, one after another."""
    ends_chain: bool = False
    """The last job stops the game as any scenario does, so that errors in stopping are seen."""
    following: "Job | None" = None
    """The job that is likely to need a new game next in this process, which may start early."""
    is_retry: bool = False
    """A retry has a fresh game."""

    @property
    def game_key(self) -> int | str:
        """Returns a value that is equal for the jobs that can use one game."""
        return self.case.folder if self.chain is None else self.chain


RunOnce = Callable[[Job, Path, Listener], None]
"""It makes one attempt at a job, here or in a worker, and emits all the events of that."""


@dataclass
class Planner:
    """A `Planner` chooses the target for each scenario, and starts nothing."""

    options: GameOptions
    side_by_side: bool = False
    _targets: dict[tuple[Path, str, bool], Target] = field(default_factory=dict)

    def target_for(self, scenario: Scenario) -> Target:
        """Returns the target that the scenario's project sets up. Raises UsageError for none."""
        game = find_game(scenario.language.game)
        if self.options.bot:
            game.require_bot()
        may_simulate = scenario.header.fallback == "sim" and not self.options.bot
        # A bundle is unpacked in a throw-away folder, and runs in the project that opens it.
        with nullcontext() if self.options.carried else in_project_of(scenario.file):
            key = (project_folder(), scenario.language.game, may_simulate)
            if key not in self._targets:
                self._targets[key] = game.target(self.options, may_simulate=may_simulate)
        if self.options.coverage and not self._targets[key].measures_coverage:
            message = "--coverage needs a tModLoader that tmlrun starts, with a mod under test"
            raise UsageError(message, "leave out --coverage, or else --sim and --attach")
        return self._targets[key]

    def plan(self, cases: Sequence[Case]) -> list[Job]:
        """Returns a job for each case. Raises UsageError with all that the targets can't do."""
        jobs = []
        problems: list[Problem] = []
        skip_reasons: dict[int, str] = {}
        for case in cases:
            scenario = case.scenario
            target = None if scenario.header.skip else self.target_for(scenario)
            if target and target.only_one and self.side_by_side:
                raise UsageError(
                    f"scenarios can't run side by side, since there is only {target.only_one}",
                    "run one at a time, or on the simulator",
                )
            if target and case.repeat == 1:
                calls = planned_calls(scenario)
                if reason := target.reason_to_skip(scenario, calls):
                    skip_reasons[id(scenario)] = reason
                else:
                    problems += target.review(scenario, calls)
            reason = skip_reasons.get(id(scenario))
            seed = choose_seed(scenario, self.options.seed, case.repeat)
            jobs.append(
                Job(case.skipped(reason), None, seed) if reason else Job(case, target, seed)
            )
        if problems:
            raise UsageError.of(dict.fromkeys(problems))
        return jobs


def chain_for_reuse(jobs: Sequence[Job], workers: int) -> list[list[Job]]:
    """Groups jobs that can share a game, in chains short enough to keep every worker busy."""
    launches: dict[int, str | None] = {}
    groups: dict[object, list[Job]] = defaultdict(list)
    for index, job in enumerate(jobs):
        scenario = job.case.scenario
        if job.target and id(scenario) not in launches:
            # What an earlier scenario left could pass for the known bug, after that has been fixed.
            steps = walk_instructions(scenario.steps + scenario.finally_steps)
            has_xfail = any("xfail" in step.option_nodes.entries for step in steps)
            launches[id(scenario)] = None if has_xfail else job.target.launch_to_share(scenario)
        launch = launches.get(id(scenario))
        groups[index if launch is None else (scenario.language.game, launch)].append(job)
    longest = math.ceil(len(jobs) / workers)
    chains: list[list[Job]] = []
    for key, group in groups.items():
        size = math.ceil(len(group) / math.ceil(len(group) / longest))
        for start in range(0, len(group), size):
            part = group[start : start + size]
            # A subject's finding is shrunk in its game, even if no other follows.
            if len(part) > 1 or (part[0].case.scenario.sweep_kind and isinstance(key, tuple)):
                part = [replace(job, chain=len(chains), ends_chain=job is part[-1]) for job in part]
            chains.append(part)
    return chains


def link_jobs(jobs: Sequence[Job], later: Sequence[Job] = ()) -> list[Job]:
    """Returns the jobs, each with the next that needs a game, among them or the `later` ones."""
    linked = []
    firsts = {job.game_key: job for job in reversed(jobs)}
    following = next((job for job in later if job.target), None)
    left_in_chain = 0
    for job in reversed(jobs):
        left_in_chain = 0 if job.ends_chain else left_in_chain + 1
        linked.append(replace(job, following=following))
        is_followed = following and following.game_key != job.game_key
        # Near the end of a sweep's chain, the next chain's game is worth more than a spare.
        is_near_end = job.case.scenario.sweep_kind and left_in_chain < _SUBJECTS_PER_START
        if job.target and (firsts[job.game_key] is job or not (is_near_end and is_followed)):
            following = job
    return linked[::-1]


@dataclass
class LocalRunner:
    """A `LocalRunner` runs jobs in this process, and keeps the game between those of a chain."""

    interrupts: Interrupts
    pausing: PauseOptions | None = None
    overlap: Overlap | None = None
    _early_for: Job | None = None
    _not_started: int | str | None = None
    """The key of a game that could not start early, as when its world is yet to be made."""
    _crashes: int = 0
    _kept: KeptGame | None = None
    _kept_by: Job | None = None
    _kept_for_seed: int | None = None
    """The only seed for which the kept game is like a fresh one, if its start depended on that."""

    def run_once(self, job: Job, folder: Path, emit: Listener) -> None:
        """Makes one attempt at the job, and emits all its events from start to finish."""
        scenario, target = job.case.scenario, job.target
        # A sweep confirms a finding beside its own game, whose code .NET has optimised by now.
        is_beside = bool(job.is_retry and scenario.sweep_kind) and self._start_second_game(job)
        if self._kept_by and not is_beside and (job.is_retry or self._kept_by.chain != job.chain):
            self._end_kept_game()
        needs_other_seed = self._kept_by and self._kept_for_seed not in (None, job.seed.number)
        if needs_other_seed:
            self._end_kept_game()
        if self.pausing:
            scenario = replace(scenario, open_ended=True)
        reused_after = self._kept_by.case.scenario.name if self._kept_by and not is_beside else None
        run = ScenarioRun(scenario, target, folder, emit, self.interrupts, job.seed, reused_after)
        if reused_after is not None:
            run.recorder.note(f'this game is reused: "{reused_after}" ran in it before')
        elif needs_other_seed:
            run.recorder.note(_NOT_REUSED_FOR_SEED)
        if target:
            self._run_in_game(job, run, target, is_beside=is_beside)
            has_failed = run.verdict.status == "failed"
            if is_beside and not has_failed:
                # Something has outlasted a rewind there.
                self._end_kept_game()
            if has_failed and scenario.sweep_kind and reused_after is None:
                self._shrink_finding(job, run, target)
        run.finish()

    def _run_in_game(self, job: Job, run: ScenarioRun, target: Target, *, is_beside: bool) -> None:
        """Runs the recipe in the kept game or a new one, and keeps that if it is still needed."""
        is_subject, kept = bool(run.scenario.sweep_kind), None if is_beside else self._kept
        if job.chain is None:
            session = target.session(run.scenario, run.recorder)
        else:
            is_last = is_beside or (job.ends_chain and not is_subject)
            session = target.shared_session(job.case.scenario, run.recorder, kept, is_last=is_last)
        if kept:
            self._kept = self._kept_by = None
        try:
            if self.overlap:
                self._plan_overlap(job, self.overlap, is_reused=kept is not None)
                session.use_overlap(self.overlap)
            run.run_recipe(target, session, self.pausing)
            is_needed = not job.ends_chain or (is_subject and run.verdict.status == "failed")
            if is_needed and job.chain is not None and not is_beside and run.leaves_game_usable():
                with run.verdict.catching_errors():
                    if game := session.release():
                        self._keep(game, job, run)
        finally:
            run.close_session(session)

    def _keep(self, game: KeptGame, job: Job, run: ScenarioRun) -> None:
        self._kept, self._kept_by = game, job
        self._kept_for_seed = job.seed.number if run.recorder.start_used_seed else None

    def close(self) -> None:
        """Stops any game that was kept or started for a next job."""
        try:
            self._end_kept_game()
        finally:
            if self.overlap:
                self.overlap.discard()

    def _shrink_finding(self, job: Job, run: ScenarioRun, target: Target) -> None:
        """Shortens the recipe of a sweep's finding, with trials in the kept game or a new one."""
        is_crash = has_crash(run.verdict.problems)
        self._crashes += is_crash
        if job.chain is None or (is_crash and self._crashes > _MOST_CRASHES_SHRUNK):
            return
        trials = RewoundTrials(run, target, self._kept)
        self._kept = self._kept_by = None
        try:
            trials.shrink()
        finally:
            if trials.game:
                self._keep(trials.game, job, run)

    def _plan_overlap(self, job: Job, overlap: Overlap, *, is_reused: bool) -> None:
        """Ends an early game that is of no use to this job, and says which to start next."""
        assert job.target
        overlap.start_game = partial(self._start_following, job, overlap)
        # Beside a reused game it is the next chain's, or else a spare for when this one is lost.
        wanted = job.following if is_reused and job.following else job
        if self._early_for and self._early_for.game_key != wanted.game_key:
            overlap.discard()
        if is_reused:
            if not job.target.allows_start_beside(job.case.scenario, overlap.start_seconds):
                overlap.discard()
            overlap.start_next()

    def _start_second_game(self, job: Job) -> bool:
        """Returns whether the job has a fresh game beside the kept one, and starts it if needed."""
        if not (self._kept and (overlap := self.overlap)):
            return False
        if self._early_for and self._early_for.game_key != job.game_key:
            overlap.discard()
        overlap.start_game = partial(self._start_early, job, job, overlap)
        overlap.end_kept_game = self._end_kept_game
        overlap.start_next()
        return overlap.game is not None

    def _start_following(self, job: Job, overlap: Overlap) -> EarlyGame | None:
        """Starts the game of the job after this one, unless it is a spare that costs too much."""
        following = job.following
        if following and job.case.scenario.sweep_kind and following.game_key == job.game_key:
            if not overlap.allows_spare():
                return None
            overlap.has_had_spare = True
        return self._start_early(job, following, overlap)

    def _start_early(self, job: Job, following: Job | None, overlap: Overlap) -> EarlyGame | None:
        """Starts the game of `following` while the job runs, if both can overlap."""
        seconds = overlap.start_seconds
        if not (following and following.target and job.target) or self.interrupts.count:
            return None
        is_hopeless = following.game_key == self._not_started
        if is_hopeless or not job.target.allows_start_beside(job.case.scenario, seconds):
            return None
        self._early_for = following
        scenario, is_shared = following.case.scenario, following.chain is not None
        game = following.target.start_early(scenario, following.seed, seconds, is_shared=is_shared)
        if not game and following.game_key != job.game_key:
            self._not_started = following.game_key
        return game

    def _end_kept_game(self) -> None:
        game, self._kept, self._kept_by = self._kept, None, None
        if game:
            game.end()


@dataclass
class Suite:
    """A `Suite` runs jobs and tallies them. Several threads may, each with an `emit` of its own."""

    results: Path
    emit: Listener
    scenario_reports: Callable[[], Listener]
    interrupts: Interrupts
    retries: Retries
    fail_fast: bool
    replay: Replay | None = None
    verdicts: list[ScenarioFinished] = field(default_factory=list)
    _stopped: bool = False
    _confirmed: set[str] = field(default_factory=set)
    """The causes of the failures that a sweep has seen in a fresh game."""

    def is_stopped(self) -> bool:
        """Returns whether an interrupt or `--fail-fast` keeps further jobs from starting."""
        return self._stopped or bool(self.interrupts.count)

    def start(
        self, total: int, shard: Shard | None = None, required: int = 0, cases: Sequence[Case] = ()
    ) -> None:
        """Emits the start of a run of `total` scenarios, of which `required` must run."""
        self.total, self._required, self._started = total, required, time.monotonic()
        part = (shard.index, shard.count) if shard else None
        planned = tuple(case.file_and_name for case in cases if case.repeat == 1)
        self.emit(
            events.RunStarted(__version__, utc_timestamp(), total, shard=part, planned=planned)
        )

    def run(self, jobs: Sequence[Job], run_once: RunOnce, emit: Listener | None = None) -> None:
        """Runs the jobs in order, each with its retries, until the suite is stopped."""
        for job in jobs:
            if self.is_stopped():
                return
            listener, folder = self.scenario_listener(emit), self.results / job.case.folder
            attempts = _Attempts(
                job.case, self.retries, listener, self.interrupts, self.replay, self._confirmed
            )
            run_once(job, folder, attempts.relay)
            while attempts.prepare_retry(folder):
                run_once(replace(job, is_retry=True), folder, attempts.relay)

    def scenario_listener(self, emit: Listener | None = None) -> Listener:
        """Returns a listener that writes one scenario's events to all reports, and tallies it."""
        reports, run_reports = self.scenario_reports(), emit or self.emit

        def report_and_tally(event: Event) -> None:
            reports(event)
            run_reports(event)
            if isinstance(event, ScenarioFinished) and not event.will_retry:
                self.verdicts.append(event)
                if event.exit_code == ExitCode.INTERRUPTED or (event.exit_code and self.fail_fast):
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


def _causes_of(finished: ScenarioFinished) -> set[str]:
    """Returns the signatures of a failure's faults, or else its messages. A crash may have ""."""
    faults = {each.signature for each in finished.problems if each.fault}
    return faults or {each.message for each in finished.problems}


@dataclass
class _Attempts:
    """This numbers one scenario's attempts, decides on retries, and marks a later pass as flaky."""

    case: Case
    retries: Retries
    emit: Listener
    interrupts: Interrupts
    replay: Replay | None
    confirmed: set[str]
    _number: int = 1
    _started: ScenarioStarted = field(init=False)
    _finished: ScenarioFinished | None = None
    _reused_after: str | None = None
    """The scenario whose game the first attempt had. Any later attempt has a fresh game."""
    _has_had_fault: bool = False

    def relay(self, event: Event) -> None:
        """Passes an event on, with the attempt's number in a start and the verdict in a finish."""
        if isinstance(event, ScenarioStarted):
            event = self._started = replace(event, name=self.case.name, attempt=self._number)
            self._reused_after = self._reused_after or event.reused_after
        elif isinstance(event, ScenarioFinished):
            if self._started.sweep_kind and self._started.reused_after is None:
                self.confirmed.update(_causes_of(event))
            self._has_had_fault |= any(problem.fault for problem in event.problems)
            event = self._combine_with_earlier(self._add_replay_command(event))
            event = self._finished = replace(event, will_retry=self._should_retry(event))
        self.emit(event)

    def prepare_retry(self, folder: Path) -> bool:
        """Returns whether to run again, once the last attempt's results have been moved aside."""
        assert self._finished is not None
        if not self._finished.will_retry:
            return False
        archive = folder / events.ATTEMPTS_FOLDER / str(self._number)
        self._number += 1
        try:
            archive.mkdir(parents=True)
            for entry in list(folder.iterdir()):
                if entry.name != events.ATTEMPTS_FOLDER:
                    retry_file_access(partial(entry.rename, archive / entry.name))
        except OSError as error:
            message = f"it can't be run again: its results can't be set aside: {error.strerror}"
            problem = Problem(message, "check the disk and its permissions")
            problems = (*self._finished.problems, problem)
            self.emit(replace(self._started, attempt=self._number, reused_after=None))
            self.emit(ScenarioFinished("error", ExitCode.SETUP_FAILED, 0, 0, problems=problems))
            return False
        return True

    def _add_replay_command(self, event: ScenarioFinished) -> ScenarioFinished:
        """Returns a failure with the command that replays it, and any other verdict as it is."""
        if not self.replay or event.exit_code in (ExitCode.PASSED, ExitCode.INTERRUPTED):
            return event
        # What failed in a reused game may pass alone. Its attempt in a fresh game will tell.
        if self._started.reused_after is not None and self._should_retry(event):
            return event
        return replace(event, replay=self.replay.command(self.case, self._started, event.seed))

    def _combine_with_earlier(self, event: ScenarioFinished) -> ScenarioFinished:
        """Returns an attempt's verdict in view of the one before: a pass after it is flaky."""
        earlier = self._finished
        if earlier is None or event.exit_code:
            return event
        # A subject that was only not exercised has run all its steps.
        if event.status == "skipped" and (event.problems or not self._started.sweep_kind):
            # A skip shows nothing, so a failure stands.
            return replace(earlier, duration_ms=event.duration_ms) if earlier.exit_code else event
        if self._reused_after is not None and self._number == 2:
            how = "failed" if earlier.exit_code else "was skipped"
            where = f'in the game that "{self._reused_after}" had used'
            reason = f"order-dependent: it {how} {where}, but not in a new one"
            if fault := next((each for each in earlier.problems if each.fault), None):
                reason += f": {fault.message}"
            event = replace(event, reason=reason)
        # A fault that a fresh game doesn't repeat may be a bug that only sometimes shows.
        fails = self.retries.fail_on_flaky or self._has_had_fault
        code = ExitCode.FAILED if fails else ExitCode.PASSED
        return replace(event, status="flaky", exit_code=code)

    def _should_retry(self, event: ScenarioFinished) -> bool:
        """Returns whether a scenario whose attempt ended like this gets another."""
        if self.interrupts.count or event.exit_code == ExitCode.INTERRUPTED:
            return False
        has_fault = any(problem.fault for problem in event.problems)
        retries = self.retries.count
        if self._reused_after is not None:
            # The verdict is a fresh game's, and something may have outlasted the rewind.
            if self._number == 1 and self._started.sweep_kind:
                causes = _causes_of(event)
                return bool(event.exit_code) and ("" in causes or not causes <= self.confirmed)
            if self._number == 1:
                return event.status != "passed" and (has_fault or not event.would_recur)
            # The first attempt in a fresh game doesn't count against --retries.
            retries += 1
        # A later pass can't make up for an exception, a logged error or a crash.
        if has_fault:
            return False
        may_differ = event.status == "failed" or event.exit_code == ExitCode.SETUP_FAILED
        return may_differ and self._number <= retries
