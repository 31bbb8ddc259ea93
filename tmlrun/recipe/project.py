"""This module finds recipe files and their projects, and keeps what a recipe names inside its own.

Games read their settings in many places, and so do games that others have written. They all ask
`project_folder`, which is the current folder unless `in_project_of` has named a recipe.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from tmlrun.problems import Span, UsageError, suggest
from tmlrun.recipe.nodes import Invalid

SETTINGS_FILE = "tmlrun.toml"
MOD_FILE = "build.txt"
# Not `recipes`: to Windows and to buildIgnore that is a mod's `Recipes`, which holds code.
RECIPES_FOLDER = "playtests"
RECIPE_SUFFIXES = (".yaml", ".yml")

_current_project: ContextVar[Path | None] = ContextVar("project", default=None)


def project_folder() -> Path:
    """Returns the folder from which tmlrun.toml and the mod under test are looked for, upwards."""
    return _current_project.get() or Path.cwd()


@contextmanager
def in_project_of(recipe: Path) -> Iterator[None]:
    """Makes `project_folder` return the project of this recipe inside the block."""
    token = _current_project.set(project_folder_of(recipe))
    try:
        yield
    finally:
        _current_project.reset(token)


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
    return next((each for each in (start, *start.parents) if _has_file(each, SETTINGS_FILE)), None)


def mod_folder_above(start: Path) -> Path | None:
    """Returns the nearest folder at or above `start` with a build.txt, in its git repository."""
    for folder in (start, *start.parents):
        if _has_file(folder, MOD_FILE):
            return folder
        # A submodule, which may hold a mod's recipes, has a file of this name instead.
        if os.path.isdir(folder / ".git"):  # noqa: PTH112 (Path's raises for a closed folder)
            break
    return None


def _has_file(folder: Path, name: str) -> bool:
    return os.path.isfile(folder / name)  # noqa: PTH113 (Path's raises for a closed folder)


def find_recipes(paths: Iterable[Path]) -> list[Path]:
    """Returns the named files and the recipes in the named folders, each once for each project."""
    found: dict[tuple[Path, Path], Path] = {}
    for path in paths:
        if not path.exists():
            raise UsageError(f"there is no file or folder {path}", _suggest_similar_files(path))
        files = list(_walk_recipes(path)) if path.is_dir() else [path]
        if not files:
            advice = "recipes end in .yaml or .yml; files that start with _ are fragments"
            raise UsageError(f"there is no recipe in {path}", advice)
        for file in files:
            found.setdefault(_identify_recipe(file), file)
    return list(found.values())


def _walk_recipes(folder: Path) -> Iterator[Path]:
    """Yields the recipes in a folder and its subfolders, except hidden ones and fragments."""

    def raise_unreadable(error: OSError) -> None:
        raise UsageError(f"{error.filename} can't be read: {error.strerror}")

    # A link may lead back to a folder above it, or to one that has been read by another name.
    seen: set[tuple[Path, Path]] = set()
    for parent, folders, names in os.walk(folder, onerror=raise_unreadable, followlinks=True):
        identity = _identify_recipe(Path(parent, "recipe.yaml"))
        if identity in seen:
            folders.clear()
            continue
        seen.add(identity)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(("_", "."))):
            path, is_recipe = Path(parent, name), name.lower().endswith(RECIPE_SUFFIXES)
            # One with no suffix was most likely a link to a folder of recipes.
            if (is_recipe or not path.suffix) and not path.exists():
                raise UsageError(f"{path} is a link that leads nowhere", "mend it, or delete it")
            if is_recipe:
                yield path


def _identify_recipe(file: Path) -> tuple[Path, Path]:
    """Returns the real path of a recipe and of its project, as links can put it in several."""
    return file.resolve(), project_folder_of(file).resolve()


def _suggest_similar_files(missing: Path) -> str:
    siblings = [entry.name for entry in missing.parent.glob("*")] if missing.parent.is_dir() else []
    return suggest(missing.name, siblings, list_up_to=0)


def allowed_folder_of(recipe: Path) -> Path:
    """Returns the folder that the files which a recipe names must stay inside."""
    folder = recipe.resolve().parent
    home = Path.home().resolve()
    # A home folder holds much that a stranger's recipe has no business reading.
    candidates = [each for each in (folder, *folder.parents) if not home.is_relative_to(each)]
    for candidate in candidates:
        if any((candidate / mark).exists() for mark in (SETTINGS_FILE, MOD_FILE, ".git")):
            return candidate
    return Path.cwd() if Path.cwd() in candidates else folder


def is_in_own_project(file: Path) -> bool:
    """Tells whether a file is in the git repository or the project that the user works in.

    That is found from the current folder alone, so nothing beside a download can make it one.
    """
    here, home = Path.cwd().resolve(), Path.home().resolve()
    folders = [each for each in (here, *here.parents) if not home.is_relative_to(each)]
    for marks in ([".git"], [SETTINGS_FILE, MOD_FILE]):
        for folder in folders:
            if any((folder / mark).exists() for mark in marks):
                return file.resolve().is_relative_to(folder)
    return False


def resolve_named_file(recipe: Path, name: str, project: Path, span: Span) -> Path:
    """Returns the file that `recipe` calls `name`, which must exist and be inside `project`."""
    path = recipe.resolve().parent / name.replace("\\", "/")
    try:
        path = path.resolve()
        is_file = path.is_file()
    except (OSError, ValueError, RuntimeError):
        raise Invalid(f"{name[:80]!r} can't be the name of a file", span=span) from None
    if not path.is_relative_to(project):
        advice = "move it inside, or put a tmlrun.toml in a folder that holds both"
        raise Invalid(f"{name} is outside the project, {project}", advice, span)
    if not is_file:
        advice = "a path starts from the folder of the file that names it"
        raise Invalid(f"there is no file {name}", _suggest_similar_files(path) or advice, span)
    return path
