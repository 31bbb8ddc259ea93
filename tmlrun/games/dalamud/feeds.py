"""This module collects the bridge's events and pushed data, oldest first, and notices losses.

The bridge keeps each in a ring buffer, gives them newest first and has no cursor. Ids count up from
1 with each load of the bridge, so an entry is known by its id together with its timestamp.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tmlrun.games.bridges.client import InvalidReply, parse_json
from tmlrun.games.dalamud.client import DalamudClient
from tmlrun.games.dalamud.tools import EVENT_TYPE_SHAPE, EVENT_TYPES
from tmlrun.problems import RecipeError, Refused, StepFailed
from tmlrun.recipe.shapes import Record
from tmlrun.runner.recorder import Recorder
from tmlrun.values import CutList, Rows

EntryKey = tuple[int, int]
"""An `EntryKey` is an entry's id and timestamp."""

_FIRST_PAGE_SIZE, _MAX_PAGE_SIZE, _MAX_PAGES = 16, 500, 20


class Feed(ABC):
    """A `Feed` is tmlrun's growing copy of one of the bridge's ring buffers."""

    noun: str
    """What messages call the entries."""
    label_format: str
    """How the report's timeline labels a row, from its fields."""

    def __init__(self, client: DalamudClient, recorder: Recorder) -> None:
        self._client = client
        self._recorder = recorder
        self.rows: list[Record] = []
        self._positions: dict[EntryKey, int] = {}
        self._last: EntryKey | None = None
        self._gap: tuple[int, str] | None = None
        """The position of the first row after the latest loss, and what was lost."""

    @abstractmethod
    def _fetch_pages(self, first_size: int, deadline: float) -> Iterator[list[Record]]:
        """Yields pages of entries, newest first, each reaching further back than the last."""

    @abstractmethod
    def _to_row(self, entry: Record) -> Record:
        """Returns the entry as recipes see it, with the fields of its data at the top level."""

    def reset(self, deadline: float) -> None:
        """Forgets the rows so far, so that the feed counts from the bridge's newest entry on."""
        newest = next(self._fetch_pages(1, deadline))
        self._last = (newest[0]["id"], newest[0]["timestamp"]) if newest else None
        self.rows, self._positions, self._gap = [], {}, None

    def fetch_new_entries(self, deadline: float) -> None:
        """Appends the entries that are new since the last call, and records any that were lost."""
        found: dict[EntryKey, Record] = {}
        for page in self._fetch_pages(_FIRST_PAGE_SIZE, deadline):
            found |= {(entry["id"], entry["timestamp"]): entry for entry in page}
            if self._last in found or any(entry["id"] == 1 for entry in page):
                break
        last_id = self._last[0] if self._last else 0
        if self._last and self._last not in found and min(found, default=(0, 0))[0] <= last_id:
            self._record_loss("MCPforDalamud was reloaded, which emptied its buffers")
            last_id, self._last = 0, None
        known = len(self.rows)
        for key in sorted(key for key in found if key[0] > last_id):
            if missed := key[0] - last_id - 1:
                self._record_loss(f"{missed} {self.noun} were lost before they were read")
            self._positions[key], self._last, last_id = len(self.rows), key, key[0]
            self.rows.append(self._to_row(found[key]))
        if new := self.rows[known:]:
            self._recorder.observed("events", "game", list(map(self._to_report_event, new)))

    def select(
        self, field: str, wanted: str | None, since: EntryKey | None, sample: Any
    ) -> list[Record]:
        """Returns the rows after `since` whose field is as wanted, marked if some were lost."""
        if since and since not in self._positions:
            raise RecipeError(f"`since` is none of the {self.noun} since the last `launch`")
        start = self._positions[since] + 1 if since else 0
        rows = [row for row in self.rows[start:] if wanted in (None, row[field])]
        if self._gap and start <= self._gap[0]:
            return CutList(rows, self._gap[1])
        return rows if rows or sample is None else Rows([], sample)

    def _call_query_tool(self, tool: str, arguments: dict[str, int], deadline: float) -> Any:
        """Calls a tool that reads a buffer, and turns its refusal into a plain failure."""
        try:
            return self._client.call_tool(tool, arguments, deadline)
        except Refused as refusal:
            # As a refusal it would pass for that of the action before it, which `retry` repeats.
            raise StepFailed(f"{tool} failed: {refusal.reason}") from None

    def _record_loss(self, why: str) -> None:
        """Notes that entries are missing after the rows so far, so that no list passes as whole."""
        self._gap = (len(self.rows), why)
        self._recorder.note(why)

    def _to_report_event(self, row: Record) -> Record:
        """Returns a row as the report's timeline shows it, with its time in the scenario."""
        at_ms = self._recorder.elapsed_ms() - (time.time() * 1000 - row["timestamp"])
        kind = self.label_format.format_map(row)
        return {"type": kind, "id": row["id"], "data": row["data"], "at_ms": round(at_ms, 1)}


class EventFeed(Feed):
    noun, label_format = "events", "{type}"
    config: Record
    """The bridge's event settings, as of the last query."""

    def _fetch_pages(self, first_size: int, deadline: float) -> Iterator[list[Record]]:
        """Yields pages of the bridge's events, newest first, and notes its event settings."""
        query = {"count": first_size}
        for _ in range(_MAX_PAGES):
            answer = self._call_query_tool("query_events", query, deadline)
            self.config = answer["config"]
            yield (page := list(answer["events"]))
            if len(page) < query["count"]:
                return
            # `before` is inclusive, so a page of one timestamp would come again for ever.
            oldest = page[-1]["timestamp"]
            if query.get("before") == oldest:
                oldest -= 1
            query = {"count": _MAX_PAGE_SIZE, "before": oldest}

    def _to_row(self, entry: Record) -> Record:
        """Returns the event with its data validated, and those fields at the top level too."""
        validator, known = self._client.validator, EVENT_TYPES.get(entry["type"])
        shape = known.data if known else {}
        try:
            data = validator.validate(entry.get("data") or {}, shape, "its data")
        except InvalidReply as error:
            raise StepFailed(f"an event {entry['type']} makes no sense: {error}") from None
        event_type = validator.convert_name(entry["type"], EVENT_TYPE_SHAPE)
        return dict(data | entry | {"type": event_type, "data": data})


def event_row_shape(event_type: str | None) -> Record:
    """Returns the shape of a row of `events` of this type, or what all types have in common."""
    data = EVENT_TYPES[event_type].data if event_type else {}
    return data | {"id": 0, "timestamp": 0, "type": "", "data": data}


class PushedDataFeed(Feed):
    noun, label_format = "pushed entries", "pushed {key}"

    def _fetch_pages(self, first_size: int, deadline: float) -> Iterator[list[Record]]:
        """Yields the newest pushed entries, and then the whole buffer if there may be more."""
        # This tool can't page, but a count of 0 gives the whole buffer.
        for count in (first_size, 0):
            answer = self._call_query_tool("query_push_data", {"count": count}, deadline)
            yield (page := list(answer["entries"]))
            if len(page) < count:
                return

    def _to_row(self, entry: Record) -> Record:
        """Returns the entry with its data parsed as JSON, and those fields at the top level too."""
        data = entry["data"]
        with suppress(InvalidReply):
            data = parse_json(data)
            # Plugins often push JSON that they have already turned into text.
            if isinstance(data, str) and isinstance(inner := parse_json(data), dict | list):
                data = inner
        return (data if isinstance(data, dict) else {}) | entry | {"data": data}
