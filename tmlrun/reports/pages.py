"""This module writes `report.html` and `index.html`. Each page is one file that needs no other."""

import base64
import hashlib
import io
import json
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from tmlrun import __version__, events
from tmlrun.problems import Problem
from tmlrun.reports import formatting, plots
from tmlrun.reports.findings import SweepSummary
from tmlrun.reports.formatting import pluralize, truncate
from tmlrun.reports.results_folder import write_atomically
from tmlrun.reports.tally import FAILING, RunTally, substitutes_in, with_substitutes

if TYPE_CHECKING:
    from jinja2 import Environment

_LONGEST_TEXT = 4000
_FIRST_EXCHANGES, _LAST_EXCHANGES = 5, 15
_EVENTS_PER_STEP = 100
_CHANGES_PER_STEP = 40
# Past this many characters, only steps that went wrong keep their details.
_DETAIL_BUDGET = 8_000_000
_CHARACTERS_PER_PLOT = 5000
_ABSENT = object()
_to_json = partial(json.dumps, ensure_ascii=False, default=str)
_NEVER_FINISHED = events.StepFinished(0, "error", 0)

StateChange = tuple[str, str, str]
"""The path of a part of the game's state, its old value and its new one."""

_TEMPLATES = Path(__file__).with_name("templates")
_MIME = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif"}
_LARGEST_UNSHRUNK_PICTURE = 400_000
_PREVIEW_SIZE = (1600, 1600)
_PICTURE_BUDGET = 24_000_000
_LOG_BYTES = 2_000_000
_LINES_BEFORE, _LINES_AFTER = 15, 25
_ERROR_LINE = re.compile(r"\b(ERROR|FATAL)\b|Exception\b")


@dataclass(slots=True)
class TimelineEntry:
    """A `TimelineEntry` is all that happened in one step, or all that happened outside them."""

    started: events.StepStarted | None = None
    finished: events.StepFinished = _NEVER_FINISHED
    result: str = ""
    notes: list[str] = field(default_factory=list)
    captures: list[str] = field(default_factory=list)
    comparisons: list[events.Compared] = field(default_factory=list)
    plots: list[events.Plotted] = field(default_factory=list)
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
        self.substitutes = substitutes_in(started)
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
                self.substitutes = with_substitutes(self.substitutes, event)
                self.launches.append(event.facts)
            case events.FileKept(role="log"):
                self.logs.append(event.path)
            case events.FileKept():
                self._entry_of_step(event.step).captures.append(event.path)
            case events.Compared():
                self._entry_of_step(event.step).comparisons.append(event)
            case events.Plotted() if not self.is_abridged:
                self._entry_of_step(event.step).plots.append(event)
                self._characters += _CHARACTERS_PER_PLOT
            case events.Note():
                self._entry_of_step(event.step).notes.append(event.text)

    def _entry_of_step(self, step: int | None) -> TimelineEntry:
        """Returns the entry of a step by its number, or that for what happened outside them."""
        return self.steps[step - 1] if step and 0 < step <= len(self.steps) else self.outside

    def _finish_step(self, event: events.StepFinished) -> None:
        """Records how a step ended, and drops its details if it passed and the page is full."""
        entry = self._entry_of_step(event.step)
        entry.finished = replace(event, result=None)
        for problem in event.problems:
            self.step_of_problem.setdefault(problem, event.step)
        if self.is_abridged and event.status == "passed":
            entry.exchanges, entry.changes = [], {}
            return
        entry.result = "" if event.result is None else _format_value(event.result)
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
        entry.exchanges.append({key: _format_value(value) for key, value in given.items()})

    def _add_state(self, event: events.Observed) -> None:
        """Records a side's first state whole, and a later one as the changes in this step."""
        entry, side = self._entry_of_step(event.step), event.side
        if side not in self.last_states:
            entry.first_states[side] = _format_value(event.value)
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
                side = _format_value(facts.pop("side", event.side))
                kind = _format_value(facts.pop("type", ""))
                text = "  ".join(f"{key}={_format_value(facts[key], 200)}" for key in facts)
                entry.game_events.append((side, kind, text))
                self._characters += len(text) + 50


def _format_value(value: Any, longest: int = _LONGEST_TEXT) -> str:
    """Formats a text as it is and any other value as JSON, cut to `longest` characters."""
    return truncate(value.rstrip("\n") if isinstance(value, str) else _to_json(value), longest)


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


class _LogExcerpt(NamedTuple):
    path: str
    lines: list[tuple[str, bool]]
    """Each line, and whether it is to be marked as an error."""
    has_errors: bool


