"""What is made once and kept: builds, new worlds and characters."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tmlrun.games.cache import cache_folder
from tmlrun.polling import insist
from tmlrun.processes.scratch import scratch_folder
from tmlrun.saves.disk import explained


def cached(shelf: str, key: object, fill: Callable[[Path], object]) -> Path:
    """The folder for `key`. If there is none, `fill` gets an empty one, which appears whole."""
    digest = hashlib.sha256(json.dumps(key, sort_keys=True).encode()).hexdigest()
    entry = cache_folder() / shelf / digest[:24]
    if not entry.is_dir():
        with explained(f"fill the cache at {entry.parent}"):
            entry.parent.mkdir(parents=True, exist_ok=True)
            with scratch_folder(entry.parent) as staging:
                (staging / "made").mkdir()
                fill(staging / "made")
                # If another run was quicker, its result serves as well.
                with suppress(OSError):
                    insist(lambda: entry.is_dir() or (staging / "made").rename(entry))
    return entry


def sha256_of(path: Path) -> str:
    with explained(f"read {path}"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
