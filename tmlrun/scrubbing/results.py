"""Scrubs a scenario's events and logs, from which every report is drawn."""

from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

from tmlrun.scrubbing.scrubber import Scrubber

# Programs read these, and they hold only words of tmlrun's own.
_FIXED_WORDS = {"status", "role", "what", "kind", "game", "started", "fault"}
_KEPT_FILES = {"path", "actual", "expected", "difference"}
# The run's own reports need these as they are, to find the files.
_PLACES = {"file", "folder", "sources", "baseline"}


def scrub_logs(folder: Path, scrubber: Scrubber) -> None:
    """Rewrites the logs and the captured texts in a scenario's folder."""
    found = (*folder.glob("logs/*"), *folder.glob("captures/*"))
    paths = [path for path in found if path.suffix != ".png"]
    for path in paths:
        with suppress(OSError):
            scrubber.learn(_read(path))
    for path in paths:
        with suppress(OSError):
            text = _read(path)
            if (scrubbed := scrubber.text(text)) != text:
                path.write_bytes(scrubbed.encode(errors="surrogateescape"))


def _read(path: Path) -> str:
    return path.read_bytes().decode(errors="surrogateescape")


def learn_event(value: Any, scrubber: Scrubber) -> None:
    if isinstance(value, tuple):
        for item in value:
            learn_event(item, scrubber)
    elif is_dataclass(value):
        for field in fields(value):
            learn_event(getattr(value, field.name), scrubber)
    else:
        scrubber.learn(value)


def scrubbed_event(value: Any, scrubber: Scrubber) -> Any:
    """Only a scrubber of personal details changes paths, for a copy that leaves the machine."""
    if isinstance(value, tuple):
        return tuple(scrubbed_event(item, scrubber) for item in value)
    if not is_dataclass(value) or isinstance(value, type):
        return scrubber.data(value)
    changes = {}
    for field in fields(value):
        name, old = field.name, getattr(value, field.name)
        if name in _FIXED_WORDS or (name in _KEPT_FILES | _PLACES and not scrubber.personal):
            continue
        if name in _KEPT_FILES:
            changes[name] = old and scrubbed_file_name(old, scrubber)
        else:
            changes[name] = scrubbed_event(old, scrubber)
    return replace(value, **changes)


def scrubbed_file_name(name: str, scrubber: Scrubber) -> str:
    path = PurePosixPath(name)
    return str(path.with_stem(scrubber.text(path.stem).replace("/", "_").replace(":", "_")))
