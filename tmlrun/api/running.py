"""This module selects and runs recipes. `import tmlrun` offers its `load` and `run`."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tmlrun.api.ignoring import ignore_results
from tmlrun.api.results import ResultCollector, RunResult, ScenarioInfo
from tmlrun.bundles import is_bundle
from tmlrun.events import Listener
from tmlrun.interrupts import Interrupts
from tmlrun.problems import ExitCode, Problem, UsageError, worst_exit_code
from tmlrun.recipe.project import find_recipes
from tmlrun.reports import results_folder
from tmlrun.reports.wiring import FanOut, run_reports, scenario_reports
from tmlrun.runner.driver import PauseOptions
from tmlrun.runner.game import GameOptions
from tmlrun.runner.loading import check_text, load_recipes
from tmlrun.runner.overlap import EarlyGame, choose_overlap
from tmlrun.runner.replay import Replay
from tmlrun.runner.selection import Case, Selection, make_cases, select
from tmlrun.runner.suite import LocalRunner, Planner, Retries, Suite, chain_for_reuse, link_jobs

if TYPE_CHECKING:
    from tmlrun.bundles.manifest import RecordedResult

MAX_WORKERS = 64
MAX_RETRIES = 100

Views = Callable[[Path], Mapping[str, Listener]]
"""A function that makes further listeners for a run's events, once its folder is known."""


@dataclass(frozen=True)
class Request:
    """A `Request` says which recipes to run and how. Making one checks that the flags agree."""

    paths: Sequence[Path]
    overrides: Mapping[str, Any] = field(default_factory=dict)
    selection: Selection = field(default_factory=Selection)
    options: GameOptions = field(default_factory=GameOptions)
    retries: Retries = field(default_factory=Retries)
    fail_fast: bool = False
    jobs: int = 1
    out: Path | None = None
    pausing: PauseOptions | None = None
    """It needs one job, and no `cancel`."""
    reuse: bool = False
    overlap: bool | None = None
    """Whether a game may start during the scenario before its own. None lets the cores decide."""
    text: str | None = None
    """A recipe to run in place of `paths`, as if it were a file in the current folder."""
    bundle_replay: Replay | None = None
    """For an opened bundle: what the user asked for, without the bundle's own settings."""
    is_last_run: bool = True
    """Whether it becomes the run that `tmlrun bundle` and `--last-failed` take by default."""

    @property
    def replay(self) -> Replay | None:
        """Returns what makes the commands that replay failures, unless the recipe has no file."""
        if self.text is not None:
            return None
        return self.bundle_replay or Replay(self.options, self.overrides)

    def __post_init__(self) -> None:
        if not self.paths and self.text is None:
            raise UsageError("no recipe is named", "name a recipe, or a folder of them")
        if not 1 <= self.jobs <= MAX_WORKERS:
            raise UsageError(f"-j got {self.jobs}", f"give from 1 to {MAX_WORKERS} games")
        if not 0 <= self.retries.count <= MAX_RETRIES:
            message = f"--retries got {self.retries.count}"
            raise UsageError(message, f"give a number from 0 to {MAX_RETRIES}")
        if self.options.bot and self.selection.no_client:
            message = "--no-client would skip the scenarios that --bot is there to play"
            raise UsageError(message, "keep --bot, which starts no client either")
        is_users_game = self.options.attach or self.options.in_place
        flag = "--attach" if self.options.attach else "--in-place"
        if self.reuse and is_users_game:
            message = f"--reuse resets the game between scenarios, and with {flag} it is your own"
            raise UsageError(message, "leave one of them out")
        if self.reuse and self.pausing:
            message = "what is typed at a prompt would reach the next scenario of a reused game"
            raise UsageError(message, "leave out --reuse, or --step and --pause-on-failure")
        if self.jobs > 1 and is_users_game:
            message = f"-j gives each scenario a game of its own, and with {flag} there is only one"
            raise UsageError(message, "leave one of them out")


def load_cases(request: Request) -> list[Case]:
    """Loads the request's recipes and selects its cases. Raises UsageError with every mistake."""
    if request.text is None:
        loaded = load_recipes(find_recipes(request.paths), request.overrides)
    else:
        loaded = check_text(request.text, request.overrides)
    if loaded.problems:
        raise UsageError.of(loaded.problems)
    return select(make_cases(loaded.scenarios), request.selection)


