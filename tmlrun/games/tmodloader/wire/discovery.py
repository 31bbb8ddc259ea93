"""Finding the sides of a game that is already running."""

import time
from contextlib import suppress

from tmlrun.games.tmodloader.wire import files
from tmlrun.games.tmodloader.wire.base_replies import parse_base_reply
from tmlrun.games.tmodloader.wire.diag import parse_diag
from tmlrun.games.tmodloader.wire.heartbeat import Heartbeat
from tmlrun.games.tmodloader.wire.mailbox import KINDS, Mailbox
from tmlrun.games.tmodloader.wire.names import Kind, token_of
from tmlrun.games.tmodloader.wire.reply import Reply, Timeout
from tmlrun.games.tmodloader.wire.responder import ARMING_PAUSE, Responder
from tmlrun.problems import SetupError, StepFailed

FIRST_PATIENCE = 0.6
"""Two looks of a base server. A slower side is found in a later round."""
LATER_PATIENCE = 1.5
SETTLING = 4.5
"""A side whose heartbeat is younger than this, and not ready, may be about to answer."""


def discover(mailbox: Mailbox, deadline: float) -> list[Responder]:
    """Every side that answers, connected: servers first, then clients in the order they joined."""
    search = _Search(mailbox, deadline)
    patience = FIRST_PATIENCE
    while time.monotonic() < deadline:
        search.go_round(patience)
        if search.is_over(thorough=patience == LATER_PATIENCE):
            break
        patience = LATER_PATIENCE
        files.rest(ARMING_PAUSE, deadline, _unwatched)
    return search.result()


class _Search:
    def __init__(self, mailbox: Mailbox, deadline: float) -> None:
        self._mailbox = mailbox
        self._deadline = deadline
        self._found: dict[tuple[Kind, str | None], Responder] = {}
        self._names: dict[str | None, str] = {}
        """Players by their tokens, since a base heartbeat doesn't say whose it is."""
        self._arming = False
        self._obstacles: dict[str, None] = {}

    def go_round(self, patience: float) -> None:
        self._arming = False
        # Asking anybody finds a live side at once, among any number of dead ones' files.
        for kind in dict.fromkeys([beat.kind for beat in self._live()] or KINDS):
            if not self._sides(kind):
                self._ask_anybody(kind, patience)
        # The players in the world are likely to answer; the other servers are likely to be dead.
        servers_until = None
        for beat in sorted(self._missing(), key=lambda beat: beat.kind == "server"):
            if not self._sides(beat.kind) or (address := self._address(beat)) is None:
                continue
            if beat.kind == "server":
                servers_until = servers_until or time.monotonic() + patience
                if time.monotonic() >= servers_until:
                    break
            self._ask(self._responder(beat.kind, address), patience)

    def is_over(self, *, thorough: bool) -> bool:
        if not self._found or self._arming:
            return False
        missing = self._missing()
        if any(not beat.armed and beat.age < SETTLING for beat in missing):
            return False
        return thorough or not any(
            not self._sides(beat.kind) or (beat.kind == "client" and self._address(beat))
            for beat in missing
        )

    def result(self) -> list[Responder]:
        if not self._found:
            raise self._silence()
        for kind in KINDS:
            if len(sides := self._sides(kind)) > 1 and any(not side.address for side in sides):
                raise SetupError(
                    f"several {kind}s answer in {self._mailbox.save_dir}, and one has no address",
                    "stop all but one, or start each server with -port",
                )
        joined = {name: place for place, name in enumerate(self._names.values())}
        clients = sorted(self._sides("client"), key=lambda side: joined.get(side.address or "", 0))
        return self._sides("server") + clients

    def _ask_anybody(self, kind: Kind, patience: float) -> None:
        if self._mailbox.commands(kind) is None:
            return
        anybody = self._responder(kind, None)
        if (reply := self._probe(anybody, patience)) is None:
            return
        address = reply.token
        if kind == "client":
            if reply.token not in self._names:
                self._learn_name_from_diag(anybody)
            address = self._names.get(reply.token)
        if address is None:
            self._found[kind, reply.token] = anybody
        else:
            # It has just answered, so it is worth waiting for.
            self._ask(self._responder(kind, address), 2 * LATER_PATIENCE)

    def _ask(self, side: Responder, patience: float) -> None:
        if reply := self._probe(side, patience):
            self._found[side.kind, reply.token] = side

    def _probe(self, side: Responder, patience: float) -> Reply | None:
        try:
            reply = side.probe(patience, self._deadline)
        except Timeout as timeout:
            self._obstacles[str(timeout)] = None
            return None
        if reply.status == "IGNORED":
            self._arming = True
            return None
        with suppress(StepFailed):
            for row in parse_base_reply("players", reply)["rows"]:
                self._learn(row["name"])
        return reply

    def _learn_name_from_diag(self, side: Responder) -> None:
        if "diag" in side.verbs:
            with suppress(StepFailed):
                report = parse_diag(side.call("diag", {}, self._deadline)["text"])
                self._learn(report.get("player") or "")

    def _learn(self, name: str) -> None:
        # A responder trims addresses, so any other name can't be one.
        if name and name == name.strip():
            self._names[token_of("client", name)] = name

    def _address(self, beat: Heartbeat) -> str | None:
        return beat.token if beat.kind == "server" else beat.address or self._names.get(beat.token)

    def _live(self) -> list[Heartbeat]:
        return [beat for beat in self._mailbox.heartbeats() if beat.live]

    def _missing(self) -> list[Heartbeat]:
        return [beat for beat in self._live() if (beat.kind, beat.token) not in self._found]

    def _sides(self, kind: Kind) -> list[Responder]:
        return [side for side in self._found.values() if side.kind == kind]

    def _responder(self, kind: Kind, address: str | None) -> Responder:
        return Responder(self._mailbox, kind, address, _unwatched)

    def _silence(self) -> Exception:
        """About the kind of side that was here last."""
        seen = [beat.kind for beat in self._live()]
        ages = {
            kind: age
            for kind in KINDS
            if (age := files.age(self._mailbox.path("commands", kind, "txt"))) is not None
        }
        kind = seen[0] if seen else min(ages, key=ages.__getitem__, default="client")
        silence = self._mailbox.silence(kind)
        return SetupError(silence.message, silence.advice, details=self._obstacles)


def _unwatched() -> None:
    """We didn't start this game, so there is no process to look at."""
