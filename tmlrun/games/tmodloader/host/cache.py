"""This module caches what is slow to make: builds, downloads, new worlds and characters."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tmlrun.folders import cache_folder
from tmlrun.polling import retry_file_access
from tmlrun.problems import BugShown, Problem, SetupError, TmlrunError
from tmlrun.processes.keeper import scratch_folder
from tmlrun.saves.disk import explaining_os_errors


class PermanentFailure(SetupError):
    """A `PermanentFailure` is a set-up error that a retry with the same inputs would repeat."""


_failures: dict[tuple[Path, str], tuple[type[TmlrunError], list[Problem]]] = {}


def cache_entry(
    section: str,
    key: object,
    fill: Callable[[Path], object],
    *,
    kept: int | None = None,
    conditions: object = None,
) -> Path:
    """Returns the cache's folder for `key`. If there is none, `fill` first fills an empty one.

    Only the `kept` most recently used entries of the section stay. A `fill` that failed for good
    is not called again under the same `conditions`: its error is raised instead.
    """
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    entry = cache_folder() / section / digest[:24]
    attempt = (entry, repr(conditions))
    if attempt in _failures:
        kind, problems = _failures[attempt]
        raise kind.of(problems)
    try:
        if not entry.is_dir():
            _fill_atomically(entry, fill)
    except (BugShown, PermanentFailure) as error:
        kind = BugShown if isinstance(error, BugShown) else SetupError
        _failures[attempt] = (kind, list(error.problems))
        raise
    if kept:
        with suppress(OSError):
            os.utime(entry)
            entries = sorted(entry.parent.glob("[0-9a-f]*"), key=lambda each: each.stat().st_mtime)
            for old in entries[:-kept]:
                shutil.rmtree(old)
    return entry


def forget_failures() -> None:
    """Lets cache entries whose making has failed be tried again, as a new run should."""
    _failures.clear()


def damaged_cache_error(entry: Path) -> SetupError:
    return SetupError(f"the cache at {entry} is damaged", "delete that folder")


def _fill_atomically(entry: Path, fill: Callable[[Path], object]) -> None:
    """Has `fill` write into a temporary folder, which is then renamed to `entry`."""
    with explaining_os_errors(f"fill the cache at {entry.parent}"):
        entry.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(entry.parent) as staging:
            (staging / "made").mkdir()
            fill(staging / "made")
            # If another run was quicker, its result serves as well.
            with suppress(OSError):
                retry_file_access(lambda: entry.is_dir() or (staging / "made").rename(entry))
