"""The entry point: finds the command, and turns errors into messages and exit codes."""

import gc
import importlib
import io
import sys
from pathlib import Path
from typing import Any

import click

from tmlrun import __version__
from tmlrun.exit_codes import ExitCode, exit_code_of
from tmlrun.problems import Problem, TmlrunError, from_system, suggest
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import draw

# Each is `tmlrun.cli.<name>:<name>`. With these summaries, `--help` and completion import none.
_SUMMARIES = {
    "Getting started": {
        "init": "Set a mod's folder up: settings, a recipe and a CI workflow.",
        "new": "Start a recipe, blank or from the mods that you play with.",
        "install": "Fetch a release of tModLoader.",
        "doctor": "Check the set-up, and say how to put it right.",
    },
    "Running recipes": {
        "run": "Run recipes, folders of them or a bundle.",
        "check": "Find the mistakes in recipes, without a game.",
        "build": "Build the mod under test.",
    },
    "At a live game": {
        "shell": "Type steps at a live game, and save them as a recipe.",
        "do": "Run a few steps in a game that is already running.",
        "mcp": "Serve an agent over the Model Context Protocol.",
    },
    "Results": {
        "report": "Draw a run's reports again, or merge shards.",
        "approve": "Accept a run's pictures as baselines.",
        "bundle": "Pack a failure into a file for a bug report.",
    },
    "Looking things up": {
        "steps": "The steps and reads of the language.",
        "names": "Internal names, from what a player sees.",
        "api": "The game's types and members.",
        "inventory": "Your worlds, characters and mods.",
        "logs": "The game's logs.",
    },
    "More": {
        "saves": "Take and restore snapshots of your saves.",
        "schema": "Print a JSON Schema, for an editor.",
        "completion": "Print a shell's completion script.",
    },
}
_COMMANDS = {name: text for group in _SUMMARIES.values() for name, text in group.items()}
_PROBLEMS_SHOWN = 200


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(importlib.import_module(f"tmlrun.cli.{cmd_name}"), cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, _COMMANDS))
        for title, summaries in _SUMMARIES.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), text) for name, text in summaries.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        if incomplete.startswith("-"):
            return [*self.get_command(ctx, "run").shell_complete(ctx, incomplete)]
        commands = [
            CompletionItem(n, help=text)
            for n, text in _COMMANDS.items()
            if n.startswith(incomplete)
        ]
        # A shell takes words or files, not both, and `re` may be the start of `recipes/`.
        is_file = incomplete and any(path.name.startswith(incomplete) for path in Path().iterdir())
        return commands if commands and not is_file else [CompletionItem(incomplete, type="file")]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if args[:1] == ["help"] and not Path("help").exists():
            args = [*args[1:], "--help"]
        first = args[0] if args else "--help"
        if first not in (*_COMMANDS, "--help", "-h", "--version"):
            nearest = suggest(first, _COMMANDS, list_up_to=0)
            if nearest and first.isalpha() and not (Path(first).exists() or ctx.resilient_parsing):
                ctx.fail(f'there is no command or file "{first}"; {nearest}')
            args = ["run", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="tmlrun %(version)s")
def tmlrun() -> None:
    """Test a running game with YAML recipes.

    \b
      tmlrun init                  set up a mod's folder
      tmlrun recipes/smoke.yaml    run a recipe (short for `tmlrun run`)
      tmlrun --sim recipes/        run a folder of them on the simulator
      tmlrun check recipes/        find mistakes without starting a game
      tmlrun steps spawn           look a step up
      tmlrun COMMAND --help        a command's options, with examples
    """


def show_problems(problems: list[Problem]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        say(draw(problem) + "\n" * (len(problems) > 1), err=True)
    if len(problems) > 1:
        more = f"; the first {_PROBLEMS_SHOWN} are shown" * (len(problems) > _PROBLEMS_SHOWN)
        say(f"{len(problems)} problems{more}", err=True)


def main() -> None:
    # Most objects are the classes of what is imported, and scanning them costs a short run dearly.
    gc.set_threshold(50_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = tmlrun.main(prog_name="tmlrun", standalone_mode=False)
    except (TmlrunError, OSError) as caught:
        failure = from_system(caught) if isinstance(caught, OSError) else caught
        show_problems(failure.problems)
        code = exit_code_of(failure)
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except click.Abort:
        code = ExitCode.INTERRUPTED
    gc.freeze()
    sys.exit(int(code or 0))
