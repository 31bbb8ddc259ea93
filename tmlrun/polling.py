"""Reading files that another process is writing, and waiting for them."""

import stat
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")

Version = tuple[int, int, int]
"""A file's time of change, size and inode: enough to see that it has been written again."""

EAGER_FOR = 0.3
EAGER_PAUSE = 0.002
PATIENT_PAUSE = 0.02
WATCH_EVERY = 0.05
SETTLES_IN = 0.025
"""Longer than a frame: a text that stays the same for this long is taken to be finished."""


def version(path: Path) -> Version | None:
    """None unless it is a plain file: a link could lead anywhere, and a pipe would block."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def versions(paths: Iterable[Path]) -> dict[Path, Version | None]:
    return {path: version(path) for path in paths}


def age(path: Path) -> float | None:
    """Seconds since the file was written."""
    found = version(path)
    return None if found is None else max(0.0, time.time() - found[0] / 1e9)


def read_text(path: Path) -> str | None:
    try:
        return path.read_bytes().decode("utf-8-sig", "replace") if version(path) else None
    except FileNotFoundError:
        return None


def split_lines(text: str) -> list[str]:
    """Unlike `str.splitlines`, leaves alone the odd separators that names and chat can hold."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def insist(action: Callable[[], T]) -> T:
    """Do something to a file that the game may hold open for a moment, as Windows then forbids."""
    with suppress(PermissionError):
        return action()
    import tenacity

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PermissionError),
        stop=tenacity.stop_after_delay(2),
        wait=tenacity.wait_fixed(PATIENT_PAUSE),
        reraise=True,
    )(action)


@contextmanager
def for_good() -> Iterator[None]:
    """Around files that the game never holds: being denied one is nothing to wait out."""
    try:
        yield
    except PermissionError as error:
        raise OSError(str(error)) from error


def poll(
    look: Callable[[], T | None], deadline: float, watch: Callable[[], None], *, eager: bool = True
) -> T | None:
    """The first thing that `look` finds, or None at the deadline. `watch` raises to give up."""

    def try_look() -> T | None:
        with suppress(PermissionError):
            return look()
        return None

    started = watched = time.monotonic()
    while (found := try_look()) is None:
        now = time.monotonic()
        if now >= deadline:
            break
        if now - watched >= WATCH_EVERY:
            watched = now
            try:
                watch()
            except Exception:
                # A game that was told to quit answers and then ends.
                if (found := try_look()) is None:
                    raise
                break
        time.sleep(min(_pause(now - started) if eager else PATIENT_PAUSE, deadline - now))
    return found


def _pause(waited: float) -> float:
    """Quick enough for a request on every frame, and nearly free while a game is silent."""
    if waited < EAGER_FOR:
        return EAGER_PAUSE
    return PATIENT_PAUSE if waited < 1 else WATCH_EVERY


def rest(seconds: float, deadline: float, watch: Callable[[], None]) -> None:
    poll(lambda: None, min(deadline, time.monotonic() + seconds), watch, eager=False)


class Stillness:
    """Tells how long a text has stayed the same: the only sign that some files are finished."""

    def __init__(self) -> None:
        self._text: str | None = None
        self._since = 0.0

    def seconds(self, text: str) -> float:
        now = time.monotonic()
        if text != self._text:
            self._text, self._since = text, now
        return now - self._since
