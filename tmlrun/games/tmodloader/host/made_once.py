"""Cache entries that the game makes: a failure is not tried again, and old entries are dropped."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.host.cache import cached
from tmlrun.problems import BugShown, Problem, SetupError, TmlrunError


class LastingFailure(SetupError):
    """A set-up failure that another attempt with the same inputs would only repeat."""


_failed: dict[str, tuple[type[TmlrunError], list[Problem]]] = {}


def forget_failures() -> None:
    """A process that outlives a run calls this before the next."""
    _failed.clear()


def made_once(
    shelf: str, key: object, fill: Callable[[Path], object], *, kept: int, conditions: object = None
) -> Path:
    """Returns the cache's folder for `key`, and keeps the `kept` most recently used of its shelf.

    `conditions` are what decides whether `fill` fails, without changing what it makes.
    """
    attempt = repr((shelf, key, conditions))
    if attempt in _failed:
        kind, problems = _failed[attempt]
        raise kind.of(problems)
    try:
        entry = cached(shelf, key, fill)
    except (BugShown, LastingFailure) as error:
        kind = BugShown if isinstance(error, BugShown) else SetupError
        _failed[attempt] = (kind, list(error.problems))
        raise
    with suppress(OSError):
        os.utime(entry)
        entries = sorted(entry.parent.glob("[0-9a-f]*"), key=lambda each: each.stat().st_mtime)
        for old in entries[:-kept]:
            shutil.rmtree(old)
    return entry
