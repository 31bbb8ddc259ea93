"""`report.html` for each scenario and `index.html` for the run: one file each, needing no other."""

import base64
import hashlib
import io
from collections.abc import Callable
from datetime import datetime
from functools import cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from tmlrun import __version__, events
from tmlrun.reports import problem_text, wording
from tmlrun.reports.evidence import Evidence
from tmlrun.reports.outcomes import BAD, WORST_FIRST, Outcomes
from tmlrun.reports.results_folder import ATTEMPTS, write_whole
from tmlrun.reports.timeline import Timeline, as_text

if TYPE_CHECKING:
    from jinja2 import Environment

_TEMPLATES = Path(__file__).with_name("templates")


class ScenarioPage:
    def __init__(self, folder_of: Callable[[events.ScenarioStarted], Path]) -> None:
        self._folder_of = folder_of
        self._timeline: Timeline

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.ScenarioStarted():
                self._timeline = Timeline(event)
            case events.ScenarioFinished():
                _write_scenario(self._folder_of(self._timeline.started), self._timeline, event)
            case events.RunStarted() | events.RunFinished():
                pass
            case _:
                self._timeline.add(event)


def _write_scenario(folder: Path, timeline: Timeline, finished: events.ScenarioFinished) -> None:
    evidence = Evidence(folder)
    entries = [*timeline.steps, timeline.outside]
    wrong = [entry for entry in timeline.steps if entry.status in (*BAD, "xfailed")]
    last_pictures = [
        path
        for entry in entries
        for path in entry.pictures
        if finished.problems and PurePosixPath(path).name.startswith("failure")
    ]
    logs = [evidence.log(path, finished.problems) for path in timeline.logs if finished.problems]
    page = _render(
        "report.html",
        timeline=timeline,
        started=timeline.started,
        finished=finished,
        evidence=evidence,
        last_pictures=last_pictures,
        mismatches=[each for entry in wrong for each in entry.comparisons if not each.matched],
        logs=sorted(filter(None, logs), key=lambda log: not log.is_at_trouble),
        # An attempt that is followed by another is read from `attempts/<n>`.
        home="../../" if finished.will_retry else "",
    )
    write_whole(folder / "report.html", page)


def write_index(results: Path, run: Outcomes) -> None:
    in_order = sorted(run.scenarios, key=lambda each: WORST_FIRST.index(each.finished.status))
    longest = max((each.finished.duration_ms for each in in_order), default=0)
    page = _render("index.html", run=run, scenarios=in_order, longest=longest or 1)
    write_whole(results / "index.html", page)


def _render(template: str, **values: Any) -> bytes:
    page = io.BytesIO()
    _environment().get_template(template).stream(values).dump(page, "utf-8")
    return page.getvalue()


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined
    from markupsafe import Markup

    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
        finalize=lambda value: problem_text.visible(value) if type(value) is str else value,
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    environment.globals |= {
        "style": Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        "script": Markup(script),
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        "version": __version__,
        "excerpt": problem_text.excerpt,
        "ATTEMPTS": ATTEMPTS,
        "BAD": BAD,
    }
    environment.filters |= {
        "duration": wording.duration,
        "counted": wording.counted,
        "first_few": wording.first_few,
        "shortened": wording.shortened,
        "text": as_text,
        "link": lambda path: "./" + quote(path, errors="replace"),
        "moment": _moment,
    }
    return environment


def _moment(stamp: str) -> str:
    try:
        return f"{datetime.fromisoformat(stamp):%Y-%m-%d %H:%M %Z}"
    except ValueError:
        return stamp
