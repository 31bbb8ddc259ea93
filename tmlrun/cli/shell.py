"""This module has the prompts on a live game: `tmlrun shell`, `tmlrun do` and a paused run.

An entry is one step, expression or `:` command, and may have several lines.
"""

import io
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, cast

import click

from tmlrun import events
from tmlrun.api.ignoring import ignore_file
from tmlrun.api.language_help import format_help, format_index
from tmlrun.api.live import LiveGame
from tmlrun.api.running import Request
from tmlrun.cli import options
from tmlrun.cli.entries import split_entries
from tmlrun.cli.output import print_line, print_lines, print_note, print_problems
from tmlrun.events import Listener
from tmlrun.problems import ExitCode, Problem, TmlrunError, UsageError, suggest, worst_exit_code
from tmlrun.quoting import command_line
from tmlrun.recipe.loader import parse_overrides
from tmlrun.reports.console import say
from tmlrun.reports.formatting import escape_controls, printable
from tmlrun.reports.terminal import Terminal
from tmlrun.runner.driver import Driver, InputResult, Pause, PauseOptions, PromptAnswer
from tmlrun.runner.game import GameOptions
from tmlrun.values import format_value

_WIDTH = 100
_WIDEST_VALUE = 2000
_LINES_SHOWN = 100
_USAGE = """\
Type a step (`wait: 1s`) or an expression. Tab completes, and Ctrl-C cancels a step.
To put an option below a step, end its line with \\; an empty line then ends the step.
"""
_SHELL_EXITS = {
    ":quit": "Leave, as Ctrl-D does. A game that was launched here is stopped without saving."
}
_PAUSE_EXITS = {
    ":continue": "Go on with the scenario, as Ctrl-D does.",
    ":quit": "End the whole run, after `finally` and the clean-up.",
}
_STEP_EXITS = {":next": "Run the next step, as Enter does.", **_PAUSE_EXITS}
_ALIASES = {"?": ":help", "exit": ":quit"}

PromptCommand = Callable[[str], None]
"""A `:` command gets the rest of its line. Its docstring is its help."""


class PromptView(Terminal):
    """A `PromptView` is the terminal view of a run that can make way for a prompt."""

    def hide_status(self) -> None:
        self._console.clear_status()

    def show_step_event(self, event: events.Event) -> None:
        """Shows an event, unless it is the start or the end of the run or the scenario."""
        of_run = events.RunStarted | events.RunFinished
        if not isinstance(event, of_run | events.ScenarioStarted | events.ScenarioFinished):
            self(event)


def _has_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()


