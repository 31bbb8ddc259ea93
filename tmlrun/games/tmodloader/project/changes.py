"""Changes to a user's folder. None of them loses what is there."""

import codecs
import re
import shutil
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

from tmlrun.games.tmodloader.formats.tmod import listed
from tmlrun.saves.disk import explained

Outcome = Literal["created", "added to", "kept"]

_WIDE = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BUILD_IGNORE = re.compile(r"(?<![^\r\n])[ \t]*buildIgnore[ \t]*=([^\r\n]*?)[ \t]*(?![^\r\n])")


class Change(Protocol):
    @property
    def path(self) -> Path: ...

    def make(self) -> Outcome: ...


@dataclass(frozen=True)
class NewFile:
    path: Path
    text: str

    def make(self) -> Outcome:
        if self.path.exists() or self.path.is_symlink():
            return "kept"
        with explained(f"write {self.path}"):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            file = self.path.open("xb")
            try:
                with file:
                    file.write(self.text.encode())
            except BaseException:
                # Half a file would be kept by the next try.
                self.path.unlink()
                raise
        return "created"


@dataclass(frozen=True)
class NewFolder:
    """It appears whole, and one that is there gets no file: they would be of two releases."""

    path: Path
    files: Mapping[str, bytes]

    def make(self) -> Outcome:
        if self.path.exists() or self.path.is_symlink():
            return "kept"
        with explained(f"write {self.path}"), _beside(self.path) as staging:
            for name, data in self.files.items():
                file = Path(staging, "new", name)
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
            Path(staging, "new").rename(self.path)
        return "created"


@dataclass(frozen=True)
class Addition:
    """`add` gets the file's text and its line end. Every byte that it leaves alone stays."""

    path: Path
    add: Callable[[str, str], str]

    def make(self) -> Outcome:
        if not self.path.exists():
            return NewFile(self.path, self.add("", "\n")).make()
        path = self.path.resolve()
        with explained(f"add to {path}"):
            data = path.read_bytes()
            mark = next(filter(data.startswith, (codecs.BOM_UTF8, *_WIDE)), b"")
            encoding = _WIDE.get(mark, "utf-8")
            errors = "surrogatepass" if mark in _WIDE else "surrogateescape"
            old = data.removeprefix(mark).decode(encoding, errors)
            line_end = re.search(r"\r\n?|\n", old)
            if (new := self.add(old, line_end[0] if line_end else "\n")) == old:
                return "kept"
            with _beside(path) as staging:
                Path(staging, "new").write_bytes(mark + new.encode(encoding, errors))
                shutil.copymode(path, Path(staging, "new"))
                Path(staging, "new").replace(path)
        return "added to"


def _beside(path: Path) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix=".tmlrun-", dir=path.parent)


def appended(text: str, line_end: str, lines: Sequence[str]) -> str:
    start = line_end if text and not text.endswith(("\n", "\r")) else ""
    return text + start + "".join(line + line_end for line in lines)


def with_build_ignore(masks: Sequence[str], text: str, line_end: str) -> str:
    """Of several `buildIgnore` lines the game takes the last that has a value."""
    lines = list(_BUILD_IGNORE.finditer(text))
    if not lines:
        return appended(text, line_end, [f"buildIgnore = {', '.join(masks)}"])
    line = next((each for each in reversed(lines) if each[1]), lines[-1])
    present = listed(line[1].replace("\\", "/").lower())
    if not (missing := [mask for mask in masks if mask.lower() not in present]):
        return text
    joint = "," if line[1] and not line[1].endswith(",") else ""
    return f"{text[: line.end(1)]}{joint} {', '.join(missing)}{text[line.end(1) :]}"
