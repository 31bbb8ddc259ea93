"""One scenario's events, sorted by step and cut down to what a page can hold."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from tmlrun import events
from tmlrun.problems import Problem
from tmlrun.reports.substitutes import substitute_in
from tmlrun.reports.wording import counted, shortened

_LONGEST_TEXT = 4000
_FIRST_EXCHANGES, _LAST_EXCHANGES = 5, 15
_EVENTS_A_STEP = 100
_CHANGES_A_STEP = 40
# Past this many characters, only steps that went wrong keep their details.
_DETAIL_BUDGET = 8_000_000


class Change(NamedTuple):
    path: str
    before: str
    after: str


class GameEvent(NamedTuple):
    side: str
    kind: str
    text: str


@dataclass(slots=True)
class Entry:
    """A step, or all that happened outside the steps."""

    started: events.StepStarted | None = None
    status: events.StepStatus = "error"
    duration_ms: float = 0
    summary: str = ""
    result: str = ""
    unsynchronised: bool = False
    problems: tuple[Problem, ...] = ()
    notes: list[str] = field(default_factory=list)
    captures: list[str] = field(default_factory=list)
    comparisons: list[events.Compared] = field(default_factory=list)
    exchanges: list[dict[str, str]] = field(default_factory=list)
    exchange_count: int = 0
    game_events: list[GameEvent] = field(default_factory=list)
    event_count: int = 0
    first_states: dict[str, str] = field(default_factory=dict)
    changes: dict[str, list[Change]] = field(default_factory=dict)

    @property
    def pictures(self) -> list[str]:
        """The captures that no comparison shows."""
        compared = {p for c in self.comparisons for p in (c.actual, c.expected, c.difference)}
        return [path for path in self.captures if path not in compared]


class Timeline:
    def __init__(self, started: events.ScenarioStarted) -> None:
        self.started = started
        self.substitute = substitute_in(started)
        self.steps: list[Entry] = []
        self.outside = Entry()
        self.launches: list[Mapping[str, Any]] = []
        self.logs: list[str] = []
        self.last_states: dict[str, Any] = {}
        self.step_of_problem: dict[Problem, int] = {}
        self._starts: list[float] = []
        self._states_before_step: dict[str, Any] = {}
        self._characters = 0

    @property
    def is_abridged(self) -> bool:
        return self._characters > _DETAIL_BUDGET

    def add(self, event: events.Event) -> None:
        match event:
            case events.StepStarted():
                self.steps.append(Entry(event))
                self._starts.append(event.at_ms)
                self._states_before_step = dict(self.last_states)
            case events.StepFinished():
                self._finish(event)
            case events.Exchange():
                self._exchange(event)
            case events.Observed(what="state"):
                self._state(event)
            case events.Observed():
                self._game_events(event)
            case events.GameAnswered():
                self.substitute = self.substitute or substitute_in(event)
                self.launches.append(event.facts)
            case events.FileKept():
                kept = self.logs if event.role == "log" else self._entry(event.step).captures
                kept.append(event.path)
            case events.Compared():
                self._entry(event.step).comparisons.append(event)
            case events.Note():
                self._entry(event.step).notes.append(event.text)

    def _entry(self, step: int | None) -> Entry:
        return self.steps[step - 1] if step and 0 < step <= len(self.steps) else self.outside

    def _finish(self, event: events.StepFinished) -> None:
        entry = self._entry(event.step)
        entry.status, entry.duration_ms = event.status, event.duration_ms
        entry.summary, entry.unsynchronised = event.summary, event.unsynchronised
        entry.problems = event.problems
        for problem in event.problems:
            self.step_of_problem.setdefault(problem, event.step)
        if self.is_abridged and event.status == "passed":
            entry.exchanges, entry.changes = [], {}
            return
        entry.result = "" if event.result is None else as_text(event.result)
        self._characters += len(entry.result)
        self._characters += sum(len(text) for each in entry.exchanges for text in each.values())
        # The markup around a change outweighs its text.
        self._characters += 200 * sum(map(len, entry.changes.values()))

    def _exchange(self, event: events.Exchange) -> None:
        entry = self._entry(event.step)
        entry.exchange_count += 1
        if len(entry.exchanges) == _FIRST_EXCHANGES + _LAST_EXCHANGES:
            del entry.exchanges[_FIRST_EXCHANGES]
        told = {key: as_text(value) for key, value in event.details.items() if value is not None}
        entry.exchanges.append(told)

    def _state(self, event: events.Observed) -> None:
        entry, side = self._entry(event.step), event.side
        if side not in self.last_states:
            entry.first_states[side] = as_text(event.value)
            self._states_before_step[side] = event.value
        else:
            found = _changes("", self._states_before_step[side], event.value)
            entry.changes[side] = list(islice(found, _CHANGES_A_STEP))
            if more := sum(1 for _ in found):
                entry.changes[side].append(Change(f"and {more:,} more", "", ""))
        self.last_states[side] = event.value

    def _game_events(self, event: events.Observed) -> None:
        for told in event.value:
            facts = dict(told) if isinstance(told, Mapping) else {"value": told}
            # Events are fetched late. One that knows its time goes to the step of that time.
            at_ms = facts.pop("at_ms", None)
            timed = isinstance(at_ms, int | float)
            entry = self._entry(bisect_right(self._starts, at_ms) if timed else event.step)
            entry.event_count += 1
            if len(entry.game_events) < _EVENTS_A_STEP and not self.is_abridged:
                side, kind = as_text(facts.pop("side", event.side)), as_text(facts.pop("type", ""))
                text = "  ".join(f"{key}={as_text(value, 200)}" for key, value in facts.items())
                entry.game_events.append(GameEvent(side, kind, text))
                self._characters += len(text) + 50


def as_text(value: Any, longest: int = _LONGEST_TEXT) -> str:
    return shortened(value.rstrip("\n") if isinstance(value, str) else _json(value), longest)


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


_ABSENT = object()


def _changes(path: str, before: Any, after: Any) -> Iterator[Change]:
    if before == after:
        return
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in {**before, **after}:
            inner = f"{path}.{key}" if path else str(key)
            yield from _changes(inner, before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif _are_rows(before) and _are_rows(after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _changes(f"{path}[{index}]", *pair)
    else:
        yield Change(path, _in_brief(before), _in_brief(after))


def _are_rows(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)


def _in_brief(value: Any) -> str:
    if value is _ABSENT:
        return "(absent)"
    return counted(len(value), "row") if _are_rows(value) else shortened(_json(value), 200)
