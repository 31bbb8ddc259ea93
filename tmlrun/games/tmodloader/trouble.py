"""Collects what goes wrong in the game: logged errors, a mod's exceptions, and crashes."""

from collections.abc import Iterable, Sequence
from typing import Any

from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.logs import Record
from tmlrun.problems import Problem

_STACK_LINES = 12
_ALLOW_IT = "if it is expected, put some of its text under `allow_log_errors`"


class Trouble:
    """Each distinct fault is reported once, whether the log or the responder tells of it first."""

    def __init__(self, allowed: Sequence[str]) -> None:
        self.mods: set[str] = set()
        """An exception counts if its stack runs through one of these."""
        self._allowed = allowed
        self._seen: set[tuple[str, str]] = set()
        self._pending: list[Problem] = []
        self._last_error: dict[str, Record] = {}

    def take(self) -> list[Problem]:
        taken, self._pending = self._pending, []
        return taken

    def add(self, problem: Problem) -> None:
        self._pending.append(problem)

    def is_allowed(self, text: str) -> bool:
        return any(allowed in text for allowed in self._allowed)

    def logged(self, side: str, record: Record) -> None:
        # A record that was read while it was being written comes again, longer.
        if self._last_error.get(side) is record:
            return
        exception = record.exception_in(self.mods - {COMPANION})
        if record.level in ("ERROR", "FATAL"):
            self._last_error[side] = record
            message = f"{the_side(side)} logged {record.level}: {record.message}"
            self._once(side, exception or record.body, message, record.text, record.lines[1:])
        elif exception:
            self._once(side, exception, _threw(side, exception), record.text, record.lines[1:])

    def thrown(self, side: str, row: dict[str, Any]) -> None:
        """A row of the responder's `exceptions`."""
        exception = f"{row['type']}: {row['message']}".partition("\n")[0].strip()
        text = f"{row['type']}: {row['message']}\n{row['stack']}"
        self._once(side, exception, _threw(side, exception), text, row["stack"].splitlines())

    def _once(self, side: str, key: str, message: str, text: str, stack: Iterable[str]) -> None:
        # One that is allowed isn't remembered: another may have its message and a different stack.
        if (side, key) not in self._seen and not self.is_allowed(text):
            self._seen.add((side, key))
            self.add(Problem(message[:500], _ALLOW_IT, details=tuple(stack)[:_STACK_LINES]))


def the_side(side: str) -> str:
    return "the server" if side == "server" else f'the client "{side}"'


def _threw(side: str, exception: str) -> str:
    return f"a mod threw on {the_side(side)}: {exception}"
