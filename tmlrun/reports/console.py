"""Where terminal text goes: plain lines when piped, and a live status line on a terminal."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rich.status import Status


def say(text: str = "", *, err: bool = False) -> None:
    # A reader that has gone away, as after `| head`, must not stop a run or its clean-up.
    with suppress(BrokenPipeError):
        click.echo(text, err=err, color=False if os.environ.get("NO_COLOR") else None)


class Console:
    def __init__(self) -> None:
        self.is_live = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
        self._status: Status | None = None

    def line(self, text: str = "") -> None:
        if self._status is None:
            say(text)
            return
        from rich.text import Text

        plain = os.environ.get("NO_COLOR")
        styled = Text(click.unstyle(text)) if plain else Text.from_ansi(text)
        self._status.console.print(styled, soft_wrap=True)

    def status(self, text: str) -> None:
        """Shows what is going on, below the lines, until `rest`."""
        from rich.status import Status
        from rich.text import Text

        shown = Text(text, no_wrap=True, overflow="ellipsis")
        if self._status is None:
            self._status = Status(shown, spinner="line", spinner_style="none")
            self._status.start()
        else:
            self._status.update(shown)

    def rest(self) -> None:
        if self._status:
            self._status.stop()
        self._status = None
