"""The logs in an install's folder, and those of earlier runs in its zips."""

import hashlib
import io
import os
import re
import time
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from tmlrun.games.tmodloader.host.logs import level_of
from tmlrun.polling import insist
from tmlrun.problems import SetupError, UsageError, suggest
from tmlrun.saves.disk import explained

LEVELS = ("DEBUG", "INFO", "WARN", "ERROR", "FATAL")
# A mod can log at any of log4net's levels. These are in its order, from the lowest.
_ALL_LEVELS = (
    *("VERBOSE", "FINEST", "TRACE", "FINER", "DEBUG", "FINE", "INFO", "NOTICE", "WARN"),
    *("ERROR", "SEVERE", "CRITICAL", "ALERT", "FATAL", "EMERGENCY"),
)

_LOG = re.compile(r"(?!environment)[\w-]{1,60}\.log", re.IGNORECASE)
_OF_RECORDS = re.compile(r"(client|server|terrariasteamclient)[0-9]*\.log")
_ARCHIVE = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})-([0-9]{1,9})\.zip")
_BLOCK, _LARGEST_CHUNK, _LARGEST_ARCHIVED = 64 << 10, 512 << 10, 16 << 20
_HEAD_BYTES = 256
_LONGEST_RECORD = 500
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Filter:
    """It keeps whole records, so an error comes with its stack."""

    contains: str = ""
    level: str | None = None
    """The lowest that is kept."""

    def keeps(self, record: list[str]) -> bool:
        if self.level and level_of(record[0]) not in _ALL_LEVELS[_ALL_LEVELS.index(self.level) :]:
            return False
        return any(self.contains.casefold() in line.casefold() for line in record)


@dataclass(frozen=True)
class Place:
    """How far a log has been read."""

    offset: int = 0
    fingerprint: str = ""
    """Of the log's first bytes: the next run's log has the same name, and may be longer."""


@dataclass(frozen=True)
class Chunk:
    lines: list[str]
    next: Place
    restarted: bool = False
    truncated: bool = False


