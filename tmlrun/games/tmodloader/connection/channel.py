"""A channel carries requests to one side of a game. Each is sent at most once, or withdrawn."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from tmlrun.games.tmodloader.connection.mailbox import Mailbox, describe_address
from tmlrun.games.tmodloader.connection.renames import pause_until_rename
from tmlrun.games.tmodloader.connection.slot import Slot, capture_lock
from tmlrun.games.tmodloader.connection.text_replies import lacks_rows
from tmlrun.games.tmodloader.protocol.commands import Commands
from tmlrun.games.tmodloader.protocol.names import Kind, may_own, token_of
from tmlrun.games.tmodloader.protocol.payload import Payload
from tmlrun.games.tmodloader.protocol.reply import Reply, Timeout, parse_reply
from tmlrun.games.tmodloader.protocol.state_secrets import without_secrets
from tmlrun.games.tmodloader.protocol.verbs import VERBS
from tmlrun.polling import (
    FileVersion,
    Watch,
    file_version,
    poll,
    read_text,
    retry_file_access,
    sleep_watching,
)
from tmlrun.problems import RecipeError, SetupError

T = TypeVar("T")

ARMING_SECONDS = 0.3
"""tmodloader-mcp's responder arms on seeing the slot empty, so probes leave it so for this long."""
_PROBE_TAKEN_SECONDS = 2.0
_PROBE_ANSWERED_SECONDS = 10.0
_MAX_REQUEST_BYTES = 64 * 1024


@dataclass(eq=False)
class Channel:
    """A channel is the files through which one side is asked and answers, in either dialect."""

    mailbox: Mailbox
    kind: Kind
    address: str | None
    watch: Watch = lambda: None

    def __post_init__(self) -> None:
        self.slot = Slot(self.mailbox, self.kind)
        self.token = token_of(self.kind, self.address) if self.address else None
        """The token in the name of the side's reply file. It is a guess until a reply is found."""
        self.commands = self.mailbox.commands(self.kind) or Commands({})

    @cached_property
    def pause_until_reply(self) -> Callable[[float], None]:
        return pause_until_rename(self.mailbox.save_dir)

    def await_answer(self, deadline: float) -> None:
        """Probes the side until it answers. Its files prove nothing, since they outlive a game."""
        pause, details = ARMING_SECONDS, tuple[str, ...]()
        while poll(lambda: self.mailbox.commands(self.kind), deadline, self.watch):
            try:
                if self.probe(_PROBE_TAKEN_SECONDS, deadline).status != "IGNORED":
                    return
                sleep_watching(pause, deadline, self.watch)
                pause = min(pause * 2, _PROBE_TAKEN_SECONDS)
            except Timeout as timeout:
                details = (str(timeout), *timeout.problems[0].details)
                sleep_watching(ARMING_SECONDS, deadline, self.watch)
            if time.monotonic() >= deadline:
                break
        silence = self.mailbox.explain_silence(self.kind, self.address)
        details = tuple(line for line in details if line != silence.message)
        raise SetupError.of([replace(silence, details=details)])

    def probe(self, patience: float, deadline: float) -> Reply:
        """Sends one harmless request, and withdraws it if it isn't taken within `patience`."""
        self.commands = self.mailbox.commands(self.kind) or self.commands
        verb = "players" if "players" in self.commands.verbs else "diag"
        deadline = min(deadline, time.monotonic() + _PROBE_ANSWERED_SECONDS)
        with Exchange(self, verb, None, deadline).locked() as exchange:
            take_by = time.monotonic() + patience
            reply = exchange.send(lambda reply: not lacks_rows(verb, reply), take_by)
        # The list that was read first may have been an earlier game's.
        self.commands = self.mailbox.commands(self.kind) or self.commands
        return reply


