"""This module detects the faults that the game doesn't log: hangs, and repeated exceptions."""

from collections.abc import Iterable
from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.errors import error_in_row
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.messages import describe_crash

# The responder writes its heartbeat each second, on the game's main thread.
_HUNG_AFTER_SECONDS = 2


class HangDetector:
    """A `HangDetector` finds sides that left a request unanswered and have run no frame since."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._reported: set[Side] = set()

    def report(self, sides: Iterable[Side]) -> None:
        """Tells the judge of each side that hangs, once for each hang."""
        silent = [side for side in sides if side.silent and side.supports("tick")]
        self._reported.intersection_update(silent)
        for side in silent:
            if side in self._reported:
                continue
            responder = side.connection
            beat = responder.mailbox.heartbeat_of(responder.kind, responder.address)
            if beat and (age := beat.age) > _HUNG_AFTER_SECONDS:
                self._reported.add(side)
                what = f"hangs: it has run no frame for {age:.0f} s"
                crash = describe_crash(side.name, what, "look for a hook that never returns")
                self._judge.add_crash(crash)


class RepeatDetector:
    """A `RepeatDetector` finds exceptions that are thrown again, which the game logs only once."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._totals: dict[Side, int] = {}
        self._counts: dict[tuple[Side, str, str, str], int] = {}

    def skip_earlier(self, side: Side, deadline: float) -> None:
        """Ignores the exceptions that the side has thrown so far."""
        self._fetch_newly_thrown(side, deadline)

    def collect(self, side: Side, total: int, deadline: float) -> None:
        """Gives the judge the side's new exceptions, if its `total` count of them has grown."""
        if total > self._totals.get(side, 0):
            for row in self._fetch_newly_thrown(side, deadline):
                self._judge.judge_exception(side.name, error_in_row(row))

    def _fetch_newly_thrown(self, side: Side, deadline: float) -> list[dict[str, Any]]:
        """Asks the responder for its exceptions, and returns those whose counts have grown."""
        reply = side.connection.call("exceptions", {}, deadline)
        self._totals[side] = reply["now"]["exceptions"]
        rows = []
        for row in reply["rows"]:
            key = (side, row["type"], row["message"], row["stack"])
            if row["count"] > self._counts.get(key, 0):
                self._counts[key] = row["count"]
                rows.append(row)
        return rows
