"""Reads stored results back as the events that made them."""

import json
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from tmlrun import events
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem, UsageError
from tmlrun.reports.results_folder import (
    ATTEMPTS,
    EVENTS,
    is_run,
    is_scenario,
    last_run_note,
    runs_folder,
)

if TYPE_CHECKING:
    from pydantic import TypeAdapter

_KINDS = {kind.__name__: kind for kind in get_args(events.Event)}
_AGAIN = "copy the results again, or run again"


def replay(folder: Path) -> Iterator[events.Event]:
    """One attempt at a scenario: its last, or with `attempts/<n>` that one.

    Always from a ScenarioStarted to a ScenarioFinished, which is an error if the run was killed.
    """
    if not (folder / EVENTS).exists() and (earlier := earlier_attempts(folder)):
        folder = earlier[-1]
    stream = read_stream(folder)
    first = next(stream, None)
    if not isinstance(first, events.ScenarioStarted):
        raise UsageError(f"{folder} holds no scenario's results", _AGAIN)
    yield first
    steps, at_ms = 0, 0.0
    for event in stream:
        steps += isinstance(event, events.StepStarted)
        if not _may_follow(event, steps):
            raise UsageError(f"{folder / EVENTS} is damaged: its events are out of order", _AGAIN)
        at_ms = getattr(event, "at_ms", at_ms)
        yield event
        if isinstance(event, events.ScenarioFinished):
            return
    problem = Problem("the scenario never finished", "tmlrun was killed, or is still running")
    yield events.ScenarioFinished("error", ExitCode.SETUP_FAILED, at_ms, 0, problems=(problem,))


def _may_follow(event: events.Event, steps: int) -> bool:
    match event:
        case events.StepStarted():
            return event.step == steps
        case events.StepFinished():
            return 1 <= event.step <= steps
    return not isinstance(event, events.RunStarted | events.RunFinished | events.ScenarioStarted)


def attempt_folders(folder: Path) -> list[Path]:
    earlier = earlier_attempts(folder)
    return [*earlier, folder] if (folder / EVENTS).exists() or not earlier else earlier


def earlier_attempts(folder: Path) -> list[Path]:
    found: list[Path] = []
    while is_scenario(attempt := folder / ATTEMPTS / str(len(found) + 1)):
        found.append(attempt)
    return found


def scenario_folders(results: Path) -> list[Path]:
    """In the run's order. Those that a killed run never listed come last."""
    if not is_run(results):
        raise UsageError(f"{results} holds no results of tmlrun", "name the folder of a run")
    listed = [e.folder for e in read_stream(results) if isinstance(e, events.ScenarioStarted)]
    present = {entry.name: entry for entry in sorted(results.iterdir()) if is_scenario(entry)}
    return [present[name] for name in dict.fromkeys([*listed, *present]) if name in present]


def last_run() -> Path:
    """The run last started from the current folder, wherever its results went."""
    note = last_run_note()
    if note.is_file() and is_run(noted := Path(os.fsdecode(note.read_bytes()))):
        return noted
    if runs := stored_runs():
        return runs[-1]
    raise UsageError(
        "no run has been made from this folder", "run a recipe first, or name a run's folder"
    )


def left_to_pass(out: Path | None) -> set[tuple[str, str]]:
    """The file and name of each scenario that failed or was never reached.

    They are those of the run at `out`, or else of the last run.
    """
    results = out if out and is_run(out) else last_run()
    reached, failed = set(), set()
    for folder in scenario_folders(results):
        started, *_, finished = replay(folder)
        assert isinstance(started, events.ScenarioStarted)
        assert isinstance(finished, events.ScenarioFinished)
        reached.add((started.file, started.name))
        if finished.exit_code:
            failed.add((started.file, started.name))
    run = next(read_stream(results), None)
    if isinstance(run, events.RunStarted):
        failed |= set(run.planned) - reached
    if not failed:
        raise UsageError(f"nothing failed in the last run, {results}", "leave out --last-failed")
    return failed


def stored_runs() -> list[Path]:
    """Those in the default place, oldest first."""
    runs = filter(is_run, runs_folder().glob("*"))
    return sorted(runs, key=lambda run: ((run / EVENTS).stat().st_mtime_ns, run.name))


def read_stream(folder: Path) -> Iterator[events.Event]:
    """The whole lines of a run's or a scenario's stream."""
    path = folder / EVENTS
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.endswith(b"\n") and (event := _decode(line, f"{path}:{number}")):
                    yield event
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}", _AGAIN) from error


def _decode(line: bytes, place: str) -> events.Event | None:
    """None for a kind of event that a later release added to this format."""
    try:
        data = json.loads(line)
        if data.get("format", 0) > events.FORMAT:
            raise UsageError(
                f"{place} is in format {data['format']}, and this tmlrun reads {events.FORMAT}",
                "a newer tmlrun wrote it: upgrade tmlrun",
            )
        return _adapter(data["event"]).validate_python(data) if data["event"] in _KINDS else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{place} is damaged: it is not an event", _AGAIN) from error


@cache
def _adapter(kind: str) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(_KINDS[kind])
