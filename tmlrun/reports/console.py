"""Where terminal text goes: plain lines when piped, and a live status line on a terminal."""

import os
import re
import sys
import time
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from rich.status import Status
    from rich.text import Text

# GitHub obeys `::` at the start of a line and `##[` anywhere; Azure and TeamCity have their own.
_CI_COMMAND = re.compile(r"^[^\S\n]*:(?=:)|##(?=\w*\[)", re.MULTILINE)


def _inert(text: str) -> str:
    """Spells one character of each such command as an escape, which JSON reads as the same."""
    return _CI_COMMAND.sub(lambda found: f"{found[0][:-1]}\\u{ord(found[0][-1]):04x}", text)


def say(text: str = "", *, err: bool = False) -> None:
    if os.environ.get("NO_COLOR") or not _is_terminal(sys.stderr if err else sys.stdout):
        text = click.unstyle(text)
    # A reader that has gone away, as after `| head`, must not stop a run or its clean-up.
    with suppress(BrokenPipeError):
        click.echo(_inert(text), err=err)


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


class _Doing:
    """Drawn anew many times a second, so that its clock runs while nothing is heard."""

    def __init__(self, text: str, since: float) -> None:
        self._text, self._since = text, since

    def __rich__(self) -> "Text":
        from rich.text import Text

        seconds = int(time.monotonic() - self._since)
        clock = f"{seconds} s" if seconds else ""
        return Text(f"{clock:<5} {self._text}", no_wrap=True, overflow="ellipsis")


class Console:
    def __init__(self) -> None:
        self.is_live = _is_terminal(sys.stdout)
        self._status: Status | None = None

    def line(self, text: str = "") -> None:
        if self._status is None:
            say(text)
            return
        from rich.text import Text

        plain = os.environ.get("NO_COLOR")
        styled = Text.from_ansi(_inert(click.unstyle(text) if plain else text))
        self._status.console.print(styled, soft_wrap=True)

    def status(self, text: str, since: float) -> None:
        """Shows what is going on, below the lines, until `rest`."""
        from rich.status import Status

        shown = _Doing(_inert(text), since)
        if self._status is None:
            self._status = Status(shown, spinner="line", spinner_style="none")
            self._status.start()
        else:
            self._status.update(shown)

    def rest(self) -> None:
        if self._status:
            self._status.stop()
        self._status = None
