"""`tmlrun new`: starts a recipe."""

from pathlib import Path

import click

from tmlrun.cli.listing import remark
from tmlrun.cli.recipes import load_paths
from tmlrun.games.ignoring import keep_out_of_mod
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.games.tmodloader.project import new_recipe
from tmlrun.games.tmodloader.project.changes import NewFile
from tmlrun.problems import UsageError
from tmlrun.quoting import command_line
from tmlrun.recipe.files import shown
from tmlrun.reports.console import say
from tmlrun.reports.problem_text import printable
from tmlrun.reports.wording import counted


@click.command()
@click.argument("name", default="recipe")
@click.option("--from-game", is_flag=True, help="With the mods and configs that you play with.")
@click.option("--world", metavar="NAME", help="With --from-game: on a copy of this world of yours.")
@click.option("--player", metavar="NAME", help="With --from-game: as a copy of this character.")
def new(name: str, from_game: bool, world: str | None, player: str | None) -> None:
    """Start a recipe called NAME. A file that is there is never replaced.

    It goes into the project's playtests folder, or else here. A path is taken as it is.

    \b
      tmlrun new boss-drops
      tmlrun new bug --from-game
      tmlrun new bug --from-game --world "My World" --player Ann
    """
    if (world or player) and not from_game:
        raise UsageError("--world and --player name saves of your game", "add --from-game")
    path = new_recipe.recipe_path(name)
    if from_game:
        start = new_recipe.from_game(read_settings(), world, player)
    else:
        start = new_recipe.for_own_mod()
    if NewFile(path, new_recipe.recipe_text(path, start)).make() == "kept":
        raise UsageError(f"{shown(path)} is already there", "give the new recipe another name")
    for note in keep_out_of_mod(path):
        remark(note)
    for line in start.left_out:
        remark(f"left out: {line}")
    for line in start.scrubbed:
        remark(f"replaced, since it looks private: {line}")
    amounts = (
        f", with {counted(len(start.mods), 'mod')} and {counted(len(start.configs), 'config')}"
    )
    say(printable(f"Created {shown(path)}{amounts * from_game}."))
    if start.configs:
        say("A config can hold private things, so read it before you share it.")
    if problems := load_paths([path], ()).problems:
        raise UsageError.of(problems)
    say(printable(f"Run it with: {command_line('tmlrun', Path(shown(path)))}"))
