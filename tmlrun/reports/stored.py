"""What can be done with finished runs: draw one again, merge several, remove old ones."""

import itertools
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from tmlrun import __version__, events
from tmlrun.exit_codes import ExitCode, exit_code_for_count, worst
from tmlrun.problems import Problem, UsageError
from tmlrun.reports import results_folder
from tmlrun.reports.fan_out import FanOut
from tmlrun.reports.outcomes import Outcomes
from tmlrun.reports.replay import (
    attempt_folders,
    read_stream,
    replay,
    scenario_folders,
    stored_runs,
)
from tmlrun.reports.results_folder import EVENTS, is_link, runs_folder
from tmlrun.reports.stream import as_line
from tmlrun.reports.wiring import drawn_for_run, drawn_for_scenario, run_reports

_MAY_STILL_RUN_SECONDS = 24 * 3600


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    started: events.RunStarted
    finished: events.RunFinished
    scenarios: list[Path]
    ran: int
    only_skipped: bool


@dataclass(frozen=True)
class Drawn:
    folder: Path
    outcomes: Outcomes
    failures: list[Problem]


def read_run(folder: Path) -> StoredRun:
    """Reads all of it, so that what is damaged is refused before anything is written."""
    scenarios = scenario_folders(folder)
    own = list(read_stream(folder))
    if not own or not isinstance(started := own[0], events.RunStarted):
        raise UsageError(f"{folder / EVENTS} is cut short", "copy the results again, or run again")
    verdicts = [_last_verdict(scenario) for scenario in scenarios]
    codes = [verdict.exit_code for verdict in verdicts]
    not_run = max(0, started.scenarios - len(scenarios))
    if isinstance(finished := own[-1], events.RunFinished):
        # Scenarios that the run finished, but whose folders are gone, are not passes.
        codes += [finished.exit_code, *[ExitCode.SETUP_FAILED] * (not_run > finished.not_run)]
        duration_ms, required = finished.duration_ms, finished.required
    else:
        codes.append(ExitCode.SETUP_FAILED)
        duration_ms, required = sum(verdict.duration_ms for verdict in verdicts), 0
    if not set(codes) <= set(ExitCode):
        raise UsageError(f"{folder} is damaged: it holds an unknown exit code", "run again")
    is_whole = set(codes) <= {ExitCode.PASSED, ExitCode.INVALID} and not not_run
    ran = sum(verdict.status != "skipped" for verdict in verdicts)
    only_skipped = is_whole and not ran and not required
    ending = events.RunFinished(worst(codes), duration_ms, not_run, required)
    return StoredRun(folder, started, ending, scenarios, ran, only_skipped)


def _last_verdict(scenario: Path) -> events.ScenarioFinished:
    every = (event for attempt in attempt_folders(scenario) for event in replay(attempt))
    return [event for event in every if isinstance(event, events.ScenarioFinished)][-1]


def redraw(run: StoredRun) -> Drawn:
    return _draw(run, drawn_for_run(run.folder))


def merge(runs: Sequence[StoredRun], out: Path | None, required: int = 0) -> Drawn:
    """Copies the runs into a new one. They stay as they are."""
    _check_distinct(runs, out)
    _check_shards(runs)
    runs = sorted(runs, key=lambda run: run.started.shard or (0, 0))
    # A shard whose scenarios were all skipped says that nothing ran, but others did.
    codes = [run.finished.exit_code for run in runs if not run.only_skipped]
    ran = sum(run.ran for run in runs)
    required = max(required, sum(run.finished.required for run in runs))
    codes.append(exit_code_for_count(ran, required))
    started = events.RunStarted(
        __version__,
        min(run.started.started for run in runs),
        sum(run.started.scenarios for run in runs),
        planned=tuple(scenario for run in runs for scenario in run.started.planned),
    )
    finished = events.RunFinished(
        worst(codes),
        max(run.finished.duration_ms for run in runs),
        sum(run.finished.not_run for run in runs),
        required,
    )
    with ExitStack() as held:
        folder = results_folder.prepare(out, held)
        reports = run_reports(folder)
        scenarios = [_copy(scenario, folder) for run in runs for scenario in run.scenarios]
        merged = StoredRun(folder, started, finished, scenarios, ran, only_skipped=False)
        return _draw(merged, reports)


