"""What the shell, `do` and a paused recipe share: showing an outcome, and the `:` commands."""

import inspect
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from tmlrun import events
from tmlrun.cli.entries import entries_in
from tmlrun.cli.main import show_problems
from tmlrun.cli.steps import look_up
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import TmlrunError, UsageError, suggest
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.reports.terminal import Terminal
from tmlrun.runner.driver import Driver, Outcome
from tmlrun.values import show

_WIDTH = 100
_WIDEST_VALUE = 2000
_LINES_SHOWN = 100
_HOW = """\
Type a step (`wait: 1s`) or an expression. Tab completes, and Ctrl-C cancels a step.
To put an option below a step, end its line with \\; an empty line then ends the step.
"""
_OTHER_NAMES = {"?": ":help", "exit": ":quit"}

Command = Callable[[str], None]
"""Gets the rest of its line. Its docstring is its help."""


class PromptView(Terminal):
    """The terminal view of a run, which can make way for a prompt."""

    def rest(self) -> None:
        self._console.rest()

    def of_steps(self, event: events.Event) -> None:
        """Leaves out the title and the verdict: each problem is shown when it comes."""
        whole = events.RunStarted | events.RunFinished
        if not isinstance(event, whole | events.ScenarioStarted | events.ScenarioFinished):
            self(event)


def has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


class Prompt:
    def __init__(
        self, driver: Driver, view: PromptView, folder: Path, commands: Mapping[str, Command]
    ) -> None:
        """`folder` is the scenario's, where captures are."""
        self._driver = driver
        self._view = view
        self._folder = folder
        self._commands = {**commands, ":vars": self._vars, ":help": self._help}
        self._seen: dict[str, Any] = {}
        self._caveats_shown: set[str] = set()

    def typed(self, prompt: str) -> Iterator[str]:
        """The entries of a terminal, empty ones too, until Ctrl-D or a signal to end."""
        from tmlrun.cli.keyboard import Keyboard

        interrupts = self._driver.interrupts
        helps = {name: _help_of(command) for name, command in self._commands.items()}
        keyboard = Keyboard(self._driver, helps, self._seen)
        while not interrupts.must_end:
            self._view.rest()
            try:
                with interrupts.afresh(), interrupts.allowed():
                    entry = keyboard.read(prompt)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            yield entry

    def piped(self) -> Iterator[str]:
        """The entries of the standard input, until its end or any interrupt."""
        interrupts = self._driver.interrupts
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
        entries = entries_in(sys.stdin or (), self._driver.scenario.language)
        while not interrupts.count:
            try:
                with interrupts.allowed():
                    entry = next(entries)
            except (KeyboardInterrupt, StopIteration):
                return
            yield entry

    def take(self, entry: str, enter: Callable[[str], Outcome]) -> ExitCode:
        """Carries an entry out, and shows what came of it."""
        if not entry.strip() or (entry.lstrip().startswith("#") and "\n" not in entry):
            return ExitCode.PASSED
        word, _, rest = entry.strip().partition(" ")
        if command := self._command_named(word):
            return self._command(command, rest)
        outcome = enter(entry)
        self.show(outcome)
        self._seen[entry.strip()] = outcome.value
        for event in outcome.events:
            if isinstance(event, events.Observed) and event.what == "state":
                self._seen["diag"] = event.value
        return ExitCode.FAILED if outcome.value is False else outcome.exit_code

    def show(self, outcome: Outcome) -> None:
        self._view.rest()
        if not outcome.steps and outcome.ok:
            lines = _lines_of(outcome.value)
            for line in (
                *lines,
                *(f"  {each}" for each in outcome.compared if outcome.value is False),
            ):
                say(printable(line))
        details = [
            printable(str(self._folder / event.path))
            for event in outcome.events
            if isinstance(event, events.FileKept) and event.role == "capture"
        ]
        if len(outcome.steps) == 1 and outcome.steps[0].result is not None and not details:
            details = list(map(printable, _lines_of(outcome.steps[0].result)))
        for line in details:
            say(click.style(f"        {line}", dim=True))
        show_problems(outcome.problems)
        for caveat in outcome.caveats:
            if caveat not in self._caveats_shown:
                self._caveats_shown.add(caveat)
                say(click.style(printable(f"Caveat: {caveat}"), fg="yellow"), err=True)

    def _command_named(self, word: str) -> str | None:
        """A command's colon may be left out, unless the word means something in the language."""
        if word.startswith(":"):
            return word
        language = self._driver.scenario.language
        if word in (*language.steps, *language.reads, *self._driver.variables):
            return None
        name = _OTHER_NAMES.get(word.lower(), f":{word.lower()}")
        return name if name in self._commands else None

    def _command(self, name: str, rest: str) -> ExitCode:
        try:
            if name not in self._commands:
                raise UsageError(f'there is no command "{name}"', suggest(name, self._commands))
            self._commands[name](rest.strip())
        except TmlrunError as error:
            show_problems(error.problems)
            return ExitCode.INVALID
        return ExitCode.PASSED

    def _vars(self, rest: str) -> None:
        """Show the vars."""
        lines = [f"{name} = {show(value)}" for name, value in self._driver.variables.items()]
        say("\n".join(map(printable, lines)) or "There are no vars; `set: {name: 1}` makes one.")

    def _help(self, name: str) -> None:
        """Show this. `:help steps` lists the steps and reads, and `:help NAME` describes one."""
        if name:
            look_up(self._driver.scenario.language, None if name == "steps" else name)
            return
        say(_HOW)
        for key, command in self._commands.items():
            say(f"  {key:<10} {_help_of(command)}")


def _help_of(command: Command) -> str:
    return inspect.getdoc(command) or ""


def _lines_of(value: Any) -> list[str]:
    """On one line if it fits, and else a line for each field or item."""
    whole = show(value, _WIDEST_VALUE)
    if len(whole) <= _WIDTH or not isinstance(value, Mapping | list):
        return [whole]
    if isinstance(value, Mapping):
        lines = [f"{key}: {show(item, _WIDEST_VALUE)}" for key, item in value.items()]
    else:
        lines = [f"- {show(item, _WIDEST_VALUE)}" for item in value]
    more = [f"… and {len(lines) - _LINES_SHOWN:,} more"] * (len(lines) > _LINES_SHOWN)
    return lines[:_LINES_SHOWN] + more
