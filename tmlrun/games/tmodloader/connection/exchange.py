"""One request and its answer: sent at most once, and withdrawn if it is given up."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from tmlrun import polling as files
from tmlrun.games.tmodloader.connection.mailbox import Mailbox, describe
from tmlrun.games.tmodloader.connection.slot import Slot
from tmlrun.games.tmodloader.connection.turns import Camera, Turn
from tmlrun.games.tmodloader.protocol.names import Kind, may_own, token_of
from tmlrun.games.tmodloader.protocol.payload import Payload
from tmlrun.games.tmodloader.protocol.reply import Reply, Timeout, parse_reply
from tmlrun.problems import RecipeError, SetupError

T = TypeVar("T")

LONGEST_REQUEST = 64 * 1024


class Route:
    """The way to one side: what its exchanges share."""

    def __init__(self, mailbox: Mailbox, kind: Kind, address: str | None) -> None:
        self.mailbox = mailbox
        self.kind = kind
        self.address = address
        self.slot = Slot(mailbox, kind)
        self.turn = Turn(mailbox, kind)
        self.token = token_of(kind, address) if address else None
        """Where the next reply is expected: a guess, until a reply has been found."""


@dataclass
class Exchange:
    route: Route
    payload: Payload
    tagged: bool
    deadline: float
    watch: Callable[[], None]
    may_name_file: bool = False
    notes: dict[str, Any] = field(default_factory=dict)
    """Added to the trace."""

    def __post_init__(self) -> None:
        self._mailbox = self.route.mailbox
        self._slot = self.route.slot
        self._who = describe(self.route.kind, self.route.address)
        self._tag = f"#r-{os.urandom(6).hex()}" if self.tagged else None
        self._request = f"{self.payload}{self._tag or ''}"
        self._outcome = "not sent"
        self._heard: str | None = None
        self._earlier: dict[Path, files.Version | None] = {}
        self._surveyed = 0.0
        _check_sendable(self._request)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keeps other senders out, which lets the answer and its file be read in peace."""
        started = time.monotonic()
        try:
            with ExitStack() as held:
                self._take_turn(held)
                held.callback(self._slot.forget)
                held.callback(self._give_up)
                yield
        except OSError as error:
            raise SetupError(
                f"can't exchange files with the game: {error}",
                f"check that {self._mailbox.save_dir} can be written to and has room",
            ) from error
        finally:
            self._mailbox.trace(
                {
                    "side": self.route.address or self.route.kind,
                    "request": self._request,
                    "reply": self._heard,
                    "outcome": self._outcome,
                    "duration_ms": round((time.monotonic() - started) * 1000, 1),
                    **self.notes,
                }
            )

    def send(self, whole: Callable[[Reply], bool], take_by: float | None = None) -> Reply:
        """Send, and wait for a reply that is `whole`. Withdraw if not taken by `take_by`."""
        eager = take_by is None
        take_by = min(take_by or self.deadline, self.deadline)
        if time.monotonic() >= self.deadline:
            raise Timeout(f'a chance to send "{self.payload.verb}" to {self._who}', taken=False)
        if not files.poll(self._place, take_by, self.watch, eager=eager):
            waiting = files.insist(lambda: files.read_text(self._slot.path))
            raise Timeout(
                f"the request slot of {self._who} to be free",
                taken=False,
                details=[f"{self._slot.path.name} holds: {waiting[:200]}"] if waiting else [],
            )
        reply = files.poll(lambda: self._look(whole), take_by, self.watch, eager=eager)
        if reply is None:
            self._give_up()
            if self._outcome == "withdrawn":
                raise self._not_taken()
            reply = files.poll(lambda: self._look(whole), self.deadline, self.watch, eager=False)
        if reply is None:
            part = "the rest of the reply" if self._heard else "the reply"
            raise Timeout(
                f'{part} to "{self.payload.verb}" from {self._who}',
                "the game is busy or hangs; if it is only slow, give the step a longer timeout",
                taken=True,
            )
        self._outcome = "answered"
        return reply

    def await_file(self, named: str, read: Callable[[Path], T | None]) -> T:
        """What `read` makes of a file that the reply has named, once that has been written anew."""

        def look() -> T | None:
            path = self._mailbox.resolve(named)
            return read(path) if self._is_new(path) else None

        found = files.poll(look, self.deadline, self.watch)
        if found is None:
            name = self._mailbox.resolve(named).name
            raise Timeout(f"{self._who} to finish writing {name}", taken=True)
        return found

    def _take_turn(self, held: ExitStack) -> None:
        held.callback(self.route.turn.release)
        if not self.route.turn.take(self.deadline, self.watch):
            raise Timeout(f"another tmlrun to finish its turn with {self._who}", taken=False)
        if self.payload.verb == "capture":
            camera = Camera(self._mailbox)
            held.callback(camera.release)
            if not camera.take(self.deadline, self.watch):
                raise Timeout("another capture to finish", taken=False)

    def _place(self) -> bool | None:
        self._earlier.update(self._survey())
        if self._slot.place(self._request, unique=self.tagged):
            return True
        if (jam := self._slot.clear_jam()) is not None:
            self.notes["moved_aside"] = jam
        return None

    def _look(self, whole: Callable[[Reply], bool]) -> Reply | None:
        # What was written while our request still lay in the slot belongs to an earlier one.
        survey = self._survey() if time.monotonic() - self._surveyed > 0.015 else {}
        if self._slot.holds_ours():
            self._earlier.update(survey)
            return None
        for path, token in self._reply_files():
            text = files.read_text(path) if self.tagged or self._is_new(path) else None
            if text and text.startswith(self._tag or ""):
                self._heard, self.route.token = text, token
                reply = parse_reply(text, self._tag, token)
                return reply if reply and whole(reply) else None
        if self._slot.ours_was_moved_aside():
            raise self._not_taken()
        return None

    def _reply_files(self) -> Iterator[tuple[Path, str | None]]:
        kind, address = self.route.kind, self.route.address
        yield self._mailbox.path("capture", kind, "txt", self.route.token), self.route.token
        for path, token in self._mailbox.files("capture", kind).items():
            if self.tagged or not address or not token or may_own(kind, address, token):
                yield path, token

    def _survey(self) -> dict[Path, files.Version | None]:
        """The state of the files that carry no id to tell them from an earlier request's."""
        self._surveyed = time.monotonic()
        roles = [] if self.tagged else [("capture", "txt")]
        if self.may_name_file:
            roles += [("diag", "txt"), ("shot", "png")]
        return files.versions(
            path
            for role, extension in roles
            for path in self._mailbox.files(role, self.route.kind, extension)
        )

    def _is_new(self, path: Path) -> bool:
        if (now := files.version(path)) is None:
            return False
        if path in self._earlier:
            return now != self._earlier[path]
        return not self._slot.predates_ours(now)

    def _give_up(self) -> None:
        if self._slot.used and self._outcome in ("not sent", "unknown"):
            self._outcome = "withdrawn" if self._slot.withdraw() else "unknown"

    def _not_taken(self) -> Timeout:
        silence = self._mailbox.silence(self.route.kind, self.route.address)
        return Timeout(
            f'{self._who} to take "{self.payload.verb}"',
            silence.advice,
            taken=False,
            details=[silence.message],
        )


def _check_sendable(request: str) -> None:
    try:
        size = len(request.encode())
    except UnicodeEncodeError as error:
        raise RecipeError(
            f"the request holds {request[error.start]!a}, which is half of a character",
            "write the character itself",
        ) from error
    if size > LONGEST_REQUEST:
        raise RecipeError(f"the request is {size:,} bytes long, past the limit of 64 KB")
