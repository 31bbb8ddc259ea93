"""This module prints text: plain lines when piped, and a live status line on a terminal."""

import os
import re
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from rich.status import Status
    from rich.text import Text

# GitHub obeys `::` at the start of a line and `##[` anywhere; Azure and TeamCity have their own.
_CI_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\w*\[)", re.MULTILINE)


def _escape_ci_commands(text: str) -> str:
    """Escapes one character of anything that a CI server would obey, in a way that JSON undoes."""
    return _CI_COMMAND.sub(lambda found: f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}", text)


def say(text: str = "", *, err: bool = False) -> None:
    """Prints a line to stdout or stderr, with CI commands escaped and colour only if wanted."""
    if os.environ.get("NO_COLOR") or not _is_terminal(sys.stderr if err else sys.stdout):
        text = click.unstyle(text)
    # A reader that has gone away, as after `| head`, must not stop a run or its clean-up.
    with suppress(BrokenPipeError):
        click.echo(_escape_ci_commands(text), err=err)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


@dataclass
class _StatusLine:
    """A `_StatusLine` is a text behind a running count of seconds, which rich keeps redrawing."""

    text: str
    since: float

    def __rich__(self) -> "Text":
        from rich.text import Text

        seconds = int(time.monotonic() - self.since)
        clock = f"{seconds} s" if seconds else ""
        return Text(f"{clock:<5} {self.text}", no_wrap=True, overflow="ellipsis")


class Console:
    """A `Console` prints lines to stdout, and can keep a status line below them."""

    def __init__(self) -> None:
        self.is_live = _is_terminal(sys.stdout)
        self._status: Status | None = None

    def print_line(self, text: str = "") -> None:
        """Prints a line, above the status line if there is one."""
        if self._status is None:
            say(text)
            return
        from rich.text import Text

        if os.environ.get("NO_COLOR"):
            text = click.unstyle(text)
        self._status.console.print(Text.from_ansi(_escape_ci_commands(text)), soft_wrap=True)

    def show_status(self, text: str, since: float) -> None:
        """Shows a status line, with a spinner and the seconds since a monotonic time."""
        from rich.status import Status

        line = _StatusLine(_escape_ci_commands(text), since)
        if self._status is None:
            self._status = Status(line, spinner="line", spinner_style="none")
            self._status.start()
        else:
            self._status.update(line)

    def clear_status(self) -> None:
        if self._status:
            self._status.stop()
        self._status = None
