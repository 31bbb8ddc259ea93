"""This module writes the game's log file."""

import itertools
import os
import sys
from datetime import datetime
from pathlib import Path

if sys.platform == "win32":
    import msvcrt

    def _lock_file(descriptor: int) -> None:
        # Readers can't pass a locked byte, so lock one far beyond the text.
        os.lseek(descriptor, 2**30, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:  # Windows' number for it is EACCES, and Wine sets none
            raise BlockingIOError from error
else:
    import fcntl

    def _lock_file(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


class Log:
    """A `Log` writes to the first of `<kind>.log`, `<kind>2.log`… that no process holds."""

    def __init__(self, kind: str) -> None:
        folder = Path.cwd() / "tModLoader-Logs"
        folder.mkdir(exist_ok=True)
        for number in itertools.count(1):
            self.path = folder / f"{kind}{number if number > 1 else ''}.log"
            self._file = self.path.open("a", encoding="utf-8", errors="replace", buffering=1)
            try:
                _lock_file(self._file.fileno())
                break
            except BlockingIOError:
                self._file.close()
        self._file.truncate(0)

    def write(self, message: str, level: str = "INFO", logger: str = "tML") -> None:
        """Appends one record in the game's format."""
        clock = datetime.now().time().isoformat("milliseconds")
        self._file.write(f"[{clock}] [Main Thread/{level}] [{logger}]: {message}\n")
