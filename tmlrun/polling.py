"""These functions read files that another process is writing, and wait for them to change."""

import os
import stat
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeVar

T = TypeVar("T")

Watch = Callable[[], None]
"""A watch is called during a wait, and raises to end it, as when the game has crashed."""

_FAST_POLLING_SECONDS = 0.3
_FAST_INTERVAL = 0.002
_SHARE_OF_WAIT = 1 / 16
_SLOW_INTERVAL = 0.02
_WATCH_INTERVAL = 0.05


class FileVersion(NamedTuple):
    """These facts about a file are enough to see that it has been written again."""

    modified_ns: int
    size: int
    inode: int


def file_version(path: Path) -> FileVersion | None:
    """Returns the version of a plain file, or None for anything else."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    # A link could lead anywhere, and reading a pipe would block.
    if not stat.S_ISREG(status.st_mode):
        return None
    return FileVersion(status.st_mtime_ns, status.st_size, status.st_ino)


def file_age(path: Path) -> float | None:
    """Returns the seconds since a plain file was written, or None if there is none."""
    version = file_version(path)
    return None if version is None else max(0.0, time.time() - version.modified_ns / 1e9)


def read_text(path: Path) -> str | None:
    """Returns the text of a plain UTF-8 file, or None if there is none."""
    try:
        return path.read_bytes().decode("utf-8-sig", "replace") if file_version(path) else None
    except FileNotFoundError:
        return None


def open_shared(path: Path, buffering: int = -1) -> BinaryIO:
    """Opens a file to read, so that even on Windows its owner may still rename or delete it."""
    return open(path, "rb", buffering, opener=_open_shared)


def _open_shared(path: str, flags: int) -> int:
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        create = ctypes.WinDLL("kernel32", use_last_error=True).CreateFileW
        create.restype = ctypes.c_ssize_t
        read, share_all, existing = ctypes.c_uint(0x80000000), 7, 3
        if (handle := create(os.fspath(path), read, share_all, None, existing, 0, None)) == -1:
            raise OSError(None, ctypes.FormatError(code := ctypes.get_last_error()), path, code)
        return msvcrt.open_osfhandle(handle, os.O_RDONLY | os.O_NOINHERIT)
    return os.open(path, flags)


def split_lines(text: str) -> list[str]:
    """Splits at LF and CRLF only, since names and chat can hold Unicode's other line breaks."""
    return text.replace("\r\n", "\n").removesuffix("\n").split("\n")


def retry_file_access(action: Callable[[], T]) -> T:
    """Runs the action, and retries for 2 s if Windows denies it a file that another has open."""
    # The first try spares nearly every run the import of tenacity.
    with suppress(PermissionError):
        return action()
    import tenacity

    return tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(PermissionError),
        stop=tenacity.stop_after_delay(2),
        wait=tenacity.wait_fixed(_SLOW_INTERVAL),
        reraise=True,
    )(action)


@contextmanager
def denial_is_final() -> Iterator[None]:
    """Turns a PermissionError into a plain OSError, so that `poll` doesn't wait for it to pass."""
    try:
        yield
    except PermissionError as error:
        raise OSError(str(error)) from error


def poll(
    check: Callable[[], T | None],
    deadline: float,
    watch: Watch = lambda: None,
    *,
    eager: bool = True,
    sleep: Callable[[float], None] | None = None,
) -> T | None:
    """Calls `check` until it returns something, and returns that, or None at the deadline.

    An `eager` poll pauses for a sixteenth of the time so far, and at first for at most 2 ms.
    """

    def try_check() -> T | None:
        with suppress(PermissionError):
            return check()
        return None

    started = watched = time.monotonic()
    while (found := try_check()) is None:
        now = time.monotonic()
        if now >= deadline:
            break
        if now - watched >= _WATCH_INTERVAL:
            watched = now
            try:
                watch()
            except Exception:
                # A game that was told to quit answers and then ends.
                if (found := try_check()) is None:
                    raise
                break
        interval = _SLOW_INTERVAL
        # An eager poll's pauses grow, so that a long wait costs little.
        if eager and now - started < _FAST_POLLING_SECONDS:
            interval = min(_FAST_INTERVAL, (now - started) * _SHARE_OF_WAIT)
        elif eager and now - started >= 1:
            interval = _WATCH_INTERVAL
        (sleep or time.sleep)(min(interval, deadline - now))
    return found


def sleep_watching(seconds: float, deadline: float, watch: Watch) -> None:
    """Sleeps for that long or until the deadline, and calls `watch` meanwhile."""
    poll(lambda: None, min(deadline, time.monotonic() + seconds), watch, eager=False)
