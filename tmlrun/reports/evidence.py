"""The pictures and logs of a scenario's folder, in a form that a page can carry inside it."""

import base64
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tmlrun.problems import Problem
from tmlrun.reports.wording import shortened

_TYPES = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif"}
_LARGEST_UNCHANGED = 400_000
_PREVIEW = (1600, 1600)
_PICTURE_BUDGET = 24_000_000
_LOG_BYTES = 2_000_000
_LINES_BEFORE, _LINES_AFTER = 15, 25
_ALARMING = re.compile(r"\b(ERROR|FATAL)\b|Exception\b")


@dataclass(frozen=True)
class LogExcerpt:
    path: str
    lines: list[tuple[str, bool]]
    """Each with whether it tells of trouble."""
    is_at_trouble: bool


class Evidence:
    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._embedded = 0

    def _file(self, relative: str) -> Path | None:
        """Results may come from someone else: nothing outside their folder gets into a page."""
        try:
            path = (self._folder / relative).resolve()
            return path if path.is_relative_to(self._folder) and path.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    def has(self, relative: str) -> bool:
        return self._file(relative) is not None

    def picture(self, relative: str) -> str | None:
        """A data address. The page asks from the top down, so the failure's pictures come first."""
        path = self._file(relative)
        if not path or path.suffix not in _TYPES or self._embedded > _PICTURE_BUDGET:
            return None
        if path.stat().st_size <= _LARGEST_UNCHANGED:
            kind, content = _TYPES[path.suffix], path.read_bytes()
        elif preview := _preview(path):
            kind, content = "image/jpeg", preview
        else:
            return None
        address = f"data:{kind};base64,{base64.b64encode(content).decode()}"
        self._embedded += len(address)
        return address

    def log(self, relative: str, problems: Sequence[Problem]) -> LogExcerpt | None:
        """Around the line that a problem quotes, else the last alarming one, else the end."""
        if not (path := self._file(relative)):
            return None
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _LOG_BYTES))
            lines = file.read().decode(errors="replace").splitlines()
        quoted = {text.strip() for each in problems for text in each.details[:20] if len(text) > 20}
        named = [n for n, line in enumerate(lines) if any(text in line for text in quoted)]
        alarming = [n for n, line in enumerate(lines) if _ALARMING.search(line)]
        [centre, *_] = named[:1] + alarming[-1:] + [len(lines) - 1]
        marked = {*named, *alarming}
        shown = range(max(0, centre - _LINES_BEFORE), min(len(lines), centre + _LINES_AFTER))
        excerpt = [(shortened(lines[n], 1000), n in marked) for n in shown]
        return LogExcerpt(relative, excerpt, bool(marked)) if excerpt else None


def _preview(path: Path) -> bytes | None:
    from PIL import Image

    smaller = io.BytesIO()
    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF")) as picture:
            picture.thumbnail(_PREVIEW)
            picture.convert("RGB").save(smaller, "JPEG", quality=85)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    return smaller.getvalue()