@dataclass(frozen=True)
class LoadedRequest:
    """This is a request with its selected cases, and with a bundle's settings if it names one."""

    request: Request
    cases: Sequence[Case]
    remarks: Callable[[RunResult], Iterable[str]] = lambda result: ()
    """For a bundle: gives the lines that say how a result compares with the bundle's own."""
    expected: "RecordedResult | None" = None
    """For a bundle: the result that it holds."""


@contextmanager
def open_request(request: Request) -> Iterator[LoadedRequest]:
    """Selects the request's cases from recipes, or from a bundle that is unpacked for the block."""
    path = next(filter(is_bundle, request.paths), None)
    if path is None:
        yield LoadedRequest(request, load_cases(request))
        return
    from tmlrun.api.bundles import compare_with_bundle, expected_result
    from tmlrun.bundles.archive import open_bundle

    if len(request.paths) > 1:
        raise UsageError(f"{path} is a bundle, which runs alone", "name nothing else with it")
    if request.options.attach or request.options.in_place:
        message = "a bundle runs only in a throw-away save directory"
        raise UsageError(message, "leave out --attach and --in-place")
    with open_bundle(path, request.overrides) as bundle:
        bot = request.options.bot or (bundle.manifest.bot and not request.options.sim)
        seed = bundle.manifest.seed if request.options.seed is None else request.options.seed
        options = replace(request.options, carried=bundle.carried, bot=bot, seed=seed)
        asked = Replay(request.options, request.overrides, path)
        request = replace(request, options=options, overrides=bundle.overrides, bundle_replay=asked)
        cases = [case for case in make_cases(bundle.cases) if bundle.is_about(case.scenario)]
        cases = select(cases, request.selection)
        remarks = partial(compare_with_bundle, bundle)
        yield LoadedRequest(request, cases, remarks, expected_result(bundle))


@contextmanager
def starting_first_game(request: Request) -> Iterator[EarlyGame | None]:
    """Starts the game of a request's first recipe, for `run_cases`, while the others are loaded."""
    game = None
    if (
        request.jobs == 1
        and request.selection == Selection()
        and choose_overlap(request.overlap, 1)
    ):
        first = load_cases(replace(request, paths=request.paths[:1]))
        job, *_ = Planner(request.options).plan(first)
        if job.target:
            game = job.target.start_early(job.case.scenario, job.seed, 0, is_shared=request.reuse)
    try:
        yield game
    finally:
        if game:
            game.end()


def run_cases(
    request: Request,
    cases: Sequence[Case],
    views: Views | None = None,
    cancel: threading.Event | None = None,
    first_game: EarlyGame | None = None,
) -> RunResult:
    """Runs the cases and writes their reports. UsageError means that nothing was started.

    Setting `cancel`, from any thread, acts as one Ctrl-C: `finally` runs, the saves are restored,
    and the exit code is 130. The listeners of `views` are called on this thread.
    """
    jobs = Planner(request.options, side_by_side=request.jobs > 1).plan(cases)
    chains = chain_for_reuse(jobs, request.jobs) if request.reuse else [[job] for job in jobs]
    workers = min(request.jobs, len(chains))
    # At a prompt, a person may do anything for any time.
    overlap = None if request.pausing else choose_overlap(request.overlap, workers)
    this_run = Run(
        request.out,
        views,
        request.retries,
        cancel,
        fail_fast=request.fail_fast,
        replay=request.replay,
        is_last_run=request.is_last_run,
    )
    suite = this_run.suite
    with this_run.lock, suite.interrupts.handling_signals():
        suite.start(len(jobs), request.selection.shard, request.selection.require, cases)
        # Another thread can interrupt a worker at once, and this process only at a checkpoint.
        # A worker needs a file to load the recipe from.
        if (cancel or workers > 1) and request.text is None:
            from tmlrun.runner.worker import Worker, run_on_workers

            pool = [Worker(request.overrides, request.options, overlap) for _ in range(workers)]
            run_on_workers(suite, chains, pool)
        else:
            if overlap:
                overlap.game = first_game
            with closing(LocalRunner(suite.interrupts, request.pausing, overlap)) as runner:
                suite.run(link_jobs([job for chain in chains for job in chain]), runner.run_once)
        return this_run.finish()


