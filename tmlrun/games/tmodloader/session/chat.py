"""What each client has seen in chat since the scenario began, across restarts."""

from dataclasses import dataclass, field

from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.values import CutLines, Lines


@dataclass
class _Heard:
    lines: list[str] = field(default_factory=list)
    gap: str = ""
    """Why some lines are missing, if any are."""


class ChatHistory:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._heard: dict[str, _Heard] = {}
        self._next: dict[Side, int] = {}
        self._last_listing: dict[Side, list[str]] = {}

    def skip_earlier(self, side: Side, deadline: float) -> None:
        """What an attached game showed before the scenario must not satisfy a check."""
        self.collect(side, deadline)
        del self._heard[side.name]

    def begin_with(self, side: Side, lines: list[str], deadline: float) -> None:
        """In a reused game, what the launch showed takes the place of all so far."""
        self.collect(side, deadline)
        self._heard[side.name] = _Heard(list(lines))

    def lines(self, side: Side, deadline: float) -> Lines:
        self.collect(side, deadline)
        heard = self._heard[side.name]
        return CutLines(heard.lines, heard.gap) if heard.gap else Lines(heard.lines)

    def collect(self, side: Side, deadline: float) -> None:
        answer = self._sides.read(side, "chat", {"since": self._next.get(side, 0)}, deadline)
        heard, lines = self._heard.setdefault(side.name, _Heard()), answer["lines"]
        if side.responder.ours:
            self._next[side] = answer["next"]
            heard.lines += lines
            if answer["missed"]:
                heard.gap = f"{answer['missed']} lines of chat went by unread"
            return
        heard.lines += lines[_overlap(self._last_listing.get(side, []), lines) :]
        self._last_listing[side] = lines
        if answer.get("cut"):
            heard.gap = "a base responder keeps only the last 25 lines of chat"


def _overlap(earlier: list[str], later: list[str]) -> int:
    """How many lines at most are in both: a line that may be old is never taken for new."""
    sizes = range(min(len(earlier), len(later)), 0, -1)
    return next((size for size in sizes if earlier[-size:] == later[:size]), 0)
