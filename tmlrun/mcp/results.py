"""Stored runs, their pictures and their logs, by name and in few words."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tmlrun import events
from tmlrun.mcp.calls import Result, this_call
from tmlrun.mcp.current import CurrentGame
from tmlrun.mcp.wording import as_failures, given
from tmlrun.problems import UsageError, suggest
from tmlrun.reports.outcomes import Outcomes
from tmlrun.reports.replay import read_stream, replay, scenario_folders, stored_runs
from tmlrun.reports.results_folder import is_link

_SCENARIOS_SHOWN = 20
_STEPS_SHOWN = 60
_LOG_LINES = 80


def runs(current: CurrentGame) -> dict[str, Path]:
    """By name, oldest first."""
    own = [current.latest.results] if current.latest else []
    return {run.name: run for run in (*stored_runs(), *own)}


def picture_name(path: Path) -> str:
    run, scenario, _, file = path.parts[-4:]
    return f"{run}--{scenario}--{file}"


def pictures_in(run: Path) -> dict[str, Path]:
    found = sorted(_plain(run, "*/captures/*.png"), key=lambda path: path.stat().st_mtime_ns)
    return {picture_name(path): path for path in found}


def shown_pictures(folder: Path, told: Iterable[events.Event]) -> list[str]:
    """The names of a failure's pictures. The first is also shown."""
    paths: list[str] = []
    for event in told:
        if isinstance(event, events.Compared) and not event.matched:
            paths += filter(None, (event.difference, event.actual, event.expected))
        elif isinstance(event, events.FileKept) and event.role == "capture" and not event.step:
            paths.append(event.path)
    present = set(_plain(folder, "captures/*.png"))
    pictures = [folder / path for path in paths if folder / path in present]
    call = this_call.get()
    call.picture = call.picture or next(iter(pictures), None)
    return list(map(picture_name, pictures))


def summary_of(run: Path) -> Result:
    """Scenarios that didn't pass come first."""
    outcomes, scenarios = Outcomes(), []
    for folder in scenario_folders(run):
        told = list(replay(folder))
        scenarios.append(_verdict(folder, told, outcomes))
    scenarios.sort(key=lambda scenario: ("failures" not in scenario, "caveats" not in scenario))
    planned = next(read_stream(run), None)
    total = planned.scenarios if isinstance(planned, events.RunStarted) else 0
    return given(
        {
            "ran": outcomes.ran,
            "total": max(total, len(scenarios)),
            "run": run.name,
            "counts": outcomes.counts,
            "caveats": list(outcomes.caveats),
            "scenarios": scenarios[:_SCENARIOS_SHOWN],
        }
    )


def detail_of(run: Path, scenario: str | None, log: str | None) -> Result:
    folders = {folder.name: folder for folder in scenario_folders(run)}
    only = next(iter(folders)) if len(folders) == 1 else ""
    folder = named(folders, scenario or only, "scenario")
    logs = {path.name: path for path in _plain(folder, "logs/*")}
    if log:
        lines = named(logs, log, "log").read_text("utf-8", "replace").splitlines()
        return {"log": log, "lines": lines[-_LOG_LINES:], "total": len(lines)}
    told = list(replay(folder))
    ended = {each.step: each for each in told if isinstance(each, events.StepFinished)}
    steps = [
        step_line(each, ended.get(each.step))
        for each in told
        if isinstance(each, events.StepStarted)
    ]
    return _verdict(folder, told, Outcomes()) | given(
        {
            "steps": last_of(steps),
            "notes": last_of([each.text for each in told if isinstance(each, events.Note)]),
            "captures": last_of(sorted(map(picture_name, _plain(folder, "captures/*.png")))),
            "logs": sorted(logs),
        }
    )


def step_line(started: events.StepStarted, ended: events.StepFinished | None) -> str:
    status, summary = (ended.status, ended.summary) if ended else ("unfinished", "")
    return f"{started.line}: {started.label}: {status}{summary and f' ({summary[:200]})'}"


def last_of(lines: list[str]) -> list[str]:
    more = len(lines) - _STEPS_SHOWN
    return [*[f"({more} earlier ones are left out)"] * (more > 0), *lines[-_STEPS_SHOWN:]]


def named(known: dict[str, Path], name: str, what: str) -> Path:
    if name not in known:
        advice = suggest(name, known) or f"there are: {', '.join(list(known)[-20:]) or 'none'}"
        raise UsageError(f'there is no {what} "{name}"' if name else f"name a {what}", advice)
    return known[name]


def _verdict(folder: Path, told: Sequence[events.Event], outcomes: Outcomes) -> Result:
    """`outcomes` holds the scenarios before this one, so that a shared cause is shown once."""
    for event in told:
        outcomes.add(event)
    outcome = outcomes.scenarios[-1]
    finished = outcome.finished
    return given(
        {
            "scenario": folder.name,
            "status": finished.status,
            "caveats": list(finished.caveats),
            "simulated": outcome.simulated,
            "stand_in": outcome.stand_in or None,
            "checks": finished.checks,
            "reason": finished.reason,
            "same_cause_as": outcome.same_cause_as,
            "failures": None if outcome.same_cause_as else as_failures(finished.problems),
            "pictures": shown_pictures(folder, told) if finished.exit_code else None,
        }
    )


def _plain(folder: Path, pattern: str) -> list[Path]:
    """A link could lead anywhere."""
    found = folder.glob(pattern)
    return [
        path for path in found if path.is_file() and not (is_link(path) or is_link(path.parent))
    ]