@dataclass
class Exchange:
    """An exchange is one request, its reply, and any file that the reply names."""

    channel: Channel
    verb: str
    argument: str | None
    deadline: float
    may_name_file: bool = False
    is_shown: bool = False
    """Whether the reply's text goes to the user, and so must hold no secret."""

    def __post_init__(self) -> None:
        channel = self.channel
        self.trace_fields: dict[str, Any] = {}
        self._mailbox = channel.mailbox
        self._slot = channel.slot
        self._who = describe_address(channel.kind, channel.address)
        self._tag = f"#r-{os.urandom(6).hex()}" if channel.commands.tagged else None
        self._request = f"{Payload(self.verb, self.argument, channel.address)}{self._tag or ''}"
        self._outcome = "not sent"
        self._reply_text: str | None = None
        self._old_versions: dict[Path, FileVersion | None] = {}
        self._versions_read_at = 0.0
        _require_sendable(self._request)

    @contextmanager
    def locked(self) -> Iterator["Exchange"]:
        """Keeps other senders out. On leaving, it withdraws an unanswered request and traces it."""
        started, kind, watch = time.monotonic(), self.channel.kind, self.channel.watch
        try:
            with ExitStack() as held:
                held.enter_context(self._slot.locked(self._who, self.deadline, watch))
                if self.verb == "capture":
                    held.enter_context(capture_lock(self._mailbox, self.deadline, watch))
                held.callback(self._slot.forget_request)
                held.callback(self._withdraw_if_unanswered)
                yield self
        except OSError as error:
            raise SetupError(
                f"can't exchange files with the game: {error}",
                f"check that {self._mailbox.save_dir} can be written to and has room",
            ) from error
        finally:
            summary = {
                "side": self.channel.address or kind,
                "request": self._request,
                "reply": self._reply_text,
                "outcome": self._outcome,
                "duration_ms": round((time.monotonic() - started) * 1000, 1),
            }
            self._mailbox.trace(summary | self.trace_fields)

    def send(self, is_whole: Callable[[Reply], bool], take_by: float | None = None) -> Reply:
        """Sends the request and waits for a whole reply. It withdraws it at `take_by`."""
        eager, watch = take_by is None, self.channel.watch
        find_reply = partial(self._find_reply, is_whole)
        take_by = min(take_by or self.deadline, self.deadline)
        if time.monotonic() >= self.deadline:
            raise Timeout(f'a chance to send "{self.verb}" to {self._who}', taken=False)
        if not poll(self._try_to_place, take_by, watch, eager=eager):
            waiting = retry_file_access(lambda: read_text(self._slot.path))
            details = [f"{self._slot.path.name} holds: {waiting[:200]}"] if waiting else []
            stage = f"the request slot of {self._who} to be free"
            raise Timeout(stage, taken=False, details=details)
        # Only tmlrun's responder renames its replies into place.
        is_renamed = eager and self.channel.commands.has_json_form
        sleep = self.channel.pause_until_reply if is_renamed else None
        reply = poll(find_reply, take_by, watch, eager=eager, sleep=sleep)
        if reply is None:
            self._withdraw_if_unanswered()
            if self._outcome == "withdrawn":
                raise self._not_taken_error()
            reply = poll(find_reply, self.deadline, watch, eager=False)
        if reply is None:
            part = "the rest of the reply" if self._reply_text else "the reply"
            advice = "the game is busy or hangs; if it is only slow, give the step a longer timeout"
            raise Timeout(f'{part} to "{self.verb}" from {self._who}', advice, taken=True)
        self._outcome = "answered"
        return reply

    def await_file(self, name: str, read: Callable[[Path], T | None]) -> T:
        """Waits until a file that the reply names is written anew, and returns `read` of it."""

        def read_if_new() -> T | None:
            path = self._mailbox.resolve(name)
            return read(path) if self._is_newly_written(path) else None

        if (found := poll(read_if_new, self.deadline, self.channel.watch)) is None:
            name = self._mailbox.resolve(name).name
            raise Timeout(f"{self._who} to finish writing {name}", taken=True)
        return found

    def _try_to_place(self) -> bool | None:
        """Puts the request into the slot and returns True, or returns None if the slot is taken."""
        self._old_versions.update(self._untagged_file_versions())
        if self._slot.place(self._request, is_unique=bool(self._tag)):
            return True
        if (abandoned := self._slot.clear_abandoned_request()) is not None:
            self.trace_fields["moved_aside"] = abandoned
        return None

    def _find_reply(self, is_whole: Callable[[Reply], bool]) -> Reply | None:
        is_due = time.monotonic() - self._versions_read_at > 0.015
        versions = self._untagged_file_versions() if is_due else {}
        if self._slot.holds_our_request():
            # What was written while our request still lay in the slot belongs to an earlier one.
            self._old_versions.update(versions)
            return None
        for path, token in self._possible_reply_files(all_sides=is_due or not self._tag):
            text = read_text(path) if self._tag or self._is_newly_written(path) else None
            if text and text.startswith(self._tag or ""):
                has_secrets = self.verb in VERBS and VERBS[self.verb].may_reply_with_secrets
                public = without_secrets(text) if has_secrets else text
                self._reply_text, self.channel.token = public, token
                reply = parse_reply(public if self.is_shown else text, self._tag, token)
                return reply if reply and is_whole(reply) else None
        if is_due and self._slot.our_request_was_moved_aside():
            raise self._not_taken_error()
        return None

    def _possible_reply_files(self, *, all_sides: bool) -> Iterator[tuple[Path, str | None]]:
        """Yields each file that may hold the reply, with its token, the likeliest first."""
        kind, address = self.channel.kind, self.channel.address
        yield self._mailbox.path("capture", kind, "txt", self.channel.token), self.channel.token
        if not all_sides:
            return
        for path, token in self._mailbox.files("capture", kind).items():
            if self._tag or not address or not token or may_own(kind, address, token):
                yield path, token

    def _untagged_file_versions(self) -> dict[Path, FileVersion | None]:
        """Returns the versions of the files that have no id to tell which request they answer."""
        self._versions_read_at = time.monotonic()
        roles = [] if self._tag else [("capture", "txt")]
        if self.may_name_file:
            roles += [("diag", "txt"), ("shot", "png")]
        return {
            path: file_version(path)
            for role, extension in roles
            for path in self._mailbox.files(role, self.channel.kind, extension)
        }

    def _is_newly_written(self, path: Path) -> bool:
        if (version := file_version(path)) is None:
            return False
        if path in self._old_versions:
            return version != self._old_versions[path]
        return not self._slot.is_older_than_our_request(version)

    def _withdraw_if_unanswered(self) -> None:
        if self._slot.has_placed_request and self._outcome in ("not sent", "unknown"):
            self._outcome = "withdrawn" if self._slot.withdraw() else "unknown"

    def _not_taken_error(self) -> Timeout:
        silence = self._mailbox.explain_silence(self.channel.kind, self.channel.address)
        stage = f'{self._who} to take "{self.verb}"'
        return Timeout(stage, silence.advice, taken=False, details=[silence.message])


def _require_sendable(request: str) -> None:
    """Raises RecipeError if the request is too long, or can't be encoded as UTF-8."""
    try:
        size = len(request.encode())
    except UnicodeEncodeError as error:
        message = f"the request holds {request[error.start]!a}, which is half of a character"
        raise RecipeError(message, "write the character itself") from error
    if size > _MAX_REQUEST_BYTES:
        raise RecipeError(f"the request is {size:,} bytes long, past the limit of 64 KB")