def _check_distinct(runs: Sequence[StoredRun], out: Path | None) -> None:
    seen: set[Path] = set()
    for run in runs:
        place = run.folder.resolve()
        if place in seen:
            raise UsageError(f"{run.folder} is named twice", "name each run once")
        if out and (place.is_relative_to(out.resolve()) or out.resolve().is_relative_to(place)):
            message = f"--out {out} overlaps {run.folder}, which is being merged"
            raise UsageError(message, "give --out a folder of its own")
        seen.add(place)


def _check_shards(runs: Sequence[StoredRun]) -> None:
    shards: dict[tuple[int, int], Path] = {}
    for run in runs:
        if (shard := run.started.shard) in shards:
            message = f"{shards[shard]} and {run.folder} are both shard {shard[0]}/{shard[1]}"
            raise UsageError(message, "name each shard once")
        if shard:
            shards[shard] = run.folder
    totals = sorted({total for _, total in shards})
    if len(totals) > 1:
        message = f"these are shards of different runs: of {totals[0]} and of {totals[1]}"
        raise UsageError(message, "merge the shards of one run")
    for total in totals:
        absent = (f"{n}/{total}" for n in range(1, total + 1) if (n, total) not in shards)
        if missing := ", ".join(itertools.islice(absent, 20)):
            raise UsageError(f"a shard is missing: {missing}", "name the folder of every shard")


def _copy(scenario: Path, results: Path) -> Path:
    names = itertools.chain([scenario.name], (f"{scenario.name}_{n}" for n in itertools.count(2)))
    copy = next(results / name for name in names if not (results / name).exists())
    shutil.copytree(
        scenario, copy, ignore=lambda at, found: [n for n in found if is_link(Path(at, n))]
    )
    for attempt in attempt_folders(copy) if copy.name != scenario.name else ():
        first = as_line(next(_replay_in(copy, attempt)))
        rest = (attempt / EVENTS).read_bytes().partition(b"\n")[2]
        results_folder.write_whole(attempt / EVENTS, first + rest)
    return copy


def _replay_in(scenario: Path, attempt: Path) -> Iterator[events.Event]:
    """Where the files are counts, not where the stream says that they were."""
    for event in replay(attempt):
        if isinstance(event, events.ScenarioStarted):
            event = replace(event, folder=scenario.name)
        elif isinstance(event, events.ScenarioFinished):
            event = replace(event, will_retry=attempt != scenario)
        yield event


def _draw(run: StoredRun, reports: dict[str, events.Listener]) -> Drawn:
    outcomes = Outcomes()
    attempt = run.folder
    emit = FanOut({**drawn_for_scenario(lambda _: attempt), **reports, "the tally": outcomes.add})
    emit(run.started)
    for scenario in run.scenarios:
        for attempt in attempt_folders(scenario):
            for event in _replay_in(scenario, attempt):
                emit(event)
    emit(run.finished)
    return Drawn(run.folder, outcomes, list(emit.failures.values()))


def prune(keep: int) -> list[Path]:
    """Removes the results of all but the newest runs in the default place, and says which."""
    folder = runs_folder()
    if any(is_link(each) for each in (folder, *folder.parents) if each.name not in ("", "..")):
        message = f"{folder} is reached through a link, and pruning follows none"
        raise UsageError(message, "remove the old runs yourself")
    runs = [run for run in stored_runs() if not is_link(run)]
    old = [run for run in runs[: max(0, len(runs) - keep)] if not _may_still_run(run)]
    for run in old:
        results_folder.remove_results(run)
        # It stays if someone has put a file of their own in it.
        with suppress(OSError):
            run.rmdir()
    return old


def _may_still_run(run: Path) -> bool:
    stream = run / EVENTS
    is_recent = time.time() - stream.stat().st_mtime < _MAY_STILL_RUN_SECONDS
    return is_recent and b'\n{"event": "RunFinished"' not in stream.read_bytes()