@dataclass
class Prompt:
    """A `Prompt` reads and runs entries for one scenario, whose results are in `folder`."""

    driver: Driver
    view: PromptView
    folder: Path
    commands: Mapping[str, PromptCommand]
    exits: Mapping[str, str] = field(default_factory=dict)
    """The help of each command that ends the prompt. The one that is typed becomes `exit`."""

    def __post_init__(self) -> None:
        self.exit: str | None = None
        own = {":vars": self._print_vars, ":help": self._print_help}
        self._summaries = {**_docstrings(self.commands), **self.exits, **_docstrings(own)}
        self.commands = {**self.commands, **own}
        self._read_values: dict[str, Any] = {}
        self._printed_caveats: set[str] = set()

    def read_typed(self, prompt: str) -> Iterator[str]:
        """Yields each entry that is typed, even an empty one, until Ctrl-D or a signal to end."""
        from tmlrun.cli.keyboard import LineEditor

        interrupts = self.driver.interrupts
        editor = LineEditor(self.driver, self._summaries, self._read_values)
        while not (interrupts.must_end or self.exit):
            self.view.hide_status()
            try:
                with interrupts.ignoring_earlier(), interrupts.interruptible():
                    entry = editor.session.prompt(prompt, handle_sigint=False)
            except KeyboardInterrupt:
                continue
            except EOFError:
                return
            yield entry

    def read_piped(self) -> Iterator[str]:
        """Yields each entry of stdin, until its end or any interrupt."""
        interrupts = self.driver.interrupts
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
        entries = split_entries(sys.stdin or (), self.driver.scenario.language)
        while not (interrupts.count or self.exit):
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
            return self._run_colon_command(command, argument.strip())
        outcome = run_in_game(entry)
        self._print_entry_outcome(outcome)
        self._read_values[entry.strip()] = outcome.value
        for event in outcome.events:
            if isinstance(event, events.Observed) and event.what == "state":
                self._read_values["diag"] = event.value
        return ExitCode.FAILED if outcome.value is False else outcome.exit_code

    def _print_entry_outcome(self, outcome: InputResult) -> None:
        self.view.hide_status()
        if not outcome.steps and outcome.ok:
            print_lines(_format_value(outcome.value))
            if outcome.value is False:
                print_lines(outcome.compared, prefix="  ")
        details = [
            str(self.folder / event.path)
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
        language = self.driver.scenario.language
        if word in language.steps or word in language.reads or word in self.driver.variables:
            return None
        name = _ALIASES.get(word.lower(), f":{word.lower()}")
        return name if name in self._summaries else None

    def _run_colon_command(self, name: str, argument: str) -> ExitCode:
        try:
            if name in self.exits:
                self.exit = name
            elif name in self.commands:
                self.commands[name](argument)
            else:
                raise UsageError(f'there is no command "{name}"', suggest(name, self._summaries))
        except TmlrunError as error:
            print_problems(error.problems)
            return ExitCode.INVALID
        return ExitCode.PASSED

    def _print_vars(self, argument: str) -> None:
        """Show the vars."""
        variables = self.driver.variables
        lines = [f"{name} = {format_value(value)}" for name, value in variables.items()]
        say("\n".join(map(printable, lines)) or "There are no vars; `set: {name: 1}` makes one.")

    def _print_help(self, name: str) -> None:
        """Show this. `:help steps` lists the steps and reads, and `:help NAME` describes one."""
        language = self.driver.scenario.language
        if name:
            say(format_index(language) if name == "steps" else format_help(language, name))
            return
        say(_USAGE)
        for key, summary in self._summaries.items():
            say(f"  {key:<10} {summary}")


def _docstrings(commands: Mapping[str, PromptCommand]) -> dict[str, str]:
    return {name: command.__doc__ or "" for name, command in commands.items()}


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


_game_option = options.game_option(help="Which game.")
_var_option = options.var_option(help="Set a var.")
_out_option = options.out_option(help="Where results go. [default: .tmlrun/runs/<time>]")


@click.command()
@options.sim_flag
@options.sim_base_flag
@options.bot_flag
@options.attach_flag
@options.in_place_flag
@options.trust_flag
@options.seed_option
@click.option("--mod", "mods", metavar="NAME", multiple=True, help="Load this mod too.")
@_game_option
@_var_option
@_out_option
def shell(
    sim: bool,
    sim_base: bool,
    bot: bool,
    attach: bool,
    in_place: bool,
    trust: bool,
    seed: int | None,
    **flags: Any,
) -> ExitCode:
    """Type steps and expressions at a live game, and save them as a recipe.

    The first one that needs a game launches it, unless you `launch` it yourself. They can also be
    piped in: then a mistake, a failed step or a false expression gives a failing exit code.
    """
    chosen = GameOptions(
        sim=sim or sim_base,
        sim_base=sim_base,
        attach=attach,
        in_place=in_place,
        bot=bot,
        seed=seed,
        trust=trust,
        typed_by_user=_has_terminal(),
    )
    with _Shell(chosen, **flags).closing_game() as session:
        session.run_input()
    print_note(f"Report: {session.game.results / 'live' / 'report.html'}")
    return worst_exit_code(session.exit_codes)


@click.command()
@click.argument("entries", metavar="STEP...", nargs=-1, required=True)
@options.flag("--bot", help="Start a bot in a throw-away game for these steps, and stop it after.")
@options.trust_flag
@options.seed_option
@_game_option
@_var_option
@_out_option
def do(
    entries: tuple[str, ...], bot: bool, trust: bool, seed: int | None, **flags: Any
) -> ExitCode:
    """Run steps in a game that is already running, and print the values of expressions.

    \b
      tmlrun do time:noon "spawn: {npc: Bunny, count: 3}" "count(npc='Bunny')"

    All are checked first. The first that fails, or is false, ends it with exit code 1.
    """
    if seed is not None and not bot:
        message = "`tmlrun do` drives a game of your own, which tmlrun doesn't seed"
        raise UsageError(message, "leave out --seed, or add --bot")
    chosen = GameOptions(attach=not bot, bot=bot, seed=seed, trust=trust, typed_by_user=True)
    with _Shell(chosen, **flags).closing_game() as session:
        session.run_until_failure(entries)
    return worst_exit_code(session.exit_codes)


class _Shell:
    """A `_Shell` feeds entries to a live game, shows the steps, and collects their exit codes."""

    def __init__(
        self, game_options: GameOptions, game: str, out: Path | None, **flags: Any
    ) -> None:
        keys = {"vars": parse_overrides(flags["assignments"]), "mods": flags.get("mods")}
        self.view = PromptView(Path(), verbose=False)
        given = {key: value for key, value in keys.items() if value}
        views = {"the terminal view": self.view.show_step_event}
        self.game = LiveGame(game, game_options, out, keys=given, views=lambda results: views)
        self.exit_codes: list[ExitCode] = []
        self._is_attached = game_options.attach
        self._launch_step = "launch: bot" if game_options.bot else "launch"

    @contextmanager
    def closing_game(self) -> Iterator[Self]:
        """Closes the game after the block, prints its last problems, and adds its exit code."""
        with self.game.driver.interrupts.handling_signals():
            try:
                yield self
            finally:
                printed = set(self.game.verdict.problems)
                result = self.game.close()
                self.view.hide_status()
        problems = (problem for scenario in result.scenarios for problem in scenario.problems)
        print_problems([*(each for each in problems if each not in printed), *result.problems])
        self.exit_codes.append(result.exit_code)

    def run_until_failure(self, entries: tuple[str, ...]) -> None:
        """Checks all the entries, then runs them until one fails or is interrupted."""
        if not self._is_attached:
            uses = self.game.driver.preview(entries)
            if not any(use.kind.key == "launch" for use in uses):
                entries = (self._launch_step, *entries)
        self.game.check(entries)
        prompt = Prompt(self.game.driver, self.view, self.game.folder, {})
        for entry in entries:
            self.exit_codes.append(prompt.run_entry(entry, self.game.enter))
            if self.game.driver.interrupts.count:
                self.exit_codes.append(ExitCode.INTERRUPTED)
            if self.exit_codes[-1]:
                break

    def run_input(self) -> None:
        """Runs each entry that is typed or piped in, until the input ends or the user quits."""
        commands: dict[str, PromptCommand] = {
            ":save": self._save_recording,
            ":show": self._print_recording,
            ":undo": self._undo_last_step,
        }
        prompt = Prompt(self.game.driver, self.view, self.game.folder, commands, _SHELL_EXITS)
        interrupts, is_piped = self.game.driver.interrupts, not _has_terminal()
        if not is_piped:
            say("Type a step or an expression. :help lists the commands, and Ctrl-D leaves.")
        for entry in prompt.read_piped() if is_piped else prompt.read_typed("tmlrun> "):
            code = prompt.run_entry(entry, self._launch_if_needed_and_run)
            if is_piped:
                self.exit_codes.append(code)
        if interrupts.must_end or (is_piped and interrupts.count):
            self.exit_codes.append(ExitCode.INTERRUPTED)
        elif is_piped and not self.exit_codes:
            advice = "pipe steps in, or start it in a terminal"
            print_problems([Problem("the input was empty, so nothing ran", advice)])
            self.exit_codes.append(ExitCode.INVALID)

    def _launch_if_needed_and_run(self, text: str) -> InputResult:
        if not self._is_attached and self.game.awaits_launch(text):
            launched = self.game.run(self._launch_step)
            if not launched.ok:
                return launched
        return self.game.enter(text)

    def _save_recording(self, name: str) -> None:
        """`:save FILE` writes what has succeeded so far as a new recipe."""
        if not name:
            raise UsageError(
                "`:save` needs the name of a new file", "write :save recipes/mine.yaml"
            )
        path = self.game.recording.save(Path(name.strip("\"'")).expanduser())
        print_line(f"Saved {path}; `{command_line('tmlrun', path)}` runs it in a new game.")
        print_lines(ignore_file(path))
        for warning in self.game.recording.warnings():
            say(click.style(printable(f"  {warning}"), fg="yellow"))

    def _print_recording(self, argument: str) -> None:
        """Show the recipe that `:save` would write."""
        say(escape_controls(self.game.recording.text().rstrip()))

    def _undo_last_step(self, argument: str) -> None:
        """Take the latest step out of the recording. The game stays as it is."""
        label = self.game.recording.undo()
        print_line(f"Took out `{label}`." if label else "Nothing has been recorded.")


class PausePrompt:
    """A `PausePrompt` opens a prompt on the game, for `--pause-on-failure` and `--step`."""

    def __init__(self, request: Request, *, each_step: bool, verbose: bool) -> None:
        flag = "--step" if each_step else "--pause-on-failure"
        if request.retries.count:
            message = f"with {flag}, what you type could make a later attempt pass"
            raise UsageError(message, "drop --retries")
        if request.jobs > 1:
            raise UsageError(f"{flag} opens a prompt on one game, and -j runs several", "drop -j")
        if not _has_terminal():
            raise UsageError(f"{flag} opens a prompt, which needs a terminal", "leave it out here")
        self.pausing = PauseOptions(self._prompt_until_resumed, each_step)
        self._verbose = verbose

    def make_views(self, results: Path) -> Mapping[str, Listener]:
        """Makes the terminal view of a run that is starting, which the prompt then shares."""
        self.view = PromptView(results, verbose=self._verbose)
        return {"the terminal view": self.view}

    def _prompt_until_resumed(self, pause: Pause) -> PromptAnswer:
        """Runs what the user types at a paused scenario, and returns how they want to go on."""
        self.view.hide_status()
        if step := pause.next_step:
            print_line(f"  next  {step.label}  ({step.span.file}:{step.span.line})")
        else:
            say()
            print_problems(pause.problems)
            say("\nPaused, with the game as it stands. Ctrl-D goes on; :help lists the commands.")
        exits = _STEP_EXITS if step else _PAUSE_EXITS
        prompt = Prompt(pause.driver, self.view, pause.folder, {}, exits)
        for entry in prompt.read_typed("step (Enter runs it)> " if step else "paused> "):
            prompt.run_entry(":next" if step and not entry else entry, pause.enter)
        return cast(PromptAnswer, (prompt.exit or ":continue").removeprefix(":"))
