"""The slot is the one file through which all requests to a kind of side go.

Its locks keep other processes from overwriting a reply or a picture before it is read.
"""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.games.tmodloader.protocol.reply import Timeout
from tmlrun.polling import (
    FileVersion,
    Watch,
    denial_is_final,
    file_age,
    file_version,
    poll,
    read_text,
    retry_file_access,
    sleep_watching,
)
from tmlrun.problems import SetupError

_ABANDONED_AFTER_SECONDS = 10.0
_LONGEST_CAPTURE_SECONDS = 120.0
TEMPORARY_REQUEST_NAME = ".tmlrun-*.tmp"
"""A request has such a name on its way into or out of a slot."""


if sys.platform == "win32":

    class _TurnLock:
        """This lock on a file ends with its holder's process."""

        def __init__(self, path: Path) -> None:
            from filelock import FileLock

            self._lock = FileLock(path)

        def try_acquire(self) -> object:
            with denial_is_final(), suppress(TimeoutError):
                return self._lock.acquire(blocking=False)
            return None

        def release(self) -> None:
            self._lock.release()

else:
    import fcntl

    class _TurnLock:
        """This is the lock that filelock takes, whose own upkeep was a quarter of a request."""

        def __init__(self, path: Path) -> None:
            self._path = path
            self._file: int | None = None

        def try_acquire(self) -> object:
            if self._file is None:
                with denial_is_final():
                    self._file = os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o644)
            with suppress(BlockingIOError):
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            return None

        def release(self) -> None:
            file, self._file = self._file, None
            if file is not None:
                os.close(file)


class Slot:
    """A slot holds at most one request of ours at a time."""

    def __init__(self, mailbox: Mailbox, kind: Kind) -> None:
        self._mailbox = mailbox
        self._kind = kind
        self._turn = _TurnLock(mailbox.path("tmlrun-turn", kind, "lock"))
        # Whoever waits holds this one, so a busy sender can't take turn after turn.
        self._next_in_line = _TurnLock(mailbox.path("tmlrun-next", kind, "lock"))
        self.path = mailbox.path("capture", kind, "trigger")
        self._jammed = self.path.with_name(f"{self.path.name}.jammed")
        self._links_work = False
        self._text: str | None = None
        self._written: FileVersion | None = None
        self._is_unique = False
        self._other_request: tuple[FileVersion | None, float] = (None, 0.0)
        self._next_abandoned_check = 0.0

    @contextmanager
    def locked(self, who: str, deadline: float, watch: Watch) -> Iterator[None]:
        """Holds the right to use the slot and read the reply, until it ends or this process dies.

        It covers all sides of a kind, since they share the slot and any of them may answer a
        request without an address.
        """
        try:
            for lock in (self._next_in_line, self._turn):
                eager = lock is self._turn
                if not poll(lock.try_acquire, deadline, watch, eager=eager):
                    raise Timeout(f"another tmlrun to finish its turn with {who}", taken=False)
            self._next_in_line.release()
            yield
        finally:
            self._next_in_line.release()
            self._turn.release()

    def place(self, text: str, *, is_unique: bool) -> bool:
        """Puts the request in unless the slot is taken. One with an id `is_unique`."""
        if os.path.lexists(self.path):
            return False
        temporary = self._temporary_path()
        try:
            with denial_is_final():
                temporary.write_bytes(text.encode())
            if not self._links_work:
                self._require_hard_links(temporary)
            self._text, self._is_unique, self._written = text, is_unique, file_version(temporary)
            os.link(temporary, self.path)
        except (FileExistsError, PermissionError):
            # Windows also denies a name whose last file is still being deleted.
            self._text = None
            return False
        finally:
            _delete_quietly(temporary)
        return True

    @property
    def has_placed_request(self) -> bool:
        return self._text is not None

    def forget_request(self) -> None:
        self._text = None

    def is_older_than_our_request(self, other: FileVersion) -> bool:
        """Compares by the file system's clock, which under WSL is not ours."""
        return self._written is not None and other.modified_ns < self._written.modified_ns

    def holds_our_request(self) -> bool:
        return self._is_our_request(self.path)

    def our_request_was_moved_aside(self) -> bool:
        return self._is_our_request(self._jammed)

    def withdraw(self) -> bool:
        """Takes our request back, and returns True only if it can never be carried out."""
        with suppress(OSError):
            is_there = retry_file_access(self.holds_our_request)
            if is_there and (taken := retry_file_access(self._take_out)):
                is_ours = retry_file_access(lambda: self._is_our_request(taken))
                if is_ours and retry_file_access(lambda: read_text(taken)) == self._text:
                    _delete_quietly(taken)
                    return True
                self._put_back(taken)
            return self.our_request_was_moved_aside()
        return False

    def clear_abandoned_request(self) -> str | None:
        """Moves aside another's request that no live side will take, and returns its text."""
        if time.monotonic() < self._next_abandoned_check:
            return None
        self._next_abandoned_check = time.monotonic() + 0.25
        seen = file_version(self.path)
        if seen != self._other_request[0]:
            self._other_request = (seen, time.monotonic())
        # The game's clock may differ from ours, so also count how long we have watched it.
        waited = max(file_age(self.path) or 0, time.monotonic() - self._other_request[1])
        if waited < _ABANDONED_AFTER_SECONDS or (text := read_text(self.path)) is None:
            return None
        address = re.sub(r"#r-[0-9a-f]{4,32}$", "", text.strip()).partition("@")[2].strip()
        if (beat := self._mailbox.heartbeat_of(self._kind, address or None)) and beat.live:
            return None
        if file_version(self.path) != seen or (taken := self._take_out()) is None:
            return None
        if file_version(taken) != seen:
            self._put_back(taken)
            return None
        retry_file_access(lambda: taken.replace(self._jammed))
        return text

    def _is_our_request(self, path: Path) -> bool:
        if not self.has_placed_request or (found := file_version(path)) is None:
            return False
        return found == self._written or (self._is_unique and read_text(path) == self._text)

    def _take_out(self) -> Path | None:
        """Renames the slot's request, which unlike deleting shows afterwards whose it was."""
        try:
            return self.path.rename(self._temporary_path())
        except FileNotFoundError:
            return None

    def _put_back(self, taken: Path) -> None:
        """Returns another's request to the slot, or moves it aside if that stays taken."""

        def link() -> bool | None:
            with suppress(FileExistsError):
                os.link(taken, self.path)
                return True
            return None

        if poll(link, time.monotonic() + 2):
            _delete_quietly(taken)
        else:
            taken.replace(self._jammed)

    def _require_hard_links(self, existing: Path) -> None:
        """Raises unless a link fails on a taken name, so that no request can replace another."""
        twin = self._temporary_path()
        try:
            os.link(existing, twin)
            os.link(existing, twin)
        except OSError as error:
            self._links_work = isinstance(error, FileExistsError)
        finally:
            _delete_quietly(twin)
        if not self._links_work:
            raise SetupError(
                f"the file system of {self.path.parent} has no working hard links",
                "requests need them: keep the save directory on NTFS, ext4, APFS or the like, "
                "not on FAT, exFAT or a network drive",
            )

    def _temporary_path(self) -> Path:
        return self.path.with_name(TEMPORARY_REQUEST_NAME.replace("*", os.urandom(6).hex()))


