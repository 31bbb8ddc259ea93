"""The entry point: finds the command, and turns errors into messages and exit codes."""

import importlib
import io
import sys
from pathlib import Path
from typing import Any

import click

from tmlrun import __version__
from tmlrun.exit_codes import ExitCode, exit_code_of
from tmlrun.problems import Problem, TmlrunError, suggest
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import draw

# Each is `tmlrun.cli.<name>:<name>`, imported only when it is used.
_COMMANDS = ("run", "check", "steps", "schema", "build", "saves", "report", "approve", "bundle")
_PROBLEMS_SHOWN = 200


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> Any:
        if cmd_name not in _COMMANDS:
            return None
        return getattr(importlib.import_module(f"tmlrun.cli.{cmd_name}"), cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else "--help"
        if first not in (*_COMMANDS, "--help", "-h", "--version"):
            nearest = suggest(first, _COMMANDS, list_up_to=0)
            if nearest and first.isalpha() and not Path(first).exists():
                ctx.fail(f'there is no command or file "{first}"; {nearest}')
            args = ["run", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="tmlrun %(version)s")
def tmlrun() -> None:
    """Test a running game with YAML recipes.

    \b
      tmlrun recipes/smoke.yaml    run a recipe (short for `tmlrun run`)
      tmlrun --sim recipes/        run a folder of them on the simulator
      tmlrun check recipes/        find mistakes without starting a game
      tmlrun steps spawn           look a step up
    """


def show_problems(problems: list[Problem]) -> None:
    for problem in problems[:_PROBLEMS_SHOWN]:
        say(draw(problem) + "\n" * (len(problems) > 1), err=True)
    if len(problems) > 1:
        more = f"; the first {_PROBLEMS_SHOWN} are shown" * (len(problems) > _PROBLEMS_SHOWN)
        say(f"{len(problems)} problems{more}", err=True)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        code = tmlrun.main(prog_name="tmlrun", standalone_mode=False)
    except TmlrunError as error:
        show_problems(error.problems)
        code = exit_code_of(error)
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except click.Abort:
        code = ExitCode.INTERRUPTED
    sys.exit(int(code or 0))
