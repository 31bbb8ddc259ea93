"""The arguments and the loading that `run` and `check` share."""

from collections.abc import Sequence
from pathlib import Path

import click

from tmlrun.api.loading import load_recipes
from tmlrun.bundles.names import is_bundle
from tmlrun.recipe.files import find_recipes
from tmlrun.recipe.loader import Loaded, parse_overrides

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
    overrides = parse_overrides(assignments)
    recipes = find_recipes(path for path in paths if not is_bundle(path))
    loaded = load_recipes(recipes, overrides) if recipes else Loaded()
    for path in filter(is_bundle, paths):
        from tmlrun.bundles.opening import opened_bundle

        with opened_bundle(path, overrides) as bundle:
            loaded.scenarios += filter(bundle.is_about, bundle.cases)
    return loaded
