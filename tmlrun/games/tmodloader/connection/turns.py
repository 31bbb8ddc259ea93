"""Taking turns with other processes, so that no reply or picture is overwritten unread."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.polling import age, for_good, insist, poll, read_text

if TYPE_CHECKING:
    from filelock import BaseFileLock

LONGEST_CAPTURE = 120.0


class Turn:
    """The right to use a slot and to read the answer. The system frees it when its holder dies.

    It covers all sides of a kind, since they share the slot and any of them may answer a request
    without an address.
    """

    def __init__(self, mailbox: Mailbox, kind: Kind) -> None:
        from filelock import FileLock

        self._turn = FileLock(mailbox.path("tmlrun-turn", kind, "lock"))
        self._next = FileLock(mailbox.path("tmlrun-next", kind, "lock"))

    def take(self, deadline: float, watch: Callable[[], None]) -> bool:
        # Whoever waits holds `next`, so a busy sender can't take turn after turn.
        try:
            return bool(
                poll(lambda: _try(self._next), deadline, watch, eager=False)
                and poll(lambda: _try(self._turn), deadline, watch)
            )
        finally:
            self._next.release()

    def release(self) -> None:
        self._turn.release()


def _try(lock: "BaseFileLock") -> bool | None:
    with for_good(), suppress(TimeoutError):
        lock.acquire(blocking=False)
        return True
    return None


class Camera:
    """The game names a capture by the second, so all clients of the protocol space theirs out."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._lock = mailbox.path("capture", "client", "lock")
        self._stamp = mailbox.path("capture", "client", "stamp")
        self._claim: str | None = None

    def take(self, deadline: float, watch: Callable[[], None]) -> bool:
        if not poll(lambda: self._try_lock(deadline), deadline, watch, eager=False):
            return False
        since_last = age(self._stamp)
        free_at = time.monotonic() + (0 if since_last is None else 1 - since_last)
        return bool(poll(lambda: time.monotonic() >= free_at or None, deadline, watch, eager=False))

    def release(self) -> None:
        """Never raises: the picture matters more than the lock, which expires anyway."""
        with suppress(OSError):
            if self._claim is None or read_text(self._lock) != self._claim:
                return
            try:
                self._stamp.unlink(missing_ok=True)
                self._stamp.write_text(f"{time.time()}\n", encoding="utf-8")
            finally:
                insist(self._lock.unlink)

    def _try_lock(self, deadline: float) -> bool | None:
        if self._abandoned():
            self._lock.unlink(missing_ok=True)
        with suppress(FileExistsError), self._lock.open("xb") as file:
            self._claim = f"{os.getpid()}\n{time.time() + deadline - time.monotonic()}\n"
            file.write(self._claim.encode())
            return True
        return None

    def _abandoned(self) -> bool:
        text, held_for = read_text(self._lock), age(self._lock)
        if text is None or held_for is None:
            return False
        import psutil

        try:
            pid, until = text.split()[:2]
            expired = float(until) < time.time() or held_for > LONGEST_CAPTURE
            return expired or not psutil.pid_exists(int(pid))
        except (ValueError, OverflowError):
            return held_for > 2  # Its holder may be between making it and writing it.
