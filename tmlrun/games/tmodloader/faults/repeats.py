"""Finds the exceptions that are thrown again, which the game's log tells of only once."""

from typing import Any

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.sightings import sighting_of


class Repeats:
    """It asks the responder for its counts, and compares them with the last ones."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._totals: dict[Side, int] = {}
        self._counts: dict[tuple[Side, str, str, str], int] = {}

    def skip_earlier(self, side: Side, deadline: float) -> None:
        self._newly_thrown(side, deadline)

    def collect(self, side: Side, total: int, deadline: float) -> None:
        """`total` is how many exceptions the side has counted, as of its last reply."""
        if total > self._totals.get(side, 0):
            for row in self._newly_thrown(side, deadline):
                self._judge.see(side.name, sighting_of(row))

    def _newly_thrown(self, side: Side, deadline: float) -> list[dict[str, Any]]:
        reply = side.responder.call("exceptions", {}, deadline)
        self._totals[side] = reply["now"]["exceptions"]
        rows = []
        for row in reply["rows"]:
            key = (side, row["type"], row["message"], row["stack"])
            if row["count"] > self._counts.get(key, 0):
                self._counts[key] = row["count"]
                rows.append(row)
        return rows
