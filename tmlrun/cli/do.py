"""`tmlrun do`: a few steps in a game that is already running."""

from typing import Any

import click

from tmlrun.cli.prompt import Prompt
from tmlrun.cli.shell import TerminalGame, live_options
from tmlrun.exit_codes import ExitCode, worst
from tmlrun.runner.game import GameOptions


@click.command()
@click.argument("entries", metavar="STEP...", nargs=-1, required=True)
@live_options
def do(entries: tuple[str, ...], **flags: Any) -> ExitCode:
    """Run steps in a game that is already running, and print the values of expressions.

    \b
      tmlrun do time:noon "spawn: {npc: Bunny, count: 3}" "count(npc='Bunny')"

    All are checked first. The first that fails, or is false, ends it with exit code 1.
    """
    live = TerminalGame(GameOptions(attach=True), **flags)
    game = live.game
    with live.closing():
        game.check(entries)
        prompt = Prompt(game.driver, live.view, game.folder, {})
        for entry in entries:
            live.codes.append(prompt.take(entry, game.enter))
            if game.driver.interrupts.count:
                live.codes.append(ExitCode.INTERRUPTED)
            if live.codes[-1]:
                break
    return worst(live.codes)
