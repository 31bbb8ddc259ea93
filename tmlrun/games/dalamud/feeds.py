"""Events and pushed data since the start, oldest first.

The bridge keeps each in a ring, gives them newest first and has no cursor. Ids count up from 1 with
each load of the bridge, so an entry is known by its id together with its timestamp.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tmlrun.games.bridges.client import Nonsense, decode
from tmlrun.games.bridges.shapes import conform, sample_of
from tmlrun.games.dalamud.bridge import Bridge
from tmlrun.games.dalamud.event_types import EVENT_TYPES
from tmlrun.problems import RecipeError, Refused, StepFailed
from tmlrun.runner.recorder import Recorder
from tmlrun.values import CutList, Rows

Entry = dict[str, Any]
Mark = tuple[int, int]

_FIRST_PAGE, _LARGEST_PAGE, _MOST_PAGES = 16, 500, 20


def mark_of(entry: Entry) -> Mark:
    return entry["id"], entry["timestamp"]


class Feed(ABC):
    what: str

    def __init__(self, bridge: Bridge, recorder: Recorder) -> None:
        self._bridge = bridge
        self._recorder = recorder
        self.rows: list[Entry] = []
        self._places: dict[Mark, int] = {}
        self._last: Mark | None = None
        self._gap: tuple[int, str] | None = None
        """The place of the first row after the latest loss, and what was lost."""

    @abstractmethod
    def _pages(self, first: int, deadline: float) -> Iterator[list[Entry]]:
        """Newest first, each reaching further back than the one before."""

    @abstractmethod
    def _row(self, entry: Entry) -> Entry: ...

    def start_here(self, deadline: float) -> None:
        newest = next(self._pages(1, deadline))
        self._last = mark_of(newest[0]) if newest else None
        self.rows, self._places, self._gap = [], {}, None

    def collect(self, deadline: float) -> None:
        found: dict[Mark, Entry] = {}
        for page in self._pages(_FIRST_PAGE, deadline):
            found |= {mark_of(entry): entry for entry in page}
            if self._last in found or any(entry["id"] == 1 for entry in page):
                break
        last_id = self._last[0] if self._last else 0
        if self._last and self._last not in found and min(found, default=(0, 0))[0] <= last_id:
            self._lose(len(self.rows), "MCPforDalamud was reloaded, which emptied its buffers")
            last_id, self._last = 0, None
        known = len(self.rows)
        for mark in sorted(mark for mark in found if mark[0] > last_id):
            if missed := mark[0] - last_id - 1:
                self._lose(len(self.rows), f"{missed} {self.what} were lost before they were read")
            self._places[mark], self._last, last_id = len(self.rows), mark, mark[0]
            self.rows.append(self._row(found[mark]))
        if new := self.rows[known:]:
            self._recorder.observed("events", "game", list(map(self._told, new)))

    def select(
        self, field: str, wanted: str | None, since: Mark | None, sample: Any
    ) -> list[Entry]:
        if since and since not in self._places:
            raise RecipeError(f"`since` is none of the {self.what} since the last `launch`")
        start = self._places[since] + 1 if since else 0
        rows = [row for row in self.rows[start:] if wanted in (None, row[field])]
        if self._gap and start <= self._gap[0]:
            return CutList(rows, self._gap[1])
        return rows if rows or sample is None else Rows([], sample)

    def _query(self, tool: str, arguments: dict[str, int], deadline: float) -> Any:
        try:
            return self._bridge.call(tool, arguments, deadline)
        except Refused as refusal:
            # As a refusal it would pass for that of the action before it, which `retry` repeats.
            raise StepFailed(f"{tool} failed: {refusal.reason}") from None

    def _lose(self, place: int, why: str) -> None:
        self._gap = (place, why)
        self._recorder.note(why)

    def _told(self, row: Entry) -> Entry:
        at_ms = self._recorder.elapsed_ms() - (time.time() * 1000 - row["timestamp"])
        kind = row["type"] if isinstance(self, Events) else f"pushed {row['key']}"
        return {"type": kind, "id": row["id"], "data": row["data"], "at_ms": round(at_ms, 1)}


class Events(Feed):
    what = "events"
    config: dict[str, Any]

    def _pages(self, first: int, deadline: float) -> Iterator[list[Entry]]:
        query = {"count": first}
        for _ in range(_MOST_PAGES):
            answer = self._query("query_events", query, deadline)
            self.config = answer["config"]
            yield (page := list(answer["events"]))
            if len(page) < query["count"]:
                return
            # `before` includes its own moment. A page that is all of one moment can't be passed.
            oldest = page[-1]["timestamp"]
            query = {"count": _LARGEST_PAGE, "before": oldest - (query.get("before") == oldest)}

    def _row(self, entry: Entry) -> Entry:
        known = EVENT_TYPES.get(entry["type"])
        try:
            data = conform(entry.get("data") or {}, known.data if known else {}, "its data")
        except Nonsense as error:
            raise StepFailed(f"an event {entry['type']} makes no sense: {error}") from None
        return dict(data | entry | {"data": data})

    @staticmethod
    def sample(kind: str | None) -> Entry:
        data = sample_of(EVENT_TYPES[kind].data) if kind else {}
        return data | {"id": 0, "timestamp": 0, "type": "", "data": data}


class Pushed(Feed):
    what = "pushed entries"

    def _pages(self, first: int, deadline: float) -> Iterator[list[Entry]]:
        for count in (first, 0):
            entries = self._query("query_push_data", {"count": count}, deadline)["entries"]
            yield list(entries)
            if len(entries) < count:
                return

    def _row(self, entry: Entry) -> Entry:
        data = entry["data"]
        with suppress(Nonsense):
            data = decode(data)
            # Plugins often push JSON that they have already turned into text.
            if isinstance(data, str) and isinstance(inner := decode(data), dict | list):
                data = inner
        return (data if isinstance(data, dict) else {}) | entry | {"data": data}
