"""A scenario's results as a bundle carries them: drawn anew from scrubbed events."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tmlrun import events
from tmlrun.bundles.archive import objection_to_file, require_room
from tmlrun.bundles.manifest import RESULT
from tmlrun.problems import UsageError
from tmlrun.reports.wiring import scenario_reports
from tmlrun.scrubbing.results import scrubbed_event, scrubbed_file_name
from tmlrun.scrubbing.scrubber import Scrubber


def kept_file(folder: Path, name: str) -> Path:
    """A run may be a stranger's, and must not get other files of this machine packed."""
    if not objection_to_file(f"{RESULT}/{name}", frozenset()):
        path = (folder / name).resolve()
        if path == folder.resolve() / name and path.is_file():
            return path
    raise UsageError(f"the run is damaged: {name[:200]!r} is not a file of {folder}", "run again")


def learn_from_logs(folder: Path, stream: Sequence[events.Event], scrubber: Scrubber) -> None:
    for name in _kept_names(stream):
        if not name.endswith(".png"):
            scrubber.learn(_text(kept_file(folder, name)))


def stage_results(
    folder: Path, stream: Sequence[events.Event], scrubber: Scrubber, staging: Path
) -> dict[str, Path]:
    """Each file by its name in the bundle."""
    kept = {name: kept_file(folder, name) for name in _kept_names(stream)}
    require_room(folder, (path.stat().st_size for path in kept.values()))
    for name, source in kept.items():
        copy = staging / RESULT / scrubbed_file_name(name, scrubber)
        copy.parent.mkdir(parents=True, exist_ok=True)
        is_picture = source.suffix == ".png"
        copy.write_bytes(
            source.read_bytes() if is_picture else scrubber.text(_text(source)).encode()
        )
    reports = scenario_reports(staging).values()
    for event in stream:
        if isinstance(event, events.FileKept) and event.path not in kept:
            continue
        event = scrubbed_event(event, scrubber)
        if isinstance(event, events.ScenarioStarted):
            event = replace(event, folder=RESULT, attempt=1)
        elif isinstance(event, events.ScenarioFinished):
            event = replace(event, will_retry=False)
        for report in reports:
            report(event)
    files = sorted(path for path in (staging / RESULT).rglob("*") if path.is_file())
    return {path.relative_to(staging).as_posix(): path for path in files}


def _kept_names(stream: Sequence[events.Event]) -> Iterator[str]:
    for event in stream:
        if isinstance(event, events.Compared):
            yield from filter(None, (event.actual, event.expected, event.difference))
        elif isinstance(event, events.FileKept) and not _lists_the_environment(event):
            yield event.path


def _lists_the_environment(kept: events.FileKept) -> bool:
    """A game may log every environment variable, secrets and all."""
    return kept.role == "log" and "environment" in kept.path.lower()


def _text(path: Path) -> str:
    require_room(path, [path.stat().st_size])
    return path.read_bytes().decode(errors="replace")
