"""`tmlrun shell`: a prompt on a live game."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from tmlrun.api.live import LiveGame
from tmlrun.cli.main import show_problems
from tmlrun.cli.prompt import Command, Prompt, PromptView, has_terminal
from tmlrun.exit_codes import ExitCode, worst
from tmlrun.games.ignoring import keep_out_of_mod
from tmlrun.problems import UsageError
from tmlrun.quoting import command_line
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.loader import parse_overrides
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable, visible
from tmlrun.runner.driver import Outcome
from tmlrun.runner.game import GameOptions


def live_options(command: Callable[..., Any]) -> Callable[..., Any]:
    options = (
        click.option("--game", default=DEFAULT_GAME, show_default=True, help="Which game."),
        click.option(
            "--var", "assignments", metavar="NAME=VALUE", multiple=True, help="Set a var."
        ),
        click.option(
            "--out",
            metavar="DIR",
            type=click.Path(path_type=Path),
            help="Where results go. [default: .tmlrun/runs/<time>]",
        ),
    )
    for option in reversed(options):
        command = option(command)
    return command


class TerminalGame:
    """A live game whose steps are shown as they run."""

    def __init__(
        self,
        options: GameOptions,
        game: str,
        assignments: tuple[str, ...],
        out: Path | None,
        mods: tuple[str, ...] = (),
    ) -> None:
        keys = {"vars": parse_overrides(assignments), "mods": mods}
        self.view = PromptView(Path(), verbose=False)
        self.game = LiveGame(
            *(game, options, out),
            keys={key: value for key, value in keys.items() if value},
            views=lambda results: {"the terminal view": self.view.of_steps},
        )
        self.codes: list[ExitCode] = []

    @contextmanager
    def closing(self) -> Iterator[None]:
        """Afterwards, `codes` also has that of the whole."""
        game = self.game
        with game.driver.interrupts.caught():
            try:
                yield
            finally:
                shown = set(game.verdict.problems)
                result = game.close()
                self.view.rest()
        problems = (problem for scenario in result.scenarios for problem in scenario.problems)
        show_problems([*(each for each in problems if each not in shown), *result.problems])
        self.codes.append(result.exit_code)


@click.command()
@click.option("--sim", is_flag=True, help="Use the simulator in place of the game.")
@click.option("--sim-base", is_flag=True, help="Use the simulator, with a base responder.")
@click.option("--attach", is_flag=True, help="Drive a game that is already running.")
@click.option(
    "--in-place", is_flag=True, help="Run in the real save directory, not in a throw-away one."
)
@click.option("--mod", "mods", metavar="NAME", multiple=True, help="Load this mod too.")
@live_options
def shell(sim: bool, sim_base: bool, attach: bool, in_place: bool, **flags: Any) -> ExitCode:
    """Type steps and expressions at a live game, and save them as a recipe.

    The first one that needs a game launches it, unless you `launch` it yourself. They can also be
    piped in: then a mistake, a failed step or a false expression gives a failing exit code.
    """
    options = GameOptions(sim=sim or sim_base, sim_base=sim_base, attach=attach, in_place=in_place)
    live = TerminalGame(options, **flags)
    with live.closing():
        _Shell(live, attached=attach).serve()
    say(f"Report: {printable(str(live.game.results / 'live' / 'report.html'))}", err=True)
    return worst(live.codes)


class _Shell:
    def __init__(self, live: TerminalGame, *, attached: bool) -> None:
        self._game, self._codes = live.game, live.codes
        self._attached = attached
        self._has_quit = False
        commands: dict[str, Command] = {
            ":save": self._save,
            ":show": self._show,
            ":undo": self._undo,
            ":quit": self._quit,
        }
        self._prompt = Prompt(self._game.driver, live.view, self._game.folder, commands)

    def serve(self) -> None:
        prompt, interrupts, is_typed = self._prompt, self._game.driver.interrupts, has_terminal()
        if is_typed:
            say("Type a step or an expression. :help lists the commands, and Ctrl-D leaves.")
        for entry in prompt.typed("tmlrun> ") if is_typed else prompt.piped():
            code = prompt.take(entry, self._enter)
            self._codes += [] if is_typed else [code]
            if self._has_quit:
                break
        if interrupts.must_end or (interrupts.count and not is_typed):
            self._codes.append(ExitCode.INTERRUPTED)
        elif not is_typed and not self._codes:
            advice = "pipe steps in, or start it in a terminal"
            show_problems(UsageError("the input was empty, so nothing ran", advice).problems)
            self._codes.append(ExitCode.INVALID)

    def _enter(self, text: str) -> Outcome:
        if not self._attached and self._game.awaits_launch(text):
            launched = self._game.run("launch")
            if not launched.ok:
                return launched
        return self._game.enter(text)

    def _save(self, name: str) -> None:
        """`:save FILE` writes what has succeeded so far as a new recipe."""
        if not name:
            raise UsageError(
                "`:save` needs the name of a new file", "write :save recipes/mine.yaml"
            )
        path = self._game.recording.save(Path(name.strip("\"'")).expanduser())
        say(printable(f"Saved {path}; `{command_line('tmlrun', path)}` runs it from cold."))
        for note in keep_out_of_mod(path):
            say(printable(note))
        for warning in self._game.recording.warnings():
            say(click.style(printable(f"  {warning}"), fg="yellow"))

    def _show(self, rest: str) -> None:
        """Show the recipe that `:save` would write."""
        say(visible(self._game.recording.text().rstrip()))

    def _undo(self, rest: str) -> None:
        """Take the latest step out of that recipe. The game stays as it is."""
        label = self._game.recording.undo()
        say(printable(f"Took out `{label}`.") if label else "Nothing has been recorded.")

    def _quit(self, rest: str) -> None:
        """Leave, as Ctrl-D does. A game that was launched here is stopped without saving."""
        self._has_quit = True
