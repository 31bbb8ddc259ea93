"""This module finds stored runs, their pictures and their logs by name, and summarises them."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tmlrun import events
from tmlrun.mcp.calls import Result, problems_as_json, this_call, without_empty_values
from tmlrun.problems import UsageError, suggest
from tmlrun.reports.results_folder import is_link
from tmlrun.reports.stream import read_stream, replay, scenario_folders
from tmlrun.reports.tally import RunTally

_SCENARIOS_SHOWN = 20
_LINES_SHOWN = 60
_LOG_LINES = 80


def picture_name(path: Path) -> str:
    """Returns the name by which tools refer to a picture in a run's results."""
    run, scenario, _, file = path.parts[-4:]
    return f"{run}--{scenario}--{file}"


def pictures_of_run(run: Path) -> dict[str, Path]:
    """Returns the pictures in a run's folder by name, oldest first."""
    found = _glob_files_without_links(run, "*/captures/*.png")
    return {picture_name(path): path for path in sorted(found, key=lambda p: p.stat().st_mtime_ns)}


def attach_failure_pictures(folder: Path, stream: Iterable[events.Event]) -> list[str]:
    """Attaches a failure's first picture to this call's result, and returns the names of all."""
    paths: list[str] = []
    for event in stream:
        if isinstance(event, events.Compared) and not event.matched:
            paths += filter(None, (event.difference, event.actual, event.expected))
        elif isinstance(event, events.FileKept) and event.role == "capture" and not event.step:
            paths.append(event.path)
    present = set(_glob_files_without_links(folder, "captures/*.png"))
    pictures = [folder / path for path in paths if folder / path in present]
    call = this_call.get()
    if pictures and not call.picture:
        call.picture = pictures[0]
    return list(map(picture_name, pictures))


def summarise_run(run: Path) -> Result:
    """Returns a stored run's counts and its scenarios' verdicts, with the failures first."""
    outcomes = RunTally()
    folders = scenario_folders(run)
    scenarios = [_summarise_scenario(each, list(replay(each)), outcomes) for each in folders]
    scenarios.sort(key=lambda scenario: ("failures" not in scenario, "caveats" not in scenario))
    planned = next(read_stream(run), None)
    total = planned.scenarios if isinstance(planned, events.RunStarted) else 0
    summary = {
        "ran": outcomes.ran,
        "total": max(total, len(scenarios)),
        "run": run.name,
        "counts": outcomes.counts,
        "bot": any(each.bot for each in outcomes.scenarios) or None,
        "caveats": list(outcomes.caveats),
        "scenarios": scenarios[:_SCENARIOS_SHOWN],
    }
    return without_empty_values(summary)


def describe_scenario(run: Path, scenario: str | None, log: str | None) -> Result:
    """Returns a stored scenario's verdict, steps and files, or with `log` the end of that log."""
    folders = {folder.name: folder for folder in scenario_folders(run)}
    only = next(iter(folders)) if len(folders) == 1 else ""
    folder = find_by_name(folders, scenario or only, "scenario")
    logs = {path.name: path for path in _glob_files_without_links(folder, "logs/*")}
    if log:
        lines = find_by_name(logs, log, "log").read_text("utf-8", "replace").splitlines()
        return {"log": log, "lines": lines[-_LOG_LINES:], "total": len(lines)}
    stream = list(replay(folder))
    ends = {e.step: (e.status, e.summary) for e in stream if isinstance(e, events.StepFinished)}
    steps = [
        f"{event.line}: {format_step(event.label, *ends.get(event.step, ('unfinished', '')))}"
        for event in stream
        if isinstance(event, events.StepStarted)
    ]
    pictures = _glob_files_without_links(folder, "captures/*.png")
    details = {
        "steps": last_lines(steps),
        "notes": last_notes(stream),
        "captures": last_lines(sorted(map(picture_name, pictures))),
        "logs": sorted(logs),
    }
    return _summarise_scenario(folder, stream, RunTally()) | without_empty_values(details)


def format_step(label: str, status: str, summary: str) -> str:
    """Returns one line that says how a step ended."""
    return f"{label}: {status} ({summary[:200]})" if summary else f"{label}: {status}"


def last_lines(lines: list[str]) -> list[str]:
    """Returns the last 60 lines, after one that counts the others if there are any."""
    if len(lines) <= _LINES_SHOWN:
        return lines
    return [f"({len(lines) - _LINES_SHOWN} earlier ones are left out)", *lines[-_LINES_SHOWN:]]


def last_notes(stream: Iterable[events.Event]) -> list[str]:
    return last_lines([event.text for event in stream if isinstance(event, events.Note)])


def find_by_name(known: dict[str, Path], name: str, what: str) -> Path:
    """Returns the path that has this name, or raises an error that lists the known names."""
    if name not in known:
        advice = suggest(name, known) or f"there are: {', '.join(list(known)[-20:]) or 'none'}"
        raise UsageError(f'there is no {what} "{name}"' if name else f"name a {what}", advice)
    return known[name]


def _summarise_scenario(folder: Path, stream: Sequence[events.Event], outcomes: RunTally) -> Result:
    """Adds a scenario's events to `outcomes`, and returns its status, failures and pictures."""
    # `outcomes` holds the earlier scenarios, so that a cause that they share is shown once.
    for event in stream:
        outcomes.add(event)
    outcome = outcomes.scenarios[-1]
    finished = outcome.finished
    summary = {
        "scenario": folder.name,
        "status": finished.status,
        "caveats": list(finished.caveats),
        "simulated": outcome.simulated,
        "stand_in": outcome.stand_in or None,
        "bot": outcome.bot or None,
        "needs_client": finished.needs_client or None,
        "checks": finished.checks,
        "seed": finished.seed,
        "replay": finished.replay,
        "reason": finished.reason,
        "same_cause_as": outcome.same_cause_as,
        "failures": None if outcome.same_cause_as else problems_as_json(finished.problems),
        "pictures": attach_failure_pictures(folder, stream) if finished.exit_code else None,
    }
    return without_empty_values(summary)


def _glob_files_without_links(folder: Path, pattern: str) -> list[Path]:
    files = (path for path in folder.glob(pattern) if path.is_file())
    return [path for path in files if not (is_link(path) or is_link(path.parent))]
