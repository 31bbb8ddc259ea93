"""This module finds the machine's processes by their command lines."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple


class FoundProcess(NamedTuple):
    pid: int
    words: list[str]
    folder: Path | None
    """This is the working folder, unless the system doesn't tell it."""


def find_processes(is_wanted: Callable[[list[str]], bool]) -> Iterator[FoundProcess]:
    """Yields each process whose command line can be read and is wanted."""
    import psutil

    # Windows gives a plain OSError for some processes, such as one that is starting or ending.
    for process in psutil.process_iter():
        found = None
        with suppress(psutil.Error, OSError):
            if is_wanted(words := process.cmdline()):
                folder = None
                with suppress(psutil.AccessDenied, OSError):
                    folder = Path(process.cwd())
                found = FoundProcess(process.pid, words, folder)
        if found:
            yield found
