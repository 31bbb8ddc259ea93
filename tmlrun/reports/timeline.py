"""This module sorts a scenario's events by step, and cuts them down to what a page can hold."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from tmlrun import events
from tmlrun.problems import Problem
from tmlrun.reports.formatting import pluralize, truncate
from tmlrun.reports.tally import substitute_in

_LONGEST_TEXT = 4000
_FIRST_EXCHANGES, _LAST_EXCHANGES = 5, 15
_EVENTS_PER_STEP = 100
_CHANGES_PER_STEP = 40
# Past this many characters, only steps that went wrong keep their details.
_DETAIL_BUDGET = 8_000_000
_ABSENT = object()

StateChange = tuple[str, str, str]
"""The path of a part of the game's state, its old value and its new one."""


@dataclass(slots=True)
class TimelineEntry:
    """A `TimelineEntry` is all that happened in one step, or all that happened outside them."""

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
    game_events: list[tuple[str, str, str]] = field(default_factory=list)
    """The side, the type and the other fields of each."""
    event_count: int = 0
    first_states: dict[str, str] = field(default_factory=dict)
    changes: dict[str, list[StateChange]] = field(default_factory=dict)

    @property
    def pictures(self) -> list[str]:
        """Returns the paths of the captures that are no part of a comparison with a baseline."""
        compared = {p for c in self.comparisons for p in (c.actual, c.expected, c.difference)}
        return [path for path in self.captures if path not in compared]


class Timeline:
    """A `Timeline` holds what `report.html` shows of each step of an attempt."""

    def __init__(self, started: events.ScenarioStarted) -> None:
        self.started = started
        self.substitute = substitute_in(started)
        self.steps: list[TimelineEntry] = []
        self.outside = TimelineEntry()
        self.launches: list[Mapping[str, Any]] = []
        self.logs: list[str] = []
        self.last_states: dict[str, Any] = {}
        self.step_of_problem: dict[Problem, int] = {}
        self._start_times: list[float] = []
        self._states_before_step: dict[str, Any] = {}
        self._characters = 0

    @property
    def is_abridged(self) -> bool:
        """Tells whether the page is so full that steps that pass now lose their details."""
        return self._characters > _DETAIL_BUDGET

    def add(self, event: events.Event) -> None:
        """Files the attempt's next event under its step."""
        match event:
            case events.StepStarted():
                self.steps.append(TimelineEntry(event))
                self._start_times.append(event.at_ms)
                self._states_before_step = dict(self.last_states)
            case events.StepFinished():
                self._finish_step(event)
            case events.Exchange():
                self._add_exchange(event)
            case events.Observed(what="state"):
                self._add_state(event)
            case events.Observed():
                self._add_game_events(event)
            case events.GameAnswered():
                self.substitute = self.substitute or substitute_in(event)
                self.launches.append(event.facts)
            case events.FileKept(role="log"):
                self.logs.append(event.path)
            case events.FileKept():
                self._entry_of_step(event.step).captures.append(event.path)
            case events.Compared():
                self._entry_of_step(event.step).comparisons.append(event)
            case events.Note():
                self._entry_of_step(event.step).notes.append(event.text)

    def _entry_of_step(self, step: int | None) -> TimelineEntry:
        """Returns the entry of a step by its number, or that for what happened outside them."""
        return self.steps[step - 1] if step and 0 < step <= len(self.steps) else self.outside

    def _finish_step(self, event: events.StepFinished) -> None:
        """Records how a step ended, and drops its details if it passed and the page is full."""
        entry = self._entry_of_step(event.step)
        entry.status, entry.duration_ms = event.status, event.duration_ms
        entry.summary, entry.unsynchronised = event.summary, event.unsynchronised
        entry.problems = event.problems
        for problem in event.problems:
            self.step_of_problem.setdefault(problem, event.step)
        if self.is_abridged and event.status == "passed":
            entry.exchanges, entry.changes = [], {}
            return
        entry.result = "" if event.result is None else format_value(event.result)
        self._characters += len(entry.result)
        self._characters += sum(len(text) for each in entry.exchanges for text in each.values())
        # The markup around a change outweighs its text.
        self._characters += 200 * sum(map(len, entry.changes.values()))

    def _add_exchange(self, event: events.Exchange) -> None:
        """Records a request and its reply. A step keeps only its first and last few."""
        entry = self._entry_of_step(event.step)
        entry.exchange_count += 1
        if len(entry.exchanges) == _FIRST_EXCHANGES + _LAST_EXCHANGES:
            del entry.exchanges[_FIRST_EXCHANGES]
        given = {key: value for key, value in event.details.items() if value is not None}
        entry.exchanges.append({key: format_value(value) for key, value in given.items()})

    def _add_state(self, event: events.Observed) -> None:
        """Records a side's first state whole, and a later one as the changes in this step."""
        entry, side = self._entry_of_step(event.step), event.side
        if side not in self.last_states:
            entry.first_states[side] = format_value(event.value)
            self._states_before_step[side] = event.value
        else:
            found = _diff_states("", self._states_before_step[side], event.value)
            entry.changes[side] = list(islice(found, _CHANGES_PER_STEP))
            if more := sum(1 for _ in found):
                entry.changes[side].append((f"and {more:,} more", "", ""))
        self.last_states[side] = event.value

    def _add_game_events(self, event: events.Observed) -> None:
        """Files each of the game's events under the step in which it happened."""
        for reported in event.value:
            facts = dict(reported) if isinstance(reported, Mapping) else {"value": reported}
            # Events are fetched late. One that knows its time goes to the step of that time.
            at_ms = facts.pop("at_ms", None)
            is_timed = isinstance(at_ms, int | float)
            step = bisect_right(self._start_times, at_ms) if is_timed else event.step
            entry = self._entry_of_step(step)
            entry.event_count += 1
            if len(entry.game_events) < _EVENTS_PER_STEP and not self.is_abridged:
                side = format_value(facts.pop("side", event.side))
                kind = format_value(facts.pop("type", ""))
                text = "  ".join(f"{key}={format_value(facts[key], 200)}" for key in facts)
                entry.game_events.append((side, kind, text))
                self._characters += len(text) + 50


def format_value(value: Any, longest: int = _LONGEST_TEXT) -> str:
    """Formats a text as it is and any other value as JSON, cut to `longest` characters."""
    return truncate(value.rstrip("\n") if isinstance(value, str) else _to_json(value), longest)


def _to_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)


def _diff_states(path: str, before: Any, after: Any) -> Iterator[StateChange]:
    """Yields the path, the old value and the new value of each part that changed."""
    if before == after:
        return
    if isinstance(before, Mapping) and isinstance(after, Mapping):
        for key in {**before, **after}:
            inner = f"{path}.{key}" if path else str(key)
            yield from _diff_states(inner, before.get(key, _ABSENT), after.get(key, _ABSENT))
    elif _is_table(before) and _is_table(after) and len(before) == len(after):
        for index, pair in enumerate(zip(before, after, strict=True)):
            yield from _diff_states(f"{path}[{index}]", *pair)
    else:
        yield (path, _summarize_value(before), _summarize_value(after))


def _is_table(value: Any) -> bool:
    """Tells whether a value is a list of mappings."""
    return isinstance(value, list) and bool(value) and isinstance(value[0], Mapping)


def _summarize_value(value: Any) -> str:
    """Formats a changed value in few characters: a table only as its count of rows."""
    if value is _ABSENT:
        return "(absent)"
    return pluralize(len(value), "row") if _is_table(value) else truncate(_to_json(value), 200)
