"""What has happened in the game since the scenario began, from every side's ring of events."""

import math
from collections.abc import Iterable
from typing import Any

from tmlrun.games.tmodloader.event_types import BUILT_IN, CONTENT_FIELDS, needs_real_game
from tmlrun.games.tmodloader.names import Names
from tmlrun.games.tmodloader.sides import Side, Sides
from tmlrun.games.tmodloader.wire.diag import Point
from tmlrun.problems import RecipeError, suggest
from tmlrun.recipe.durations import TICKS_PER_SECOND
from tmlrun.runner.recorder import Recorder
from tmlrun.values import CutList, Rows

_HALF_THE_RING = 1000


class EventHistory:
    def __init__(self, sides: Sides, names: Names, recorder: Recorder) -> None:
        self._sides = sides
        self._names = names
        self._recorder = recorder
        self._events: list[dict[str, Any]] = []
        self._types = set(BUILT_IN)
        self._cursors: dict[Side, int] = {}
        self._latest_ms: dict[Side, float] = {}
        self._gaps: dict[str, tuple[float, int]] = {}
        """For each side that lapped its ring: until when, and by how many events."""

    def skip_earlier(self, side: Side, deadline: float) -> None:
        self._cursors[side] = side.responder.call("tick", {}, deadline)["now"]["event"]

    def begin_with(self, rows: dict[Side, list[dict[str, Any]]], deadline: float) -> None:
        """In a reused game, the events of the launch take the place of all so far."""
        self._events, self._gaps, self._latest_ms = [], {}, {}
        for side in rows:
            self.skip_earlier(side, deadline)
            self._latest_ms[side] = now_ms = self._recorder.elapsed_ms()
            stamp = {"side": side.name, "at_ms": now_ms}
            self._events += [self._typed(row) | stamp for row in rows[side]]

    def keep_up(self, side: Side, deadline: float) -> None:
        if side.now["event"] - self._cursors.get(side, 0) > _HALF_THE_RING:
            self.collect(side, deadline)

    def collect(self, side: Side, deadline: float) -> None:
        answer = self._sides.read(side, "events", {"since": self._cursors.get(side, 0)}, deadline)
        now_ms, known = self._recorder.elapsed_ms(), len(self._events)
        self._cursors[side] = answer["rows"][-1]["id"] if answer["rows"] else side.now["event"]
        self._types.update(answer["types"])
        for row in answer["rows"]:
            # Each side counts ticks from its own start, so time is what they have in common.
            at_ms = now_ms - (side.now["tick"] - row["tick"]) * 1000 / TICKS_PER_SECOND
            at_ms = round(max(at_ms, self._latest_ms.get(side, -math.inf) + 0.001), 3)
            self._latest_ms[side] = at_ms
            self._events.append(self._typed(row) | {"side": side.name, "at_ms": at_ms})
        if new := self._events[known:]:
            self._recorder.observed("events", side.name, new)
            if answer["missed"]:
                self._gaps[side.name] = (new[0]["at_ms"], answer["missed"])

    def of_type(self, kind: str | None, side: str | None, since_ms: float, deadline: float) -> Any:
        asked = [self._sides.pick(side, "server")] if side else self._sides.all
        if not asked and not self._cursors:
            self._sides.pick(None, "server")
        for each in asked:
            if each.loaded.get("simulated") and needs_real_game(kind):
                raise RecipeError(f"the event {kind} needs the real game")
            self.collect(each, deadline)
        if kind and kind not in self._types:
            raise RecipeError(f'there is no event type "{kind}"', suggest(kind, self._types))
        names = {each.name for each in asked} if side else None
        rows = sorted(self._matching(kind, names, since_ms), key=lambda event: event["at_ms"])
        for name, (until_ms, missed) in self._gaps.items():
            if since_ms < until_ms and (names is None or name in names):
                return CutList(
                    rows, f"{missed} events on {name} were overwritten before being read"
                )
        common = {"id": 0, "tick": 0, "type": kind or "", "side": "", "at_ms": 0}
        if kind in BUILT_IN:
            return Rows(rows, self._typed(common | BUILT_IN[kind]))
        return rows

    def _matching(
        self, kind: str | None, sides: set[str] | None, since_ms: float
    ) -> Iterable[dict[str, Any]]:
        for event in self._events:
            on_side = sides is None or event["side"] in sides
            if on_side and kind in (None, event["type"]) and event["at_ms"] > since_ms:
                yield event

    def _typed(self, row: dict[str, Any]) -> dict[str, Any]:
        if row["type"] not in BUILT_IN:
            return row
        content = CONTENT_FIELDS.get(row["type"], {})
        named = {key: self._names.known(kind, row[key] or "") for key, kind in content.items()}
        return row | named | ({"tile": Point(*row["tile"])} if "tile" in row else {})
