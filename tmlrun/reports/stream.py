"""Writes the event stream and the trace as they happen, so that a killed run leaves them."""

import json
from contextlib import ExitStack
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO

from tmlrun.events import (
    Event,
    Exchange,
    Progress,
    RunFinished,
    RunStarted,
    ScenarioFinished,
    ScenarioStarted,
)
from tmlrun.reports.results_folder import EVENTS


def encode(value: Any, indent: int | None = None) -> bytes:
    text = json.dumps(value, default=_fields_of, ensure_ascii=False, indent=indent)
    return text.encode(errors="backslashreplace") + b"\n"


def _fields_of(instance: Any) -> dict[str, Any]:
    return {field.name: getattr(instance, field.name) for field in fields(instance)}


def as_line(event: Event) -> bytes:
    return encode({"event": type(event).__name__, **_fields_of(event)})


class RunStream:
    """The run's own stream: its start and end, and those of each attempt at a scenario."""

    def __init__(self, results: Path) -> None:
        self._path = results / EVENTS

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunStarted | ScenarioStarted | ScenarioFinished | RunFinished):
            with self._path.open("ab") as file:
                file.write(as_line(event))


class ScenarioStream:
    def __init__(self, results: Path) -> None:
        self._results = results
        self._open = ExitStack()
        self._events: BinaryIO
        self._trace: BinaryIO

    def __call__(self, event: Event) -> None:
        if isinstance(event, Progress | RunStarted | RunFinished):
            return
        if isinstance(event, ScenarioStarted):
            self._begin(self._results / event.folder)
        if isinstance(event, ScenarioFinished):
            with self._open:
                self._events.write(as_line(event))
            return
        self._events.write(as_line(event))
        if isinstance(event, Exchange):
            self._trace.write(encode({"step": event.step, "at_ms": event.at_ms, **event.details}))

    def _begin(self, folder: Path) -> None:
        self._open.close()
        for name in ("captures", "logs"):
            (folder / name).mkdir(parents=True, exist_ok=True)
        self._events = self._open.enter_context((folder / EVENTS).open("wb", buffering=0))
        self._trace = self._open.enter_context((folder / "trace.jsonl").open("wb", buffering=0))
