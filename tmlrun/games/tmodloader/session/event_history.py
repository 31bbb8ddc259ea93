"""What has happened in the game since the scenario began, from every side's ring of events."""

import math
from collections.abc import Iterable
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.games.tmodloader.language.reads.events import BUILT_IN, COMMON_FIELDS, needs_real_game
from tmlrun.games.tmodloader.session.names import LEFT_OUT, Names
from tmlrun.games.tmodloader.values.shapes import InThisGame, example_of
from tmlrun.problems import RecipeError, suggest
from tmlrun.recipe.durations import TICKS_PER_SECOND
from tmlrun.recipe.nodes import Invalid
from tmlrun.runner.recorder import Recorder
from tmlrun.values import CutList, KnownName, Rows

_HALF_THE_RING = 1000


class EventHistory:
    def __init__(self, sides: Sides, names: Names, recorder: Recorder) -> None:
        self._sides = sides
        self._names = names
        self._recorder = recorder
        self._events: list[dict[str, Any]] = []
        self._types: set[str] = set()
        """Those that any side has said it records."""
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
            self._events += [self._typed(row | stamp) for row in rows[side]]

    def collect_if_half_full(self, side: Side, deadline: float) -> None:
        if side.responder.now["event"] - self._cursors.get(side, 0) > _HALF_THE_RING:
            self.collect(side, deadline)

    def collect(self, side: Side, deadline: float) -> None:
        answer = self._sides.read(side, "events", {"since": self._cursors.get(side, 0)}, deadline)
        now_ms, known = self._recorder.elapsed_ms(), len(self._events)
        self._cursors[side] = (
            answer["rows"][-1]["id"] if answer["rows"] else side.responder.now["event"]
        )
        self._types.update(answer["types"])
        self._names.seen(InThisGame.SIDE, side.name)
        for row in answer["rows"]:
            # Each side counts ticks from its own start, so time is what they have in common.
            at_ms = now_ms - (side.responder.now["tick"] - row["tick"]) * 1000 / TICKS_PER_SECOND
            at_ms = round(max(at_ms, self._latest_ms.get(side, -math.inf) + 0.001), 3)
            self._latest_ms[side] = at_ms
            self._events.append(self._typed(row | {"side": side.name, "at_ms": at_ms}))
        if new := self._events[known:]:
            self._recorder.observed("events", side.name, new)
            if answer["missed"]:
                self._gaps[side.name] = (new[0]["at_ms"], answer["missed"])

    def of_type(self, kind: str | None, side: str | None, since_ms: float, deadline: float) -> Any:
        asked, names = self._sides_called(side)
        for each in asked:
            if each.simulated and needs_real_game(kind):
                raise RecipeError(f"the event {kind} needs the real game")
            self.collect(each, deadline)
        if kind:
            self._require_recorded(kind)
        rows = sorted(self._matching(kind, names, since_ms), key=lambda event: event["at_ms"])
        for name, (until_ms, missed) in self._gaps.items():
            if since_ms < until_ms and (names is None or name in names):
                return CutList(
                    rows, f"{missed} events on {name} were overwritten before being read"
                )
        if kind in BUILT_IN:
            sample = example_of(COMMON_FIELDS | BUILT_IN[kind]) | {"type": kind}
            return Rows(rows, self._typed(sample))
        return rows

    def _sides_called(self, name: str | None) -> tuple[list[Side], set[str] | None]:
        """Returns the running sides to ask, and the names whose events count, or None for all."""
        if name is None:
            if not self._sides.all and not self._cursors:
                self._sides.pick(None, "server")
            return self._sides.all, None
        has_left = name not in (side.name for side in self._sides.all)
        if has_left and name in (side.name for side in self._cursors):
            return [], {name}
        side = self._sides.pick(name, "server")
        return [side], {side.name}

    def _require_recorded(self, kind: str) -> None:
        # Only a client sees chat, so a server alone has nothing to record it with.
        awaits_client = kind == "chat" and all(side.role == "server" for side in self._cursors)
        if kind in BUILT_IN and kind not in self._types and not awaits_client:
            raise RecipeError(f"this game's responder doesn't record {kind}", LEFT_OUT)
        self._check_type(kind)

    def _check_type(self, kind: str) -> None:
        known = sorted({*BUILT_IN, *self._types})
        if kind not in known:
            raise Invalid(f'there is no event type "{kind}"', suggest(kind, known))

    def _matching(
        self, kind: str | None, sides: set[str] | None, since_ms: float
    ) -> Iterable[dict[str, Any]]:
        for event in self._events:
            on_side = sides is None or event["side"] in sides
            if on_side and kind in (None, event["type"]) and event["at_ms"] > since_ms:
                yield event

    def _typed(self, row: dict[str, Any]) -> dict[str, Any]:
        shape = COMMON_FIELDS | BUILT_IN.get(row["type"], {})
        typed = {"type": KnownName(row["type"], self._check_type)}
        for key in shape.keys() & row.keys() - {"type"}:
            # The responder gives null for a drop that has no source.
            value = example_of(shape[key]) if row[key] is None and key == "source" else row[key]
            typed[key] = self._names.shaped(value, shape[key])
        return row | typed
