"""This module finds the sides of a game that is already running, and connects to a side."""

import time
from contextlib import suppress
from dataclasses import dataclass

from tmlrun.games.tmodloader.connection.base import Connection
from tmlrun.games.tmodloader.connection.channel import ARMING_SECONDS, Channel
from tmlrun.games.tmodloader.connection.json_connection import JsonConnection
from tmlrun.games.tmodloader.connection.mailbox import KINDS, Mailbox
from tmlrun.games.tmodloader.connection.text_connection import TextConnection
from tmlrun.games.tmodloader.connection.text_replies import parse_text_reply
from tmlrun.games.tmodloader.protocol.diag import parse_diag
from tmlrun.games.tmodloader.protocol.heartbeat import Heartbeat
from tmlrun.games.tmodloader.protocol.names import Kind, guess_name, token_of
from tmlrun.games.tmodloader.protocol.reply import Reply, Timeout
from tmlrun.polling import Watch, file_age, sleep_watching
from tmlrun.problems import SetupError, StepFailed

# tmodloader-mcp's server looks for a request twice in this time. A slower side is found later.
_FIRST_PROBE_SECONDS = 0.6
_LATER_PROBE_SECONDS = 1.5
_MAX_UNNAMED_CLIENTS = 3
# A side whose heartbeat is younger than this, and not ready, may be about to answer.
_STARTING_SECONDS = 4.5


def open_connection(channel: Channel) -> Connection:
    """Returns a connection in the dialect that the side's command list announces."""
    return JsonConnection(channel) if channel.commands.has_json_form else TextConnection(channel)


def discover(mailbox: Mailbox, deadline: float, watch: Watch = lambda: None) -> list[Connection]:
    """Connects to every side that answers: servers first, then clients in the order they joined."""
    search = _Search(mailbox, deadline, watch)
    patience = _FIRST_PROBE_SECONDS
    while time.monotonic() < deadline:
        search.probe_all(patience)
        if search.is_finished(was_patient=patience == _LATER_PROBE_SECONDS):
            break
        patience = _LATER_PROBE_SECONDS
        sleep_watching(ARMING_SECONDS, deadline, watch)
    return [open_connection(channel) for channel in search.found_channels()]


