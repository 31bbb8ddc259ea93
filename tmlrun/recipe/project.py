"""Finds the project whose settings and mod a recipe is run with.

Games read their settings in many places, and so do games that others have written. They all ask
`project_folder`, which is the current folder unless `in_project_of` has named a recipe.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

SETTINGS_FILE = "tmlrun.toml"
MOD_FILE = "build.txt"
# Not `recipes`: to Windows and to buildIgnore that is a mod's `Recipes`, which holds code.
RECIPES_FOLDER = "playtests"

_chosen: ContextVar[Path | None] = ContextVar("project", default=None)


def project_folder() -> Path:
    """Returns the folder from which tmlrun.toml and the mod under test are looked for, upwards."""
    return _chosen.get() or Path.cwd()


@contextmanager
def in_project_of(recipe: Path) -> Iterator[None]:
    token = _chosen.set(project_folder_of(recipe))
    try:
        yield
    finally:
        _chosen.reset(token)


def project_folder_of(recipe: Path) -> Path:
    """Returns the nearest folder above the recipe with a tmlrun.toml or a build.txt.

    A recipe that is in no project, such as a download, belongs to the current folder's.
    """
    # A link may lead into a mod's folder, or out of it to recipes that several mods share.
    places = [Path(os.path.normpath(recipe.absolute())).parent, recipe.resolve().parent]
    for place in places:
        if mod := mod_folder_above(place):
            settings = settings_folder_above(place)
            return settings if settings and settings.is_relative_to(mod) else mod
    for place in places:
        settings = settings_folder_above(place)
        # A file in the home folder holds a user's defaults, and makes no project of all below it.
        if settings and not Path.home().resolve().is_relative_to(settings.resolve()):
            return settings
    return Path.cwd()


def settings_folder_above(start: Path) -> Path | None:
    return next((each for each in (start, *start.parents) if _holds(each, SETTINGS_FILE)), None)


def mod_folder_above(start: Path) -> Path | None:
    """Looks no further than the top of a git repository: what is around it is another project."""
    for folder in (start, *start.parents):
        if _holds(folder, MOD_FILE):
            return folder
        # A submodule, which may hold a mod's recipes, has a file of this name instead.
        if os.path.isdir(folder / ".git"):  # noqa: PTH112 (Path's raises for a closed folder)
            break
    return None


def _holds(folder: Path, name: str) -> bool:
    return os.path.isfile(folder / name)  # noqa: PTH113 (Path's raises for a closed folder)
