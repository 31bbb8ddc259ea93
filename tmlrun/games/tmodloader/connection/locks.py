"""These locks keep other processes from overwriting a reply or a picture before it is read."""

import os
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from tmlrun.games.tmodloader.connection.mailbox import Mailbox
from tmlrun.games.tmodloader.protocol.names import Kind
from tmlrun.polling import Watch, denial_is_final, file_age, poll, read_text, retry_file_access

if TYPE_CHECKING:
    from filelock import BaseFileLock

_LONGEST_CAPTURE_SECONDS = 120.0


class SlotLock:
    """Its holder may use a slot and read the reply. The system frees it when the holder dies.

    It covers all sides of a kind, since they share the slot and any of them may answer a request
    without an address.
    """

    def __init__(self, mailbox: Mailbox, kind: Kind) -> None:
        from filelock import FileLock

        self._turn = FileLock(mailbox.path("tmlrun-turn", kind, "lock"))
        self._next = FileLock(mailbox.path("tmlrun-next", kind, "lock"))

    def acquire(self, deadline: float, watch: Watch) -> bool:
        # Whoever waits holds `next`, so a busy sender can't take turn after turn.
        try:
            return bool(
                poll(lambda: _try_acquire(self._next), deadline, watch, eager=False)
                and poll(lambda: _try_acquire(self._turn), deadline, watch)
            )
        finally:
            self._next.release()

    def release(self) -> None:
        self._turn.release()


def _try_acquire(lock: "BaseFileLock") -> bool | None:
    with denial_is_final(), suppress(TimeoutError):
        lock.acquire(blocking=False)
        return True
    return None


class CaptureLock:
    """It keeps all programs' captures a second apart, since the game names each by the second."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._lock = mailbox.path("capture", "client", "lock")
        self._stamp = mailbox.path("capture", "client", "stamp")
        self._claim: str | None = None

    def acquire(self, deadline: float, watch: Watch) -> bool:
        """Takes the lock, and waits until the last capture is a second old."""
        if not poll(lambda: self._try_acquire(deadline), deadline, watch, eager=False):
            return False
        since_last = file_age(self._stamp)
        free_at = time.monotonic() + (0 if since_last is None else 1 - since_last)
        return bool(poll(lambda: time.monotonic() >= free_at or None, deadline, watch, eager=False))

    def release(self) -> None:
        """Records the time of this capture, and frees the lock."""
        # The picture matters more than the lock, which expires anyway.
        with suppress(OSError):
            if self._claim is None or read_text(self._lock) != self._claim:
                return
            try:
                self._stamp.unlink(missing_ok=True)
                self._stamp.write_text(f"{time.time()}\n", encoding="utf-8")
            finally:
                retry_file_access(self._lock.unlink)

    def _try_acquire(self, deadline: float) -> bool | None:
        if self._is_abandoned():
            self._lock.unlink(missing_ok=True)
        with suppress(FileExistsError), self._lock.open("xb") as file:
            self._claim = f"{os.getpid()}\n{time.time() + deadline - time.monotonic()}\n"
            file.write(self._claim.encode())
            return True
        return None

    def _is_abandoned(self) -> bool:
        """Says whether the lock has expired, or its holder's process has ended."""
        text, held_for = read_text(self._lock), file_age(self._lock)
        if text is None or held_for is None:
            return False
        import psutil

        try:
            pid, until = text.split()[:2]
            expired = float(until) < time.time() or held_for > _LONGEST_CAPTURE_SECONDS
            return expired or not psutil.pid_exists(int(pid))
        except (ValueError, OverflowError):
            return held_for > 2  # Its holder may be between making it and writing it.