@dataclass
class _Search:
    """A search probes the sides that have left heartbeats, and remembers those that answer."""

    mailbox: Mailbox
    deadline: float
    watch: Watch

    def __post_init__(self) -> None:
        self._found: dict[tuple[Kind, str | None], Channel] = {}
        self._names: dict[str | None, str] = {}
        """Players by their tokens, since tmodloader-mcp's heartbeat doesn't say whose it is."""
        self._is_arming = False
        self._first_found_at: float | None = None
        self._timeout_lines: dict[str, None] = {}

    def probe_all(self, patience: float) -> None:
        """Makes one round of probes, of the sides that may be there and have not answered."""
        self._is_arming = False
        # A probe with no address finds a live side at once, among any number of dead ones' files.
        for kind in dict.fromkeys([beat.kind for beat in self._live_heartbeats()] or KINDS):
            if not self._found_of(kind):
                self._probe_unaddressed(kind, patience)
        # Clients of other worlds aren't among the players, but take their share of such probes.
        for _ in range(2 * len(self._unnamed_clients())):
            if not self._unnamed_clients() or not self._probe_unaddressed("client", patience):
                break
        for beat in self._unanswered_heartbeats():
            if beat.kind == "client" and beat.token in self._names:
                self._probe_address("client", self._names[beat.token], patience)
        # The rest have probably ended, so they share one wait.
        until = time.monotonic() + patience
        for beat in self._unanswered_heartbeats():
            address = beat.token
            if beat.kind == "client" and beat.token:
                address = beat.address or guess_name(beat.token)
            if self._found_of(beat.kind) and time.monotonic() < until and address:
                self._probe_address(beat.kind, address, patience)

    def is_finished(self, *, was_patient: bool) -> bool:
        """Says whether a side has been found, and no other is likely to answer soon."""
        if not self._found:
            return False
        self._first_found_at = self._first_found_at or time.monotonic()
        missing = self._unanswered_heartbeats()
        is_starting = any(not beat.armed and beat.age < _STARTING_SECONDS for beat in missing)
        may_wait = time.monotonic() < self._first_found_at + _STARTING_SECONDS
        if (self._is_arming or is_starting) and may_wait:
            return False
        expected = (not self._found_of(beat.kind) or beat.token in self._names for beat in missing)
        return was_patient or not any(expected)

    def found_channels(self) -> list[Channel]:
        """Returns the sides that answered. It raises if there is none, or they are ambiguous."""
        if not self._found:
            raise self._no_answer_error()
        for kind in KINDS:
            if len(sides := self._found_of(kind)) > 1 and any(not side.address for side in sides):
                raise SetupError(
                    f"several {kind}s answer in {self.mailbox.save_dir}, and one has no address",
                    "stop all but one, or start each server with -port",
                )
        joined = {name: place for place, name in enumerate(self._names.values())}
        clients = sorted(self._found_of("client"), key=lambda one: joined.get(one.address or "", 0))
        return self._found_of("server") + clients

    def _probe_unaddressed(self, kind: Kind, patience: float) -> bool:
        """Probes whichever side of a kind answers first, and says whether one did."""
        channel = Channel(self.mailbox, kind, None, self.watch)
        if not channel.commands.verbs or not (reply := self._probe(channel, patience)):
            return False
        if (kind, reply.token) in self._found:
            return True
        address = reply.token
        if kind == "client":
            if reply.token not in self._names and (client := open_connection(channel)).supports(
                "diag"
            ):
                with suppress(StepFailed):
                    report = parse_diag(client.call("diag", {}, self.deadline)["text"])
                    self._learn_name(report.get("player") or "")
            address = self._names.get(reply.token)
        if address is None:
            self._found[kind, reply.token] = channel
        else:
            # It has just answered, so it is worth waiting for.
            self._probe_address(kind, address, 2 * _LATER_PROBE_SECONDS)
        return True

    def _probe_address(self, kind: Kind, address: str, patience: float) -> None:
        """Probes one side, and counts it as found if it answers."""
        channel = Channel(self.mailbox, kind, address, self.watch)
        if reply := self._probe(channel, patience):
            self._found[kind, reply.token] = channel

    def _probe(self, channel: Channel, patience: float) -> Reply | None:
        """Returns a side's reply to a probe, if any, and learns the players that it lists."""
        if time.monotonic() >= self.deadline:
            return None
        try:
            reply = channel.probe(patience, self.deadline)
        except Timeout as timeout:
            self._timeout_lines |= dict.fromkeys([str(timeout), *timeout.problems[0].details])
            return None
        if reply.status == "IGNORED":
            self._is_arming = True
            return None
        with suppress(StepFailed):
            for row in parse_text_reply("players", reply)["rows"]:
                self._learn_name(row["name"])
        return reply

    def _learn_name(self, player: str) -> None:
        # A responder trims addresses, so any other name can't be one.
        if player and player == player.strip():
            self._names[token_of("client", player)] = player

    def _unnamed_clients(self) -> list[Heartbeat]:
        """Returns further clients that look live and that no list of players has named."""
        missing = self._unanswered_heartbeats() if self._found_of("client") else []
        unnamed = [beat for beat in missing if beat.token not in self._names]
        return [beat for beat in unnamed if beat.kind == "client"][:_MAX_UNNAMED_CLIENTS]

    def _live_heartbeats(self) -> list[Heartbeat]:
        return [beat for beat in self.mailbox.heartbeats() if beat.live]

    def _unanswered_heartbeats(self) -> list[Heartbeat]:
        return [one for one in self._live_heartbeats() if (one.kind, one.token) not in self._found]

    def _found_of(self, kind: Kind) -> list[Channel]:
        return [channel for channel in self._found.values() if channel.kind == kind]

    def _no_answer_error(self) -> SetupError:
        """Returns the error that explains the silence of the kind of side that was here last."""
        lists = {kind: file_age(self.mailbox.path("commands", kind, "txt")) for kind in KINDS}
        ages = {kind: age for kind, age in lists.items() if age is not None}
        kinds = [beat.kind for beat in self._live_heartbeats()] + sorted(ages, key=ages.__getitem__)
        silence = self.mailbox.explain_silence(kinds[0] if kinds else "client")
        details = (line for line in self._timeout_lines if line != silence.message)
        return SetupError(silence.message, silence.advice, details=details)
