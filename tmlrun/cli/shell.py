"""This module has the prompts on a live game: `tmlrun shell`, `tmlrun do` and a paused run."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from tmlrun.api.ignoring import ignore_file
from tmlrun.api.live import LiveGame
from tmlrun.api.running import Request
from tmlrun.cli import options
from tmlrun.cli.output import print_line, print_note, print_problems
from tmlrun.cli.prompt import Prompt, PromptCommand, PromptView, has_terminal
from tmlrun.events import Listener
from tmlrun.problems import ExitCode, Problem, UsageError, worst_exit_code
from tmlrun.quoting import command_line
from tmlrun.recipe.loader import parse_overrides
from tmlrun.reports.console import say
from tmlrun.reports.formatting import escape_controls, printable
from tmlrun.runner.driver import InputResult, Pause, PauseOptions, PromptAnswer
from tmlrun.runner.game import GameOptions

_game_option = options.game_option(help="Which game.")
_var_option = options.var_option(help="Set a var.")
_out_option = options.out_option(help="Where results go. [default: .tmlrun/runs/<time>]")


@click.command()
@options.sim_flag
@options.sim_base_flag
@options.attach_flag
@options.in_place_flag
@click.option("--mod", "mods", metavar="NAME", multiple=True, help="Load this mod too.")
@_game_option
@_var_option
@_out_option
def shell(sim: bool, sim_base: bool, attach: bool, in_place: bool, **flags: Any) -> ExitCode:
    """Type steps and expressions at a live game, and save them as a recipe.

    The first one that needs a game launches it, unless you `launch` it yourself. They can also be
    piped in: then a mistake, a failed step or a false expression gives a failing exit code.
    """
    chosen = GameOptions(sim=sim or sim_base, sim_base=sim_base, attach=attach, in_place=in_place)
    session = _Shell(chosen, **flags)
    with session.closing_game():
        session.run_input()
    print_note(f"Report: {session.game.results / 'live' / 'report.html'}")
    return worst_exit_code(session.exit_codes)


@click.command()
@click.argument("entries", metavar="STEP...", nargs=-1, required=True)
@_game_option
@_var_option
@_out_option
def do(entries: tuple[str, ...], **flags: Any) -> ExitCode:
    """Run steps in a game that is already running, and print the values of expressions.

    \b
      tmlrun do time:noon "spawn: {npc: Bunny, count: 3}" "count(npc='Bunny')"

    All are checked first. The first that fails, or is false, ends it with exit code 1.
    """
    session = _Shell(GameOptions(attach=True), **flags)
    with session.closing_game():
        session.run_until_failure(entries)
    return worst_exit_code(session.exit_codes)


class _Shell:
    """A `_Shell` feeds entries to a live game, shows the steps, and collects their exit codes."""

    def __init__(
        self,
        game_options: GameOptions,
        game: str,
        assignments: tuple[str, ...],
        out: Path | None,
        mods: tuple[str, ...] = (),
    ) -> None:
        keys = {"vars": parse_overrides(assignments), "mods": mods}
        self._view = PromptView(Path(), verbose=False)
        self.game = LiveGame(
            game,
            game_options,
            out,
            keys={key: value for key, value in keys.items() if value},
            views=lambda results: {"the terminal view": self._view.show_step_event},
        )
        self.exit_codes: list[ExitCode] = []
        self._is_attached = game_options.attach
        self._has_quit = False

    @contextmanager
    def closing_game(self) -> Iterator[None]:
        """Closes the game after the block, prints its last problems, and adds its exit code."""
        with self.game.driver.interrupts.handling_signals():
            try:
                yield
            finally:
                printed = set(self.game.verdict.problems)
                result = self.game.close()
                self._view.hide_status()
        problems = (problem for scenario in result.scenarios for problem in scenario.problems)
        print_problems([*(each for each in problems if each not in printed), *result.problems])
        self.exit_codes.append(result.exit_code)

    def run_until_failure(self, entries: tuple[str, ...]) -> None:
        """Checks all the entries, then runs them until one fails or is interrupted."""
        self.game.check(entries)
        prompt = Prompt(self.game.driver, self._view, self.game.folder, {})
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
            ":quit": self._quit,
        }
        prompt = Prompt(self.game.driver, self._view, self.game.folder, commands)
        interrupts, is_piped = self.game.driver.interrupts, not has_terminal()
        if not is_piped:
            say("Type a step or an expression. :help lists the commands, and Ctrl-D leaves.")
        for entry in prompt.read_piped() if is_piped else prompt.read_typed("tmlrun> "):
            code = prompt.run_entry(entry, self._launch_if_needed_and_run)
            if is_piped:
                self.exit_codes.append(code)
            if self._has_quit:
                break
        if interrupts.must_end or (is_piped and interrupts.count):
            self.exit_codes.append(ExitCode.INTERRUPTED)
        elif is_piped and not self.exit_codes:
            advice = "pipe steps in, or start it in a terminal"
            print_problems([Problem("the input was empty, so nothing ran", advice)])
            self.exit_codes.append(ExitCode.INVALID)

    def _launch_if_needed_and_run(self, text: str) -> InputResult:
        if not self._is_attached and self.game.awaits_launch(text):
            launched = self.game.run("launch")
            if not launched.ok:
                return launched
        return self.game.enter(text)

    def _save_recording(self, name: str) -> None:
        """`:save FILE` writes what has succeeded so far as a new recipe."""
        if not name:
            advice = "write :save recipes/mine.yaml"
            raise UsageError("`:save` needs the name of a new file", advice)
        path = self.game.recording.save(Path(name.strip("\"'")).expanduser())
        print_line(f"Saved {path}; `{command_line('tmlrun', path)}` runs it in a new game.")
        for note in ignore_file(path):
            print_line(note)
        for warning in self.game.recording.warnings():
            say(click.style(printable(f"  {warning}"), fg="yellow"))

    def _print_recording(self, argument: str) -> None:
        """Show the recipe that `:save` would write."""
        say(escape_controls(self.game.recording.text().rstrip()))

    def _undo_last_step(self, argument: str) -> None:
        """Take the latest step out of the recording. The game stays as it is."""
        label = self.game.recording.undo()
        print_line(f"Took out `{label}`." if label else "Nothing has been recorded.")

    def _quit(self, argument: str) -> None:
        """Leave, as Ctrl-D does. A game that was launched here is stopped without saving."""
        self._has_quit = True


class PausePrompt:
    """A `PausePrompt` opens a prompt on the game, for `--pause-on-failure` and `--step`."""

    def __init__(self, request: Request, *, each_step: bool, verbose: bool) -> None:
        flag = "--step" if each_step else "--pause-on-failure"
        if request.retries.count:
            message = f"with {flag}, what you type could make a later attempt pass"
            raise UsageError(message, "drop --retries")
        if request.jobs > 1:
            raise UsageError(f"{flag} opens a prompt on one game, and -j runs several", "drop -j")
        if not has_terminal():
            raise UsageError(f"{flag} opens a prompt, which needs a terminal", "leave it out here")
        self.pausing = PauseOptions(self._prompt_until_resumed, each_step)
        self._verbose = verbose
        self._answer: PromptAnswer | None = None
        self._view: PromptView

    def make_views(self, results: Path) -> Mapping[str, Listener]:
        """Makes the terminal view of a run that is starting, which the prompt then shares."""
        self._view = PromptView(results, verbose=self._verbose)
        return {"the terminal view": self._view}

    def _prompt_until_resumed(self, pause: Pause) -> PromptAnswer:
        """Runs what the user types at a paused scenario, and returns how they want to go on."""
        self._view.hide_status()
        commands: dict[str, PromptCommand] = {":continue": self._continue, ":quit": self._quit}
        if step := pause.next_step:
            commands = {":next": self._next, **commands}
            print_line(f"  next  {step.label}  ({step.span.file}:{step.span.line})")
        else:
            say()
            print_problems(pause.problems)
            say("\nPaused, with the game as it stands. Ctrl-D goes on; :help lists the commands.")
        prompt = Prompt(pause.driver, self._view, pause.folder, commands)
        self._answer = None
        for entry in prompt.read_typed("step (Enter runs it)> " if step else "paused> "):
            prompt.run_entry(":next" if step and not entry else entry, pause.enter)
            if self._answer:
                return self._answer
        return "continue"

    def _next(self, argument: str) -> None:
        """Run the next step, as Enter does."""
        self._answer = "next"

    def _continue(self, argument: str) -> None:
        """Go on with the scenario, as Ctrl-D does."""
        self._answer = "continue"

    def _quit(self, argument: str) -> None:
        """End the whole run, after `finally` and the clean-up."""
        self._answer = "quit"
