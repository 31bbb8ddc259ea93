"""This module writes `report.html` and `index.html`. Each page is one file that needs no other."""

import base64
import hashlib
import io
import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import quote

from tmlrun import __version__, events
from tmlrun.problems import Problem
from tmlrun.reports import formatting
from tmlrun.reports.results_folder import write_atomically
from tmlrun.reports.tally import FAILING, RunTally
from tmlrun.reports.timeline import Timeline, format_value

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")
_MIME = {".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif"}
_LARGEST_UNSHRUNK_PICTURE = 400_000
_PREVIEW_SIZE = (1600, 1600)
_PICTURE_BUDGET = 24_000_000
_LOG_BYTES = 2_000_000
_LINES_BEFORE, _LINES_AFTER = 15, 25
_ERROR_LINE = re.compile(r"\b(ERROR|FATAL)\b|Exception\b")


class _LogExcerpt(NamedTuple):
    path: str
    lines: list[tuple[str, bool]]
    """Each line, and whether it is to be marked as an error."""
    has_errors: bool


class HtmlReport:
    """An `HtmlReport` listens to one attempt's events, and writes `report.html` at its end."""

    def __init__(self, started: events.ScenarioStarted, folder: Path) -> None:
        self._folder = folder
        self._timeline = Timeline(started)
        self._embedded_bytes = 0

    def __call__(self, event: events.Event) -> None:
        self._timeline.add(event)
        if isinstance(event, events.ScenarioFinished):
            self._write_report_html(event)

    def _write_report_html(self, finished: events.ScenarioFinished) -> None:
        timeline, failure_pictures, logs = self._timeline, [], []
        if finished.problems:
            pictures = (path for e in (*timeline.steps, timeline.outside) for path in e.pictures)
            failure_pictures = [p for p in pictures if PurePosixPath(p).name.startswith("failure")]
            logs = [self._excerpt_log(path, finished.problems) for path in timeline.logs]
        wrong = [entry for entry in timeline.steps if entry.status in (*FAILING, "xfailed")]
        _write_page(
            self._folder / "report.html",
            timeline=timeline,
            started=timeline.started,
            finished=finished,
            find_file=self._find_file,
            embed_picture=self._embed_picture,
            failure_pictures=failure_pictures,
            mismatches=[each for entry in wrong for each in entry.comparisons if not each.matched],
            logs=sorted(filter(None, logs), key=lambda log: not log.has_errors),
            # An attempt that is followed by another is read from `attempts/<n>`.
            home="../../" if finished.will_retry else "",
        )

    def _find_file(self, relative: str) -> Path | None:
        """Returns a file of the scenario's folder, or None if it is missing or lies outside."""
        # Results may come from someone else, and must not get other files into a page.
        try:
            path = (self._folder / relative).resolve()
            return path if path.is_relative_to(self._folder.resolve()) and path.is_file() else None
        except (OSError, ValueError, RuntimeError):
            return None

    def _embed_picture(self, relative: str) -> str | None:
        """Returns a picture as a `data:` URL, or None if it is unreadable or the page is full."""
        # The page asks from the top down, so the failure's pictures get their room first.
        path = self._find_file(relative)
        if not path or path.suffix not in _MIME or self._embedded_bytes > _PICTURE_BUDGET:
            return None
        if path.stat().st_size <= _LARGEST_UNSHRUNK_PICTURE:
            mime, content = _MIME[path.suffix], path.read_bytes()
        elif preview := _shrink_to_jpeg(path):
            mime, content = "image/jpeg", preview
        else:
            return None
        url = f"data:{mime};base64,{base64.b64encode(content).decode()}"
        self._embedded_bytes += len(url)
        return url

    def _excerpt_log(self, relative: str, problems: Sequence[Problem]) -> _LogExcerpt | None:
        """Returns a log's lines around what a problem quotes, else its last error, else its end."""
        if not (path := self._find_file(relative)):
            return None
        with path.open("rb") as file:
            file.seek(max(0, path.stat().st_size - _LOG_BYTES))
            lines = file.read().decode(errors="replace").splitlines()
        quotes = {text.strip() for each in problems for text in each.details[:20] if len(text) > 20}
        quoted = [n for n, line in enumerate(lines) if any(text in line for text in quotes)]
        errors = [n for n, line in enumerate(lines) if _ERROR_LINE.search(line)]
        centre = min(quoted, default=max(errors, default=len(lines) - 1))
        marked = {*quoted, *errors}
        shown = range(max(0, centre - _LINES_BEFORE), min(len(lines), centre + _LINES_AFTER))
        excerpt = [(formatting.truncate(lines[n], 1000), n in marked) for n in shown]
        return _LogExcerpt(relative, excerpt, bool(marked)) if excerpt else None


def _shrink_to_jpeg(path: Path) -> bytes | None:
    from PIL import Image

    smaller = io.BytesIO()
    try:
        with Image.open(path, formats=("PNG", "JPEG", "GIF")) as picture:
            picture.thumbnail(_PREVIEW_SIZE)
            picture.convert("RGB").save(smaller, "JPEG", quality=85)
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
        return None
    return smaller.getvalue()


def write_index(results: Path, run: RunTally) -> None:
    """Writes `index.html`, which lists the scenarios of a finished run."""
    longest = max((each.finished.duration_ms for each in run.scenarios), default=0)
    _write_page(results / "index.html", run=run, scenarios=run.worst_first, longest=longest or 1)


def _write_page(path: Path, **values: Any) -> None:
    """Renders the template that has the file's name, and writes the file."""
    page = io.BytesIO()
    _jinja_environment().get_template(path.name).stream(values).dump(page, "utf-8")
    write_atomically(path, page.getvalue())


@cache
def _jinja_environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        finalize=lambda value: formatting.escape_controls(value) if type(value) is str else value,
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    environment.globals |= {
        "style": Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        "script": Markup(script),
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        "version": __version__,
        "split_source_line": formatting.split_source_line,
        "ATTEMPTS": events.ATTEMPTS_FOLDER,
        "FAILING": FAILING,
    }
    environment.filters |= {
        "duration": formatting.format_duration,
        "pluralize": formatting.pluralize,
        "first_few": formatting.join_first_few,
        "shorten": formatting.truncate,
        "text": format_value,
        "link": lambda path: "./" + quote(path, errors="replace"),
        "timestamp": _format_timestamp,
    }
    return environment


def _format_timestamp(iso: str) -> str:
    try:
        return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M %Z}"
    except ValueError:
        return iso
