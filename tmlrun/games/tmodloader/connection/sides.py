"""The sides of a running game, and the rule that no read sees a state older than a change."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.connection.responder import Responder
from tmlrun.games.tmodloader.language.steps.base import Owner
from tmlrun.games.tmodloader.protocol.diag import Point, parse_diag
from tmlrun.games.tmodloader.protocol.names import fold
from tmlrun.games.tmodloader.protocol.payload import Payload
from tmlrun.games.tmodloader.protocol.reply import Reply, Timeout
from tmlrun.games.tmodloader.values.places import Place
from tmlrun.problems import RecipeError, suggest
from tmlrun.recipe.durations import TICKS_PER_SECOND
from tmlrun.runner.recorder import Recorder

_BASE_CATCH_UP_SECONDS = 0.3


@dataclass(eq=False)
class Side:
    responder: Responder
    role: str
    """`server`, `client` or `singleplayer`."""
    loaded: dict[str, Any] = field(default_factory=dict)
    """The reply to `loaded`; empty for a base responder."""
    mod_responder: Responder | None = None
    """The mod's own responder beside the companion, which then gets `diag` and `trigger`."""
    behind: bool = False
    """Whether the effect of some change may still be on its way here."""
    now: dict[str, int] = field(default_factory=dict)
    """Its tick and its counts of events and exceptions, as of its last reply."""
    changed_at_tick: int | None = None
    silent: bool = False

    @property
    def name(self) -> str:
        return "server" if self.role == "server" else self.responder.address or "client"


class Sides:
    def __init__(self, recorder: Recorder) -> None:
        self.all: list[Side] = []
        self.before_request: Callable[[], None] = lambda: None
        self.after_reply: Callable[[Side, str], None] = lambda side, verb: None
        self._recorder = recorder
        self._last_change = 0.0
        self._spawn: tuple[int, int] | None = None

    def replace(self, sides: list[Side]) -> None:
        self.all, self._spawn = sides, None

    def pick(self, name: str | None, owner: Owner) -> Side:
        if not self.all:
            raise RecipeError("no game is running", "`launch` it first")
        wanted = name.lower() if name else owner
        if wanted in ("server", "client"):
            for side in self.all:
                if side.role in (wanted, "singleplayer"):
                    return side
            if name is None:
                return self.all[0]
        for side in self.all:
            if side.responder.address and fold(side.responder.address) == fold(name or ""):
                return side
        advice = suggest(name or "", self._names(), list_up_to=0)
        listing = f"the sides are {', '.join(self._names())}"
        raise RecipeError(f'there is no side "{name}"', f"{advice} {listing}".strip())

    def read(
        self, side: Side, verb: str, fields: dict[str, Any], deadline: float
    ) -> dict[str, Any]:
        self._recorder.unsynchronised |= side.behind and not side.responder.ours
        answer = self._call(side, verb, fields, deadline)
        if side.changed_at_tick is not None and side.now["tick"] <= side.changed_at_tick:
            side.behind = True
            answer = self._call(side, verb, fields, deadline)
        side.changed_at_tick = None
        return answer

    def change(
        self, side: Side, verb: str, fields: dict[str, Any], deadline: float, *, echoes: bool
    ) -> dict[str, Any]:
        """It `echoes` if its effect reaches even its own side only later, as chat does."""
        with self._changing(side, echoes=echoes):
            answer = self._call(side, verb, fields, deadline)
        side.changed_at_tick = side.now.get("tick")
        return answer

    def diag(self, side: Side, deadline: float) -> str:
        if side.mod_responder is None:
            return str(self.read(side, "diag", {}, deadline)["text"])
        self.catch_up(side, deadline)
        with self._asking(side):
            return str(side.mod_responder.call("diag", {}, deadline)["text"])

    def trigger(self, side: Side, payload: Payload, deadline: float) -> Reply:
        own, responder = side.mod_responder, side.responder
        if own and (payload.verb in own.verbs or payload.verb not in responder.verbs):
            responder = own
        self.catch_up(side, deadline)
        with self._changing(side, echoes=side.responder.ours), self._asking(side):
            return responder.trigger(payload.verb, payload.argument, deadline)

    def picture(self, side: Side, region: str | None, destination: Path, deadline: float) -> None:
        self.catch_up(side, deadline)
        with self._asking(side):
            side.responder.picture(region, destination, deadline)

    def catch_up(self, side: Side, deadline: float) -> None:
        """For requests that can't carry a barrier of their own."""
        if not side.responder.ours:
            self._recorder.unsynchronised |= side.behind
            self._pause_if_behind(side, deadline)
        elif side.behind or side.changed_at_tick is not None:
            self.read(side, "tick", {}, deadline)

    def clock(self, side: Side, deadline: float, until: int | None) -> int:
        if side.responder.ours:
            self._call(side, "tick", {"until": until}, deadline)
            return side.now["tick"]
        # A base responder answers only while its world updates, which is all that it can prove.
        self._call(side, "players" if "players" in side.responder.verbs else "diag", {}, deadline)
        return int(time.monotonic() * TICKS_PER_SECOND)

    def locate(self, place: Place, deadline: float) -> list[int]:
        return place.resolve(lambda: self._find_spawn(deadline))

    def _find_spawn(self, deadline: float) -> tuple[int, int]:
        side = self.pick(None, "server")
        if side.loaded:
            return Point(*side.loaded["world"]["spawn"])
        spawn = self._spawn or parse_diag(self._call(side, "diag", {}, deadline)["text"]).get(
            "spawn"
        )
        if not isinstance(spawn, Point):
            message = "this mod's diag has no `spawn`, so ~ has nothing to start from"
            raise RecipeError(message, "write the coordinates in full")
        self._spawn = spawn
        return spawn

    def _call(
        self, side: Side, verb: str, fields: dict[str, Any], deadline: float
    ) -> dict[str, Any]:
        fields = {key: value for key, value in fields.items() if value is not None}
        if not side.responder.ours:
            self._pause_if_behind(side, deadline)
        elif side.behind:
            fields["barrier"] = True
        with self._asking(side):
            answer = side.responder.call(verb, fields, deadline)
        if side.responder.ours:
            side.behind, side.now = False, answer["now"]
            del answer["now"]
            self.after_reply(side, verb)
        return answer

    def _pause_if_behind(self, side: Side, deadline: float) -> None:
        if side.behind:
            until = min(self._last_change + _BASE_CATCH_UP_SECONDS, deadline)
            time.sleep(max(0, until - time.monotonic()))

    @contextmanager
    def _asking(self, side: Side) -> Iterator[None]:
        self.before_request()
        try:
            yield
        except Timeout:
            side.silent = True
            raise
        side.silent = False

    @contextmanager
    def _changing(self, side: Side, *, echoes: bool) -> Iterator[None]:
        # Also after an error, since a request of unknown outcome may have been carried out.
        try:
            yield
        finally:
            self._last_change = time.monotonic()
            for each in self.all:
                each.behind |= echoes or each is not side

    def _names(self) -> list[str]:
        roles = {side.role for side in self.all}
        owners = [owner for owner in ("server", "client") if roles & {owner, "singleplayer"}]
        return list(dict.fromkeys([*owners, *(side.name for side in self.all)]))
