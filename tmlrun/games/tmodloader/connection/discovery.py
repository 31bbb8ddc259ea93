"""Finding the sides of a game that is already running."""

import time
from contextlib import suppress

from tmlrun import polling as files
from tmlrun.games.tmodloader.connection.base_replies import parse_base_reply
from tmlrun.games.tmodloader.connection.mailbox import KINDS, Mailbox
from tmlrun.games.tmodloader.connection.responder import ARMING_PAUSE, Responder
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.protocol.heartbeat import Heartbeat
from tmlrun.games.tmodloader.protocol.names import Kind, guess_name, token_of
from tmlrun.games.tmodloader.protocol.reply import Reply, Timeout
from tmlrun.problems import SetupError, StepFailed

FIRST_PATIENCE = 0.6
"""Two looks of a base server. A slower side is found in a later round."""
LATER_PATIENCE = 1.5
MOST_STRANGERS = 3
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
        self._first_found: float | None = None
        self._obstacles: dict[str, None] = {}

    def go_round(self, patience: float) -> None:
        self._arming = False
        # Asking anybody finds a live side at once, among any number of dead ones' files.
        for kind in dict.fromkeys([beat.kind for beat in self._live()] or KINDS):
            if not self._sides(kind):
                self._ask_anybody(kind, patience)
        # Clients of other worlds aren't among the players, but take their share of such requests.
        for _ in range(2 * len(self._strangers())):
            if not self._strangers() or not self._ask_anybody("client", patience):
                break
        for beat in self._missing():
            if beat.kind == "client" and beat.token in self._names:
                self._ask(self._responder("client", self._names[beat.token]), patience)
        # The rest have probably ended, so they share one wait.
        until = time.monotonic() + patience
        for beat in self._missing():
            if self._sides(beat.kind) and time.monotonic() < until and (address := _address(beat)):
                self._ask(self._responder(beat.kind, address), patience)

    def is_over(self, *, thorough: bool) -> bool:
        if not self._found:
            return False
        self._first_found = self._first_found or time.monotonic()
        missing = self._missing()
        settling = self._arming or any(not beat.armed and beat.age < SETTLING for beat in missing)
        if settling and time.monotonic() < self._first_found + SETTLING:
            return False
        expected = any(not self._sides(beat.kind) or beat.token in self._names for beat in missing)
        return thorough or not expected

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

    def _ask_anybody(self, kind: Kind, patience: float) -> bool:
        anybody = self._responder(kind, None)
        if not self._mailbox.commands(kind) or not (reply := self._probe(anybody, patience)):
            return False
        if (kind, reply.token) in self._found:
            return True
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
        return True

    def _ask(self, side: Responder, patience: float) -> None:
        if reply := self._probe(side, patience):
            self._found[side.kind, reply.token] = side

    def _probe(self, side: Responder, patience: float) -> Reply | None:
        if time.monotonic() >= self._deadline:
            return None
        try:
            reply = side.probe(patience, self._deadline)
        except Timeout as timeout:
            self._obstacles |= dict.fromkeys([str(timeout), *timeout.problems[0].details])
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

    def _strangers(self) -> list[Heartbeat]:
        """Further clients that look live and that no list of players has named."""
        missing = self._missing() if self._sides("client") else []
        unnamed = [beat for beat in missing if beat.token not in self._names]
        return [beat for beat in unnamed if beat.kind == "client"][:MOST_STRANGERS]

    def _live(self) -> list[Heartbeat]:
        return [beat for beat in self._mailbox.heartbeats() if beat.live]

    def _missing(self) -> list[Heartbeat]:
        return [beat for beat in self._live() if (beat.kind, beat.token) not in self._found]

    def _sides(self, kind: Kind) -> list[Responder]:
        return [side for side in self._found.values() if side.kind == kind]

    def _responder(self, kind: Kind, address: str | None) -> Responder:
        return Responder(self._mailbox, kind, address, _unwatched)

    def _silence(self) -> SetupError:
        """About the kind of side that was here last."""
        seen = [beat.kind for beat in self._live()]
        ages = {
            kind: age
            for kind in KINDS
            if (age := files.age(self._mailbox.path("commands", kind, "txt"))) is not None
        }
        kind: Kind = [*seen, *sorted(ages, key=ages.__getitem__), KINDS[-1]][0]
        silence = self._mailbox.silence(kind)
        details = (line for line in self._obstacles if line != silence.message)
        return SetupError(silence.message, silence.advice, details=details)


def _address(beat: Heartbeat) -> str | None:
    if beat.kind == "server" or beat.token is None:
        return beat.token
    return beat.address or guess_name(beat.token)


def _unwatched() -> None:
    """We didn't start this game, so there is no process to look at."""
