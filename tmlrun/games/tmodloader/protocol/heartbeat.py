"""A heartbeat is the file in which a side regularly says that it is alive, and how ready."""

import re
from dataclasses import dataclass

from tmlrun.games.tmodloader.protocol.names import Kind, fold_case, may_own
from tmlrun.polling import split_lines
from tmlrun.problems import Problem

LIVE_FOR = 45.0

_PAUSES = {
    "client": "a game pauses while its window is not in front",
    "server": "a server stops updating while nobody is on it, so join it with a client",
}


@dataclass(frozen=True, slots=True)
class Heartbeat:
    kind: Kind
    token: str | None
    """It is None for a server that was started without `-port`."""
    age: float
    world_ready: bool
    armed: bool
    address: str | None = None
    pid: int | None = None
    tick: int | None = None
    log_path: str | None = None
    """The path is spelled as the game's system does."""

    @property
    def live(self) -> bool:
        return self.age < LIVE_FOR

    def may_be(self, address: str | None) -> bool:
        """Says whether this side might take a request with that address."""
        if address is None:
            return True
        if self.address is not None:
            return fold_case(self.address) == fold_case(address)
        return self.token is not None and may_own(self.kind, address, self.token)


def parse_heartbeat(kind: Kind, token: str | None, age: float, text: str) -> Heartbeat:
    lines = (line.partition(":") for line in split_lines(text))
    fields = {key: value.strip() for key, _, value in lines}

    def whole_number(key: str) -> int | None:
        return int(fields[key]) if re.fullmatch("[0-9]{1,19}", fields.get(key, "")) else None

    # A server's address is its token, whatever it writes for having none.
    address = fields.get("address") if kind == "client" or token else None
    return Heartbeat(
        kind,
        token,
        age,
        world_ready=fields.get("world-ready") == "True",
        armed=fields.get("armed") == "True",
        address=address or None,
        pid=whole_number("pid"),
        tick=whole_number("tick"),
        log_path=fields.get("log-path") or None,
    )


def explain_silence(who: str, beat: Heartbeat) -> Problem:
    """Explains from its heartbeat why a side doesn't answer, and what to do."""
    pauses = _PAUSES[beat.kind]
    if not beat.live:
        finding = f", and its heartbeat is stale ({beat.age:.0f} s old)"
        advice = f"the game has ended, hangs or is paused: start it again if it is gone; {pauses}"
    elif not beat.world_ready:
        finding = ": the mod is loaded, but its world is not ready"
        advice = f"enter a world and give it 3 s; {pauses}"
    elif not beat.armed:
        finding = ": its world is ready, but the responder is not armed"
        advice = (
            "it arms once it has seen the request slot empty: stop whatever else is sending to it"
        )
    else:
        finding = f", though it wrote a heartbeat {beat.age:.0f} s ago"
        advice = f"the game has ended, hung or paused since: start it again if it is gone; {pauses}"
    return Problem(f"{who} doesn't answer{finding}", advice)
