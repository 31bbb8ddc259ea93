"""This module writes events to `events.jsonl` as they happen, and reads them back.

Nothing is buffered, so a run that is killed leaves all of its events.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, get_args

from tmlrun import events
from tmlrun.events import Event, RunFinished, RunStarted, ScenarioFinished, ScenarioStarted
from tmlrun.problems import ExitCode, Problem, UsageError
from tmlrun.reports.results_folder import EVENTS, attempt_folders, is_run, is_scenario

if TYPE_CHECKING:
    from pydantic import TypeAdapter

DAMAGE_ADVICE = "copy the results again, or run again"
_EVENT_TYPES = {event_type.__name__: event_type for event_type in get_args(Event)}


def encode_json(value: Any, indent: int | None = None) -> bytes:
    """Encodes data, dataclasses included, as JSON in UTF-8 with a line end."""
    # pydantic can't write this: it refuses the lone surrogates that odd file names and logs have.
    text = json.dumps(value, default=field_values, ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace") + b"\n"


def field_values(instance: Any) -> dict[str, Any]:
    """Returns the fields of a dataclass by name, without copying their values."""
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def encode_event(event: Event) -> bytes:
    """Encodes an event as a line of `events.jsonl`."""
    return encode_json({"event": type(event).__name__, **field_values(event)})


def append_to_run_stream(results: Path, event: Event) -> None:
    """Adds an event to the run's `events.jsonl` if it starts or ends the run or an attempt."""
    if isinstance(event, RunStarted | ScenarioStarted | ScenarioFinished | RunFinished):
        with (results / EVENTS).open("ab") as file:
            file.write(encode_event(event))


class ScenarioStreamWriter:
    """A `ScenarioStreamWriter` writes each scenario's `events.jsonl` and `trace.jsonl`."""

    def __init__(self, results: Path) -> None:
        self._results = results
        self._open = ExitStack()
        self._events: BinaryIO
        self._trace: BinaryIO

    def __call__(self, event: Event) -> None:
        if isinstance(event, events.Progress | RunStarted | RunFinished):
            return
        if isinstance(event, ScenarioStarted):
            self._open.close()
            folder = self._results / event.folder
            for name in ("captures", "logs"):
                (folder / name).mkdir(parents=True, exist_ok=True)
            self._events = self._open.enter_context((folder / EVENTS).open("wb", buffering=0))
            self._trace = self._open.enter_context((folder / "trace.jsonl").open("wb", buffering=0))
        if isinstance(event, ScenarioFinished):
            with self._open:
                self._events.write(encode_event(event))
            return
        self._events.write(encode_event(event))
        if isinstance(event, events.Exchange):
            exchange = {"step": event.step, "at_ms": event.at_ms, **event.details}
            self._trace.write(encode_json(exchange))


def replay(folder: Path) -> Iterator[Event]:
    """Yields the stored events of a scenario's last attempt, or of the one in `attempts/<n>`.

    They always go from a ScenarioStarted to a ScenarioFinished: an error if the run was killed.
    """
    folder = attempt_folders(folder)[-1]
    stream = read_stream(folder)
    first = next(stream, None)
    if not isinstance(first, ScenarioStarted):
        raise UsageError(f"{folder} holds no scenario's results", DAMAGE_ADVICE)
    yield first
    steps_started, at_ms = 0, 0.0
    for event in stream:
        if isinstance(event, events.StepStarted):
            steps_started += 1
            is_in_order = event.step == steps_started
        elif isinstance(event, events.StepFinished):
            is_in_order = 1 <= event.step <= steps_started
        else:
            is_in_order = not isinstance(event, RunStarted | RunFinished | ScenarioStarted)
        if not is_in_order:
            message = f"{folder / EVENTS} is damaged: its events are out of order"
            raise UsageError(message, DAMAGE_ADVICE)
        at_ms = getattr(event, "at_ms", at_ms)
        yield event
        if isinstance(event, ScenarioFinished):
            return
    problem = Problem("the scenario never finished", "tmlrun was killed, or is still running")
    yield ScenarioFinished("error", ExitCode.SETUP_FAILED, at_ms, 0, problems=(problem,))


def scenario_folders(results: Path) -> list[Path]:
    """Returns a run's scenario folders in its order, and then any that it never listed."""
    if not is_run(results):
        raise UsageError(f"{results} holds no results of tmlrun", "name the folder of a run")
    listed = [event.folder for event in read_stream(results) if isinstance(event, ScenarioStarted)]
    present = {entry.name: entry for entry in sorted(results.iterdir()) if is_scenario(entry)}
    return [present[name] for name in dict.fromkeys([*listed, *present]) if name in present]


def read_stream(folder: Path) -> Iterator[Event]:
    """Yields the events in a folder's `events.jsonl`, leaving out a half-written last line."""
    path = folder / EVENTS
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.endswith(b"\n") and (event := _decode_event(line, f"{path}:{number}")):
                    yield event
    except OSError as error:
        raise UsageError(f"{path} can't be read: {error.strerror}", DAMAGE_ADVICE) from error


def _decode_event(line: bytes, place: str) -> Event | None:
    """Parses a line of `events.jsonl`. Returns None for a kind that a later release added."""
    try:
        data = json.loads(line)
        if data.get("format", 0) > events.FORMAT:
            raise UsageError(
                f"{place} is in format {data['format']}, and this tmlrun reads {events.FORMAT}",
                "a newer tmlrun wrote it: upgrade tmlrun",
            )
        name = data["event"]
        return _event_validator(name).validate_python(data) if name in _EVENT_TYPES else None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise UsageError(f"{place} is damaged: it is not an event", DAMAGE_ADVICE) from error


@cache
def _event_validator(event_name: str) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(_EVENT_TYPES[event_name])
