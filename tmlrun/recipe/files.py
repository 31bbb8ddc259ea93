"""Finds recipe files, and keeps the files that a recipe names inside its project."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tmlrun.problems import Span, UsageError, suggest
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.project import MOD_FILE, SETTINGS_FILE, project_folder_of

SUFFIXES = (".yaml", ".yml")
_PROJECT_MARKS = (SETTINGS_FILE, MOD_FILE, ".git")


def find_recipes(paths: Iterable[Path]) -> list[Path]:
    """The files named, and the recipes in the folders named, once for each project."""
    found: dict[tuple[Path, Path], Path] = {}
    for path in paths:
        if path.is_dir():
            files = list(_recipes_under(path))
            if not files:
                raise UsageError(
                    f"there is no recipe in {path}",
                    "recipes end in .yaml or .yml; files that start with _ are fragments",
                )
        elif path.exists():
            files = [path]
        else:
            raise UsageError(f"there is no file or folder {path}", _nearest_file(path))
        for file in files:
            found.setdefault(_in_its_project(file), file)
    return list(found.values())


def _recipes_under(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename} can't be read: {error.strerror}")

    # A link may lead back to a folder above it, or to one that has been read by another name.
    seen: set[tuple[Path, Path]] = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        place = _in_its_project(Path(parent, "recipe.yaml"))
        if place in seen:
            folders.clear()
            continue
        seen.add(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(name for name in names if not name.startswith(("_", "."))):
            path, is_recipe = Path(parent, name), name.lower().endswith(SUFFIXES)
            # One with no suffix was most likely a link to a folder of recipes.
            if (is_recipe or not path.suffix) and not path.exists():
                raise UsageError(f"{path} is a link that leads nowhere", "mend it, or delete it")
            if is_recipe:
                yield path


def _in_its_project(file: Path) -> tuple[Path, Path]:
    """Tells files apart. Through links, one file can be a recipe of several projects."""
    return file.resolve(), project_folder_of(file).resolve()


def _nearest_file(path: Path) -> str:
    siblings = [entry.name for entry in path.parent.glob("*")] if path.parent.is_dir() else []
    return suggest(path.name, siblings, list_up_to=0)


def project_of(recipe: Path) -> Path:
    """The nearest marked folder above it, else the current one if it is in there, else its own."""
    folder = recipe.resolve().parent
    home = Path.home().resolve()
    # A home folder holds much that a stranger's recipe has no business reading.
    candidates = [each for each in (folder, *folder.parents) if not home.is_relative_to(each)]
    for candidate in candidates:
        if any((candidate / mark).exists() for mark in _PROJECT_MARKS):
            return candidate
    return Path.cwd() if Path.cwd() in candidates else folder


def file_beside(recipe: Path, name: str, project: Path, span: Span) -> Path:
    """The existing file that `recipe` names. Either kind of slash separates folders."""
    path = recipe.resolve().parent / name.replace("\\", "/")
    try:
        path = path.resolve()
        is_file = path.is_file()
    except (OSError, ValueError, RuntimeError):
        raise Invalid(f"{name[:80]!r} can't be the name of a file", span=span) from None
    if not path.is_relative_to(project):
        raise Invalid(
            f"{name} is outside the project, {project}",
            "move it inside, or put a tmlrun.toml in a folder that holds both",
            span,
        )
    if not is_file:
        advice = _nearest_file(path) or "a path starts from the folder of the file that names it"
        raise Invalid(f"there is no file {name}", advice, span)
    return path


def shown(path: Path) -> str:
    """The path as messages spell it: from the current folder, if it is in there."""
    path = Path(os.path.normpath(path.absolute()))
    text = (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()
    return os.fsencode(text).decode(errors="replace")
