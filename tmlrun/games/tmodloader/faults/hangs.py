"""Notices a game that hangs, which logs nothing of it."""

from collections.abc import Iterable

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.crashes import crash
from tmlrun.games.tmodloader.faults.judge import Judge

# The responder writes its heartbeat each second, on the game's main thread.
_HUNG_AFTER_SECONDS = 2


class Hangs:
    """A side hangs if it has left a request unanswered, and has run no frame since."""

    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self._reported: set[Side] = set()

    def report(self, sides: Iterable[Side]) -> None:
        silent = [side for side in sides if side.silent and side.supports("tick")]
        self._reported.intersection_update(silent)
        for side in silent:
            if side not in self._reported and (age := _heartbeat_age(side)) > _HUNG_AFTER_SECONDS:
                self._reported.add(side)
                what = f"hangs: it has run no frame for {age:.0f} s"
                self._judge.crashed(crash(side.name, what, "look for a hook that never returns"))


def _heartbeat_age(side: Side) -> float:
    responder = side.responder
    beat = responder.mailbox.heartbeat_of(responder.kind, responder.address)
    return beat.age if beat else 0
