"""The arguments and the loading that `run` and `check` share."""

from collections.abc import Sequence
from pathlib import Path

import click

from tmlrun.games.registry import find_language
from tmlrun.recipe.files import find_recipes
from tmlrun.recipe.loader import Loaded, load, parse_overrides

paths_argument = click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
var_option = click.option(
    "--var",
    "assignments",
    metavar="NAME=VALUE",
    multiple=True,
    help="Override a var, or pin a list of the matrix to one value.",
)


def load_paths(paths: Sequence[Path], assignments: Sequence[str]) -> Loaded:
    return load(find_recipes(paths), find_language, parse_overrides(assignments))