def _delete_quietly(path: Path) -> None:
    with suppress(OSError):
        retry_file_access(path.unlink)


@contextmanager
def capture_lock(mailbox: Mailbox, deadline: float, watch: Watch) -> Iterator[None]:
    """Keeps all programs' captures a second apart, since the game names each by the second."""
    lock, stamp = (mailbox.path("capture", "client", suffix) for suffix in ("lock", "stamp"))
    claim = f"{os.getpid()}\n{time.time() + deadline - time.monotonic()}\n"

    def try_to_claim() -> int | None:
        if _is_abandoned(lock):
            lock.unlink(missing_ok=True)
        with suppress(FileExistsError), lock.open("xb") as file:
            return file.write(claim.encode())
        return None

    try:
        is_held = poll(try_to_claim, deadline, watch, eager=False)
        since_last = file_age(stamp)
        free_at = time.monotonic() + (0 if since_last is None else 1 - since_last)
        sleep_watching(free_at - time.monotonic(), deadline, watch)
        if not is_held or time.monotonic() < free_at:
            raise Timeout("another capture to finish", taken=False)
        yield
    finally:
        # The picture matters more than the lock, which expires anyway.
        with suppress(OSError):
            if read_text(lock) == claim:
                try:
                    stamp.unlink(missing_ok=True)
                    stamp.write_text(f"{time.time()}\n", encoding="utf-8")
                finally:
                    retry_file_access(lock.unlink)


def _is_abandoned(lock: Path) -> bool:
    """Says whether the lock has expired, or its holder's process has ended."""
    text, held_for = read_text(lock), file_age(lock)
    if text is None or held_for is None:
        return False
    import psutil

    try:
        pid, until = text.split()[:2]
        expired = float(until) < time.time() or held_for > _LONGEST_CAPTURE_SECONDS
        return expired or not psutil.pid_exists(int(pid))
    except (ValueError, OverflowError):
        return held_for > 2  # Its holder may be between making it and writing it.