class Run:
    """A `Run` is a locked folder of results, and the suite whose reports are written there."""

    def __init__(
        self,
        out: Path | None,
        views: Views | None = None,
        retries: Retries | None = None,
        cancel: threading.Event | None = None,
        *,
        fail_fast: bool = False,
        replay: Replay | None = None,
        is_last_run: bool = True,
    ) -> None:
        ignore_results(out)
        self.lock = ExitStack()
        """Closing it unlocks the folder of results, also if the run was never finished."""
        self.folder = results_folder.make_results_folder(out, self.lock, is_last_run=is_last_run)
        self.collected = ResultCollector(self.folder)
        self._unwritten: dict[str, Problem] = {}
        results = self.folder.absolute()
        # A run that only serves a command is not its verdict.
        listeners = run_reports(results, for_ci=is_last_run) | {"the result": self.collected}
        if views:
            listeners.update(views(self.folder))
        self.suite = Suite(
            results,
            FanOut(listeners, self._unwritten),
            lambda: FanOut(scenario_reports(results), self._unwritten),
            Interrupts(cancel),
            retries or Retries(),
            fail_fast=fail_fast,
            replay=replay,
        )

    def finish(self) -> RunResult:
        """Ends the suite and returns its result. A report that wasn't written makes it exit 3."""
        with self.lock:
            end = self.suite.finish()
        scenarios, unwritten = tuple(self.collected.scenarios), tuple(self._unwritten.values())
        failed_to_report = ExitCode.SETUP_FAILED if unwritten else ExitCode.PASSED
        code = worst_exit_code([end.exit_code, failed_to_report])
        return RunResult(code, scenarios, self.suite.results, unwritten, end.not_run, end.required)


AnyPath = str | os.PathLike[str]


def load(*paths: AnyPath, vars: Mapping[str, Any] | None = None) -> list[ScenarioInfo]:
    """Lists the scenarios of these recipes and folders. Raises UsageError with every mistake."""
    cases = load_cases(Request(list(map(Path, paths)), vars or {}))
    found = (case.scenario for case in cases)
    return [
        ScenarioInfo(each.name, each.file, each.header.tags, each.header.skip) for each in found
    ]


def run(
    *paths: AnyPath,
    vars: Mapping[str, Any] | None = None,
    sim: bool = False,
    attach: bool = False,
    unprotected: bool = False,
    bot: bool = False,
    trust: bool = False,
    seed: int | None = None,
    coverage: bool = False,
    tags: str | Iterable[str] = (),
    keywords: str | Iterable[str] = (),
    no_client: bool = False,
    require: int = 0,
    retries: int = 0,
    fail_on_flaky: bool = False,
    fail_fast: bool = False,
    jobs: int = 1,
    reuse: bool = False,
    overlap: bool | None = None,
    out: AnyPath | None = None,
    cancel: threading.Event | None = None,
) -> RunResult:
    """Runs recipes as `tmlrun run` does with the flags of these names, and prints nothing.

    A failure is in the result; UsageError means that nothing was started. Ctrl-C raises
    KeyboardInterrupt once all is cleaned up. Setting `cancel` ends the run with exit code 130.
    """
    request = Request(
        paths=list(map(Path, paths)),
        overrides=vars or {},
        selection=Selection(
            tags=_as_list(tags), keywords=_as_list(keywords), no_client=no_client, require=require
        ),
        options=GameOptions(
            sim=sim,
            coverage=coverage,
            attach=attach,
            unprotected=unprotected,
            bot=bot,
            seed=seed,
            trust=trust,
        ),
        retries=Retries(retries, fail_on_flaky),
        fail_fast=fail_fast,
        jobs=jobs,
        reuse=reuse,
        overlap=overlap,
        out=None if out is None else Path(out),
    )
    with open_request(request) as loaded:
        result = run_cases(loaded.request, loaded.cases, cancel=cancel)
    if result.exit_code == ExitCode.INTERRUPTED and not (cancel and cancel.is_set()):
        raise KeyboardInterrupt
    return result


def _as_list(given: str | Iterable[str]) -> list[str]:
    """Returns the strings as a list, where a single string counts as one item."""
    return [given] if isinstance(given, str) else list(given)
