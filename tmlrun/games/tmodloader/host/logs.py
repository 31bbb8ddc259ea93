"""The game's logs: their records, and following one as it grows."""

import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from tmlrun.games.tmodloader.host.spelling import wsl_drives

# A mod names its own threads and loggers, so either may hold brackets.
_HEADER = re.compile(
    r"\[\d\d:\d\d:\d\d(?:\.\d+)?\] \[(?P<thread>.{0,500}?)/(?P<level>[A-Z]{4,9})\] "
    r"\[(?P<logger>.{0,500}?)\]: ?(?P<message>.*)",
    re.DOTALL,
)
_HEAD_BYTES = 16 * 1024


@dataclass(slots=True)
class Record:
    level: str
    logger: str
    message: str
    lines: list[str]
    thread: str = ""

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def level_of(line: str) -> str | None:
    """None unless the line begins a record."""
    header = _HEADER.match(line)
    return header["level"] if header else None


def records_of(lines: Iterator[str], last: Record | None = None) -> Iterator[Record]:
    """A line with no header continues the record before it, which then comes again."""
    grown = False
    for line in lines:
        if header := _HEADER.match(line):
            if last and grown:
                yield last
            message = header["message"].strip()
            last = Record(header["level"], header["logger"], message, [line], header["thread"])
        elif last:
            last.lines.append(line)
        grown = True
    if last and grown:
        yield last


def records_in(log: Path) -> Iterator[Record]:
    with log.open("rb") as file:
        yield from records_of(line.decode(errors="replace").rstrip("\r\n") for line in file)


class LogFollower:
    """Copies a log into the results as it reads, since the game's next start archives it."""

    def __init__(self, find: Callable[[], Path | None], copy: Path, *, from_end: bool = False):
        self.copy = copy
        self.tail: deque[str] = deque(maxlen=12)
        self.path: Path | None = None
        self._find = find
        self._file: BinaryIO | None = None
        self._offset = 0
        self._last: Record | None = None
        if from_end and (file := self._open()):
            self._offset = file.seek(0, 2)

    def new_records(self) -> list[Record]:
        data = b""
        # On Windows the game's own lock can refuse a reader for a moment.
        with suppress(PermissionError, FileNotFoundError):
            if file := self._open():
                file.seek(self._offset)
                data = file.read()
        if self.path and _is_on_windows(self.path):
            # A reader's lock there makes the next game take another name for its log.
            self.close()
        whole = data[: data.rfind(b"\n") + 1]
        if not whole:
            return []
        self._offset += len(whole)
        with self.copy.open("ab") as copy:
            copy.write(whole)
        lines = _lines(whole)
        self.tail.extend(lines)
        records = list(records_of(iter(lines), self._last))
        self._last = records[-1] if records else self._last
        return records

    def all_records(self) -> Iterator[Record]:
        if self.copy.exists():
            yield from records_in(self.copy)

    def close(self) -> None:
        if self._file:
            self._file.close()
        self._file = None

    def _open(self) -> BinaryIO | None:
        """Kept open, so that it is still followed when another start renames it."""
        self.path = self.path or self._find()
        if self.path and not self._file:
            self._file = self.path.open("rb", buffering=0)
        return self._file


@lru_cache
def _is_on_windows(path: Path) -> bool:
    drives = wsl_drives()
    return sys.platform == "win32" or bool(drives and drives.to_windows(path.resolve()))


def _lines(data: bytes) -> list[str]:
    return [line.rstrip("\r") for line in data.decode(errors="replace").split("\n")[:-1]] or [""]


def logs_in(folder: Path, kind: str) -> list[Path]:
    """Never `environment-*.log`, which holds every variable of the game's environment."""
    return [path for path in folder.glob(f"{kind}*.log") if re.fullmatch(rf"{kind}\d*", path.stem)]


def log_that_mentions(folder: Path, kind: str, marker: str) -> Path | None:
    """All games of an install share the folder, but each logs its own command line."""
    for path in logs_in(folder, kind):
        with suppress(OSError), path.open("rb") as file:
            if marker.encode() in file.read(_HEAD_BYTES):
                return path
    return None
