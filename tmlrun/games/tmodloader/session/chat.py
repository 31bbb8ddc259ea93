"""This module keeps what each client has seen in chat since the scenario began, across restarts."""

from tmlrun.games.tmodloader.connection.sides import Side, Sides
from tmlrun.values import CutLines, Lines


class ChatHistory:
    def __init__(self, sides: Sides) -> None:
        self._sides = sides
        self._next: dict[Side, int] = {}
        self._lines: dict[str, list[str]] = {}
        self._gaps: dict[str, str] = {}
        """For each side that has lines missing, it says why."""

    def begin_with(self, side: Side, lines: list[str], deadline: float) -> None:
        """Replaces the side's chat so far with these lines, so that older ones satisfy no check."""
        self.collect(side, deadline)
        self._lines[side.name] = list(lines)
        self._gaps.pop(side.name, None)

    def lines(self, side: Side, deadline: float) -> Lines:
        """Returns all that the side has shown, marked as cut if some of it was missed."""
        self.collect(side, deadline)
        lines, gap = self._lines[side.name], self._gaps.get(side.name)
        return CutLines(lines, gap) if gap else Lines(lines)

    def collect(self, side: Side, deadline: float) -> None:
        """Fetches the side's new lines."""
        answer = self._sides.read(side, "chat", {"since": self._next.get(side, 0)}, deadline)
        self._next[side] = answer["next"]
        self._lines.setdefault(side.name, []).extend(answer["lines"])
        if answer["missed"]:
            self._gaps[side.name] = f"{answer['missed']} lines of chat went by unread"
        elif answer.get("cut"):
            self._gaps[side.name] = (
                "tmodloader-mcp's responder keeps only the last 25 lines of chat"
            )