class Logs:
    """A log is named, never given by its path, and is open only while it is being read."""

    def __init__(self, install: Path) -> None:
        self.folder = install / "tModLoader-Logs"

    def current(self) -> list[str]:
        """The one that was written last comes first."""
        written = {}
        for path in self.folder.glob("*.log"):
            with suppress(OSError):
                written[path.name] = path.stat().st_mtime
        return sorted(filter(_LOG.fullmatch, written), key=written.__getitem__, reverse=True)

    def archives(self) -> dict[Path, list[str]]:
        """The logs in each zip, the newest zip first. A damaged one has none."""
        paths = self.folder.glob("Old/*.zip")
        dated = {path: (f[1], int(f[2])) for path in paths if (f := _ARCHIVE.fullmatch(path.name))}
        found: dict[Path, list[str]] = {}
        for path in sorted(dated, key=dated.__getitem__, reverse=True):
            found[path] = []
            with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
                found[path] = list(filter(_LOG.fullmatch, archive.namelist()))
        return found

    def named(self, name: str | None) -> str:
        """The file's name. By default the client's or server's that was written last."""
        if name is None:
            for each in self.current():
                if each.startswith(("client", "server")):
                    return each
            raise UsageError(f"there is no log in {self.folder}", "start the game once")
        file = name if name.lower().endswith(".log") else f"{name}.log"
        if file.lower().startswith("environment"):
            message = f"{file} holds every variable of the game's environment"
            raise UsageError(message, "it may have secrets, so tmlrun never shows it")
        if not _LOG.fullmatch(file):
            raise UsageError(f'"{name}" is not the name of a log', "use client or server")
        return next((each for each in self.current() if each.lower() == file.lower()), file)

    def tail(
        self, name: str, count: int, wanted: Filter, *, previous: int = 0, end: Place | None = None
    ) -> list[str]:
        """The lines of the last `count` records, of this run or of the one so many before it."""
        name = self.named(name)
        with self._archived(name, previous) if previous else self._opened(name) as file:
            lines = _backwards(file, end.offset if end else file.seek(0, os.SEEK_END))
            records = _records_backwards(lines, _LONGEST_RECORD if _OF_RECORDS.match(name) else 1)
            last = list(islice(filter(wanted.keeps, records), count))
        return [line for record in reversed(last) for line in record]

    def end(self, name: str) -> Place:
        """Just after the last whole line."""
        if (name := self.named(name)) not in self.current():
            return Place()
        with self._opened(name) as file:
            start = file.seek(max(0, file.seek(0, os.SEEK_END) - _BLOCK))
            return _place(file, start + file.read(_BLOCK).rfind(b"\n") + 1)

    def since(self, name: str, place: Place) -> Chunk:
        """The whole lines after `place`; from the start if another run has begun the log anew."""
        path = self.folder / self.named(name)
        with (
            explained(f"read {path}"),
            suppress(FileNotFoundError),
            insist(lambda: path.open("rb")) as file,
        ):
            replaced = place.fingerprint not in ("", _place(file, place.offset).fingerprint)
            restarted = replaced or file.seek(0, os.SEEK_END) < place.offset
            start = file.seek(0 if restarted else place.offset)
            data = file.read(_LARGEST_CHUNK)
            full = len(data) == _LARGEST_CHUNK
            whole = data[: data.rfind(b"\n") + 1] or (data if full else b"")
            lines = list(map(_decoded, io.BytesIO(whole)))
            return Chunk(lines, _place(file, start + len(whole)), restarted, full)
        return Chunk([], place)

    def follow(
        self, name: str, place: Place, wanted: Filter, deadline: float | None = None
    ) -> Iterator[Chunk]:
        """What is logged from `place` on. Chunks may be empty, so that a caller can stop."""
        longest = _LONGEST_RECORD if _OF_RECORDS.match(self.named(name)) else 1
        record: list[str] = []
        given = 0
        while True:
            chunk, lines = self.since(name, place), []
            for index, line in enumerate(chunk.lines):
                if level_of(line) or len(record) >= longest or (chunk.restarted and not index):
                    record, given = [], 0
                record.append(line)
                if given or wanted.keeps([record[0], line]):
                    lines += record[given:]
                    given = len(record)
            place = chunk.next
            yield Chunk(lines, place, chunk.restarted, chunk.truncated)
            if not chunk.truncated:
                if deadline is not None and time.monotonic() >= deadline:
                    return
                time.sleep(_POLL_SECONDS)

    @contextmanager
    def _opened(self, name: str) -> Iterator[BinaryIO]:
        path = self.folder / name
        if not path.is_file():
            advice = suggest(name, self.current()) or "start the game once"
            raise UsageError(f"there is no {name} in {self.folder}", advice)
        with explained(f"read {path}"), insist(lambda: path.open("rb")) as file:
            yield file

    @contextmanager
    def _archived(self, name: str, previous: int) -> Iterator[BinaryIO]:
        archives = self.archives()
        # A damaged zip keeps its turn, or an older run would pass for the one that was asked for.
        runs = [path for path, names in archives.items() if name in names or not names]
        if previous > len(runs):
            raise UsageError(
                f"{self.folder / 'Old'} has {len(runs)} earlier runs with a {name}",
                "the game puts a log there when it next starts; --list shows them",
            )
        path = runs[previous - 1]
        try:
            with zipfile.ZipFile(path) as archive, archive.open(name) as entry:
                data = entry.read(_LARGEST_ARCHIVED)
        except (OSError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
            raise SetupError(f"{path} can't be read: {error}", "ask for an earlier run") from error
        yield io.BytesIO(data)


def _place(file: BinaryIO, offset: int) -> Place:
    file.seek(0)
    return Place(offset, hashlib.sha256(file.read(min(offset, _HEAD_BYTES))).hexdigest()[:16])


def _decoded(line: bytes) -> str:
    return line.decode(errors="replace").rstrip("\r\n")


def _backwards(file: BinaryIO, end: int) -> Iterator[str]:
    rest = b""
    while end > 0:
        start = file.seek(max(0, end - _BLOCK))
        lines = io.BytesIO(file.read(end - start) + rest).readlines()
        goes_on = start > 0 and lines and len(lines[0]) < _LARGEST_CHUNK
        rest, end = lines.pop(0) if goes_on else b"", start
        yield from map(_decoded, reversed(lines))


def _records_backwards(lines: Iterable[str], longest: int) -> Iterator[list[str]]:
    record: list[str] = []
    for line in lines:
        record.append(line)
        if level_of(line) or len(record) >= longest:
            yield record[::-1]
            record = []
    if record:
        yield record[::-1]
