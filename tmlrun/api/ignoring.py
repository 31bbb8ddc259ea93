"""This module asks every game to keep the files that tmlrun writes out of the user's mod."""

from pathlib import Path

from tmlrun.recipe.project import mod_folder_above
from tmlrun.reports.console import say
from tmlrun.reports.formatting import printable
from tmlrun.runner.loading import working_games


def ignore_file(path: Path, *, with_folder: Path | None = None, in_git: bool = False) -> list[str]:
    """Keeps a new file out of the built mod, and returns a note on each file changed for that.

    `with_folder` extends it to that folder's files of the same type, and `in_git` to git.
    """
    notes: list[str] = []
    for game in working_games():
        notes += game.ignore_file(path, with_folder=with_folder, in_git=in_git)
    return notes


def ignore_results(out: Path | None) -> None:
    """Keeps the `--out` folder out of the built mod and of git, and notes changes on stderr."""
    # A run outside any mod shouldn't pay for loading every game.
    if out and mod_folder_above(out.resolve().parent):
        for game in working_games():
            for note in game.ignore_results(out):
                say(printable(f"note: {note}"), err=True)
