"""From paths to results, in two moves: `choose` the scenarios, then `execute` them."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from tmlrun.api.loading import load_recipes
from tmlrun.api.out_folder import keep_out_of_builds
from tmlrun.api.results import ResultCollector, RunResult
from tmlrun.bundles.names import is_bundle
from tmlrun.events import Listener, ScenarioFinished
from tmlrun.exit_codes import ExitCode, worst
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.files import find_recipes
from tmlrun.reports import results_folder
from tmlrun.reports.fan_out import FanOut
from tmlrun.reports.wiring import run_reports, scenario_reports
from tmlrun.runner.attempts import Retries
from tmlrun.runner.game import GameOptions
from tmlrun.runner.pausing import Pausing
from tmlrun.runner.registry import find_game
from tmlrun.runner.reuse import Shelf, Turn, chains
from tmlrun.runner.scenario_run import run_scenario
from tmlrun.runner.selection import Case, Selection, cases_of, select
from tmlrun.runner.suite import Job, Planner, Suite

MOST_WORKERS = 64
MOST_RETRIES = 100

Views = Callable[[Path], Mapping[str, Listener]]
"""Further readers of the run's events, made once its folder is known."""


@dataclass(frozen=True)
class Request:
    paths: Sequence[Path]
    overrides: Mapping[str, Any] = field(default_factory=dict)
    selection: Selection = field(default_factory=Selection)
    options: GameOptions = field(default_factory=GameOptions)
    retries: Retries = field(default_factory=Retries)
    fail_fast: bool = False
    jobs: int = 1
    out: Path | None = None
    pausing: Pausing | None = None
    """Needs one job, and no `cancel`."""
    reuse: bool = False

    def __post_init__(self) -> None:
        if not self.paths:
            raise UsageError("no recipe is named", "name a recipe, or a folder of them")
        if not 1 <= self.jobs <= MOST_WORKERS:
            raise UsageError(f"-j got {self.jobs}", f"give from 1 to {MOST_WORKERS} games")
        if not 0 <= self.retries.count <= MOST_RETRIES:
            message = f"--retries got {self.retries.count}"
            raise UsageError(message, f"give a number from 0 to {MOST_RETRIES}")
        flag = "--attach" if self.options.attach else "--in-place" * self.options.in_place
        if self.reuse and flag:
            message = f"--reuse resets the game between scenarios, and with {flag} it is your own"
            raise UsageError(message, "leave one of them out")
        if self.reuse and self.pausing:
            message = "what is typed at a prompt would reach the next scenario of a reused game"
            raise UsageError(message, "leave out --reuse, or --step and --pause-on-failure")
        if self.jobs > 1 and flag:
            message = f"-j gives each scenario a game of its own, and with {flag} there is only one"
            raise UsageError(message, "leave one of them out")


def choose(request: Request) -> list[Case]:
    """Needs no game. Raises UsageError with every mistake in the recipes."""
    loaded = load_recipes(find_recipes(request.paths), request.overrides)
    if loaded.problems:
        raise UsageError.of(loaded.problems)
    return select(cases_of(loaded.scenarios), request.selection, find_game)


@dataclass(frozen=True)
class Chosen:
    request: Request
    cases: Sequence[Case]
    remarks: Callable[[RunResult], Iterable[str]] = lambda result: ()
    """For a bundle: how a result compares with its own."""


@contextmanager
def opened(request: Request) -> Iterator[Chosen]:
    """Like `choose`, and also for a bundle, whose files last only as long as this."""
    if any(map(is_bundle, request.paths)):
        from tmlrun.api.bundles import chosen_from_bundle

        with chosen_from_bundle(request) as chosen:
            yield chosen
    else:
        yield Chosen(request, choose(request))


def execute(
    request: Request,
    cases: Sequence[Case],
    views: Views = lambda results: {},
    cancel: threading.Event | None = None,
) -> RunResult:
    """Setting `cancel`, from any thread, acts as one Ctrl-C."""
    jobs = Planner(find_game, request.options, side_by_side=request.jobs > 1).plan(cases)
    groups = chains(jobs, request.jobs) if request.reuse else [[job] for job in jobs]
    run = Run(request, views)
    suite = run.suite
    with run.held, suite.interrupts.caught():
        suite.start(len(jobs), request.selection.shard, request.selection.require, cases)
        # Only a process of its own can be interrupted from another thread.
        if cancel or min(request.jobs, len(groups)) > 1:
            _run_on_workers(request, suite, groups, cancel or threading.Event())
        else:
            with closing(Shelf()) as shelf:
                for job in chain.from_iterable(groups):
                    if not suite.is_stopped:
                        suite.run(job, partial(_attempt_here, job, suite, request.pausing, shelf))
        return run.finish()


def _attempt_here(
    job: Job, suite: Suite, pausing: Pausing | None, shelf: Shelf, emit: Listener
) -> ScenarioFinished:
    folder = suite.results / job.case.folder
    scenario, turn = job.case.scenario, Turn(shelf, job.link) if job.link else None
    return run_scenario(scenario, job.target, folder, emit, suite.interrupts, pausing, turn)


def _run_on_workers(
    request: Request, suite: Suite, groups: Sequence[Sequence[Job]], cancel: threading.Event
) -> None:
    from tmlrun.api.tasks import task_maker
    from tmlrun.runner.parallel import Pool

    task_of = task_maker(suite.results, request.overrides, request.options)
    Pool(suite, min(request.jobs, len(groups)), task_of, cancel).run(groups)


class Run:
    """A folder of results, and the suite whose reports go there."""

    def __init__(self, request: Request, views: Views = lambda results: {}) -> None:
        keep_out_of_builds(request.out)
        self.held = ExitStack()
        results = results_folder.prepare(request.out, self.held)
        self.collected = ResultCollector(results)
        self._failures: dict[str, Problem] = {}
        listeners = run_reports(results.absolute()) | {"the result": self.collected}
        self.suite = Suite(
            results,
            self._guarded({**listeners, **views(results)}),
            lambda: self._guarded(scenario_reports(results.absolute())),
            request.retries,
            fail_fast=request.fail_fast,
        )

    def finish(self) -> RunResult:
        with self.held:
            code = worst([self.suite.finish(), *(ExitCode.SETUP_FAILED for _ in self._failures)])
        scenarios, failures = tuple(self.collected.scenarios), tuple(self._failures.values())
        ending = self.collected.outcomes.finished
        return RunResult(
            code, scenarios, self.suite.results, failures, ending.not_run, ending.required
        )

    def _guarded(self, reports: Mapping[str, Listener]) -> Listener:
        fan_out = FanOut(reports)
        fan_out.failures = self._failures
        return fan_out
