"""This module reads the entries of a prompt, runs them, and prints what came of each.

An entry is one step, expression or `:` command, and may have several lines.
"""

import inspect
import io
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from tmlrun import events
from tmlrun.api.language_help import format_help, format_index
from tmlrun.cli.entries import split_entries
from tmlrun.cli.output import print_line, print_problems
from tmlrun.problems import ExitCode, TmlrunError, UsageError, suggest
from tmlrun.reports.console import say
from tmlrun.reports.formatting import printable
from tmlrun.reports.terminal import Terminal
from tmlrun.runner.driver import Driver, InputResult
from tmlrun.values import format_value

_WIDTH = 100
_WIDEST_VALUE = 2000
_LINES_SHOWN = 100
_USAGE = """\
Type a step (`wait: 1s`) or an expression. Tab completes, and Ctrl-C cancels a step.
To put an option below a step, end its line with \\; an empty line then ends the step.
"""
_ALIASES = {"?": ":help", "exit": ":quit"}

PromptCommand = Callable[[str], None]
"""A `:` command gets the rest of its line. Its docstring is its help."""


class PromptView(Terminal):
    """A `PromptView` is the terminal view of a run that can make way for a prompt."""

    def hide_status(self) -> None:
        """Removes the live status line from the terminal."""
        self._console.clear_status()

    def show_step_event(self, event: events.Event) -> None:
        """Shows an event, unless it is the start or the end of the run or the scenario."""
        of_run = events.RunStarted | events.RunFinished
        if not isinstance(event, of_run | events.ScenarioStarted | events.ScenarioFinished):
            self(event)


def has_terminal() -> bool:
    """Tells whether both stdin and stdout are a terminal."""
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


class Prompt:
    """A `Prompt` reads and runs entries for one scenario, whose results are in `folder`."""

    def __init__(
        self, driver: Driver, view: PromptView, folder: Path, commands: Mapping[str, PromptCommand]
    ) -> None:
        self._driver = driver
        self._view = view
        self._folder = folder
        self._commands = {**commands, ":vars": self._print_vars, ":help": self._print_help}
        self._summaries = {key: inspect.getdoc(each) or "" for key, each in self._commands.items()}
        self._read_values: dict[str, Any] = {}
        self._printed_caveats: set[str] = set()

    def read_typed(self, prompt: str) -> Iterator[str]:
        """Yields each entry that is typed, even an empty one, until Ctrl-D or a signal to end."""
        from tmlrun.cli.keyboard import LineEditor

        interrupts = self._driver.interrupts
        editor = LineEditor(self._driver, self._summaries, self._read_values)
        while not interrupts.must_end:
            self._view.hide_status()
            try:
                with interrupts.ignoring_earlier(), interrupts.interruptible():
                    entry = editor.read_entry(prompt)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            yield entry

    def read_piped(self) -> Iterator[str]:
        """Yields each entry of stdin, until its end or any interrupt."""
        interrupts = self._driver.interrupts
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
        entries = split_entries(sys.stdin or (), self._driver.scenario.language)
        while not interrupts.count:
            try:
                with interrupts.interruptible():
                    entry = next(entries)
            except (KeyboardInterrupt, StopIteration):
                return
            yield entry

    def run_entry(self, entry: str, run_in_game: Callable[[str], InputResult]) -> ExitCode:
        """Runs a `:` command, a step or an expression, prints the result, and returns its code."""
        if not entry.strip() or (entry.lstrip().startswith("#") and "\n" not in entry):
            return ExitCode.PASSED
        word, _, argument = entry.strip().partition(" ")
        if command := self._find_command(word):
            return self._run_command(command, argument.strip())
        outcome = run_in_game(entry)
        self._print_outcome(outcome)
        self._read_values[entry.strip()] = outcome.value
        for event in outcome.events:
            if isinstance(event, events.Observed) and event.what == "state":
                self._read_values["diag"] = event.value
        return ExitCode.FAILED if outcome.value is False else outcome.exit_code

    def _print_outcome(self, outcome: InputResult) -> None:
        """Prints an entry's value, pictures or result, its problems, and any new caveat."""
        self._view.hide_status()
        if not outcome.steps and outcome.ok:
            for line in _format_value(outcome.value):
                print_line(line)
            if outcome.value is False:
                for compared in outcome.compared:
                    print_line(f"  {compared}")
        details = [
            str(self._folder / event.path)
            for event in outcome.events
            if isinstance(event, events.FileKept) and event.role == "capture"
        ]
        if len(outcome.steps) == 1 and outcome.steps[0].result is not None and not details:
            details = _format_value(outcome.steps[0].result)
        for line in details:
            say(click.style(f"        {printable(line)}", dim=True))
        print_problems(outcome.problems)
        for caveat in outcome.caveats:
            if caveat not in self._printed_caveats:
                self._printed_caveats.add(caveat)
                say(click.style(printable(f"Caveat: {caveat}"), fg="yellow"), err=True)

    def _find_command(self, word: str) -> str | None:
        """Returns the name of the `:` command that an entry's first word stands for, if any."""
        if word.startswith(":"):
            return word
        # The colon may be left out, unless the word means something in the language.
        language = self._driver.scenario.language
        if word in language.steps or word in language.reads or word in self._driver.variables:
            return None
        name = _ALIASES.get(word.lower(), f":{word.lower()}")
        return name if name in self._commands else None

    def _run_command(self, name: str, argument: str) -> ExitCode:
        """Runs a `:` command, and prints its error if it fails or doesn't exist."""
        try:
            if name not in self._commands:
                raise UsageError(f'there is no command "{name}"', suggest(name, self._commands))
            self._commands[name](argument)
        except TmlrunError as error:
            print_problems(error.problems)
            return ExitCode.INVALID
        return ExitCode.PASSED

    def _print_vars(self, argument: str) -> None:
        """Show the vars."""
        lines = [
            f"{name} = {format_value(value)}" for name, value in self._driver.variables.items()
        ]
        say("\n".join(map(printable, lines)) or "There are no vars; `set: {name: 1}` makes one.")

    def _print_help(self, name: str) -> None:
        """Show this. `:help steps` lists the steps and reads, and `:help NAME` describes one."""
        language = self._driver.scenario.language
        if name:
            say(format_index(language) if name == "steps" else format_help(language, name))
            return
        say(_USAGE)
        for key, summary in self._summaries.items():
            say(f"  {key:<10} {summary}")


def _format_value(value: Any) -> list[str]:
    """Returns a value as one line if that fits, and else as a line for each field or item."""
    whole = format_value(value, _WIDEST_VALUE)
    if len(whole) <= _WIDTH or not isinstance(value, Mapping | list):
        return [whole]
    if isinstance(value, Mapping):
        lines = [f"{key}: {format_value(item, _WIDEST_VALUE)}" for key, item in value.items()]
    else:
        lines = [f"- {format_value(item, _WIDEST_VALUE)}" for item in value]
    if len(lines) > _LINES_SHOWN:
        lines[_LINES_SHOWN:] = [f"… and {len(lines) - _LINES_SHOWN:,} more"]
    return lines
