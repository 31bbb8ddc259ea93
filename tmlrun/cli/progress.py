"""Tells what a helper command is busy with, on standard error, so that its output stays clean."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable

_QUIET_SECONDS = 0.3
_SECONDS_BETWEEN_LINES = 2


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """Quick work shows nothing. A terminal gets one changing line, and a pipe a few plain ones."""
    due = time.monotonic() + _QUIET_SECONDS
    status = None

    def show(text: str) -> None:
        nonlocal due, status
        if time.monotonic() < due:
            return
        if not sys.stderr.isatty():
            due = time.monotonic() + _SECONDS_BETWEEN_LINES
            say(printable(text), err=True)
            return
        from rich.console import Console
        from rich.text import Text

        status = status or shown.enter_context(Console(stderr=True).status("", spinner="line"))
        status.update(Text(printable(text)))

    with ExitStack() as shown:
        yield show