class HtmlReport:
    """An `HtmlReport` listens to one attempt's events, and writes `report.html` at its end."""

    def __init__(self, started: events.ScenarioStarted, folder: Path) -> None:
        self._folder = folder
        self._timeline = Timeline(started)
        self._embedded_bytes = 0

    def __call__(self, event: events.Event) -> None:
        self._timeline.add(event)
        if isinstance(event, events.ScenarioFinished):
            self._write_report_html(event)

    def _write_report_html(self, finished: events.ScenarioFinished) -> None:
        timeline, failure_pictures, logs = self._timeline, [], []
        if finished.problems:
            pictures = (path for e in (*timeline.steps, timeline.outside) for path in e.pictures)
            failure_pictures = [p for p in pictures if PurePosixPath(p).name.startswith("failure")]
            logs = [self._excerpt_log(path, finished.problems) for path in timeline.logs]
        wrong = [step for step in timeline.steps if step.finished.status in (*FAILING, "xfailed")]
        _write_page(
            self._folder / "report.html",
            timeline=timeline,
            started=timeline.started,
            finished=finished,
            find_file=self._find_file,
            embed_picture=self._embed_picture,
            failure_pictures=failure_pictures,
            mismatches=[each for entry in wrong for each in entry.comparisons if not each.matched],
            logs=sorted(filter(None, logs), key=lambda log: not log.has_errors),
            # An attempt that is followed by another is read from `attempts/<n>`.
            home="../../" if finished.will_retry else "",
        )

    def _find_file(self, relative: str) -> Path | None:
        """Returns a file of the scenario's folder, or None if it is missing or lies outside."""
        # Results may come from someone else, and must not get other files into a page.
        try:
            path = (self._folder / relative).resolve()
            return path if path.is_relative_to(self._folder.resolve()) and path.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    def _embed_picture(self, relative: str) -> str | None:
        """Returns a picture as a `data:` URL, or None if it is unreadable or the page is full."""
        # The page asks from the top down, so the failure's pictures get their room first.
        path = self._find_file(relative)
        if not path or path.suffix not in _MIME or self._embedded_bytes > _PICTURE_BUDGET:
            return None
        if path.stat().st_size <= _LARGEST_UNSHRUNK_PICTURE:
            mime, content = _MIME[path.suffix], path.read_bytes()
        elif preview := _shrink_to_jpeg(path):
            mime, content = "image/jpeg", preview
        else:
            return None
        url = f"data:{mime};base64,{base64.b64encode(content).decode()}"
        self._embedded_bytes += len(url)
        return url

    def _excerpt_log(self, relative: str, problems: Sequence[Problem]) -> _LogExcerpt | None:
        """Returns a log's lines around what a problem quotes, else its last error, else its end."""
        if not (path := self._find_file(relative)):
            return None
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _LOG_BYTES))
            lines = file.read().decode(errors="replace").splitlines()
        quotes = {text.strip() for each in problems for text in each.details[:20] if len(text) > 20}
        quoted = [n for n, line in enumerate(lines) if any(text in line for text in quotes)]
        errors = [n for n, line in enumerate(lines) if _ERROR_LINE.search(line)]
        centre = min(quoted, default=max(errors, default=len(lines) - 1))
        marked = {*quoted, *errors}
        shown = range(max(0, centre - _LINES_BEFORE), min(len(lines), centre + _LINES_AFTER))
        excerpt = [(truncate(lines[n], 1000), n in marked) for n in shown]
        return _LogExcerpt(relative, excerpt, bool(marked)) if excerpt else None


def _shrink_to_jpeg(path: Path) -> bytes | None:
    from PIL import Image

    smaller = io.BytesIO()
    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF")) as picture:
            picture.thumbnail(_PREVIEW_SIZE)
            picture.convert("RGB").save(smaller, "JPEG", quality=85)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    return smaller.getvalue()


def write_index_html(results: Path, run: RunTally) -> None:
    longest = max((each.finished.duration_ms for each in run.scenarios), default=0)
    values = {"scenarios": run.worst_first, "longest": longest or 1, "sweep": SweepSummary(run)}
    _write_page(results / "index.html", run=run, **values)


def _write_page(path: Path, **values: Any) -> None:
    """Renders the template that has the file's name, and writes the file."""
    page = io.BytesIO()
    _jinja_environment().get_template(path.name).stream(values).dump(page, "utf-8")
    write_atomically(path, page.getvalue())


@cache
def _jinja_environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        finalize=lambda value: formatting.escape_controls(value) if type(value) is str else value,
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    environment.globals |= {
        "style": Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        "script": Markup(script),
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        "version": __version__,
        "split_source_line": formatting.split_source_line,
        "lay_out": plots.lay_out,
        "ATTEMPTS": events.ATTEMPTS_FOLDER,
        "FAILING": FAILING,
    }
    environment.filters |= {
        "duration": formatting.format_duration,
        "pluralize": pluralize,
        "shorten": truncate,
        "text": _format_value,
        "link": lambda path: "./" + quote(path, errors="replace"),
        "timestamp": _format_timestamp,
    }
    return environment


def _format_timestamp(iso: str) -> str:
    try:
        return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M %Z}"
    except ValueError:
        return iso
