"""The game's logs: their records, and following one as it grows."""

import re
import sys
from collections import deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import BinaryIO

from tmlrun.games.tmodloader.host.spelling import wsl_drives

_HEADER = re.compile(
    r"\[\d\d:\d\d:\d\d(?:\.\d+)?\] \[[^\]]*/(DEBUG|INFO|WARN|ERROR|FATAL)\] \[([^\]]*)\]: ?(.*)",
    re.DOTALL,
)
_EXCEPTION = re.compile(r"[\w.+`]*Exception\b(?: \(0x\w+\))?(?::.*)?$")
# The word before a frame is translated, like the header above it.
_FRAME = re.compile(r"\s+\S+ +([^\s.(]+)[.+]\S*\(")
_HEAD_BYTES = 16 * 1024


@dataclass(slots=True)
class Record:
    level: str
    logger: str
    message: str
    lines: list[str]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    @property
    def body(self) -> str:
        """The text without its time, which is the same for a repeat."""
        return "\n".join([self.message, *self.lines[1:]])

    def exception_in(self, mods: Collection[str]) -> str | None:
        """The exception's line, if this record has one whose stack runs through a mod."""
        frames = filter(None, map(_FRAME.match, self.lines[1:]))
        if not any(frame[1].startswith(tuple(mods)) for frame in frames):
            return None
        candidates = (line[:2000].strip() for line in (*self.lines[1:], self.message))
        found = (_EXCEPTION.match(line) for line in candidates)
        return next((match[0] for match in found if match), self.message)


def level_of(line: str) -> str | None:
    """None unless the line begins a record."""
    header = _HEADER.match(line)
    return header[1] if header else None


def records_of(lines: Iterator[str], last: Record | None = None) -> Iterator[Record]:
    """A line with no header continues the record before it, which then comes again."""
    grown = False
    for line in lines:
        if header := _HEADER.match(line):
            if last and grown:
                yield last
            last = Record(header[1], header[2], header[3].strip(), [line])
        elif last:
            last.lines.append(line)
        grown = True
    if last and grown:
        yield last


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
            with self.copy.open("rb") as file:
                yield from records_of(_lines(line)[0] for line in file)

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
