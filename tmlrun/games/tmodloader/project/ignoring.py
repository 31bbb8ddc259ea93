"""This module keeps the files that tmlrun writes out of the user's built mod and out of git."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from tmlrun.games.tmodloader.formats.tmod import build_properties, split_list
from tmlrun.games.tmodloader.host.mod_source import source_files
from tmlrun.games.tmodloader.project.changes import append_lines, edit_file, with_build_ignore
from tmlrun.recipe.project import MOD_FILE, mod_folder_above
from tmlrun.reports.results_folder import is_run
from tmlrun.saves.disk import explaining_os_errors
from tmlrun.user_files import display_path


def ignore_file(path: Path, *, with_folder: Path | None, in_git: bool) -> Iterator[str]:
    """Keeps a file out of the built mod, and with `in_git` out of git. Yields what it changed."""
    yield from _ignore_in_build(path, with_folder=with_folder)
    if in_git:
        yield from _ignore_in_git(path)


def _ignore_in_build(path: Path, *, with_folder: Path | None = None) -> Iterator[str]:
    """Adds a file to `buildIgnore` if a build would pack it, and yields a note that says so.

    With `with_folder`, the mask covers all files of that suffix under that folder.
    """
    path = path.parent.resolve() / path.name
    if (mod := mod_folder_above(path.parent)) is None:
        return
    mask = path.relative_to(mod).as_posix()
    with explaining_os_errors(f"read {mod}"):
        if mask not in source_files(mod):
            return
    if with_folder and mod in with_folder.resolve().parents:
        mask = f"{with_folder.resolve().relative_to(mod).as_posix()}/*{path.suffix}"
    yield from _add_mask(mod, mask)


def ignore_results(folder: Path) -> Iterator[str]:
    """Makes the build and git ignore a results folder inside a mod, and yields what it changed.

    The folder need not exist yet. Nothing is ignored that isn't a run's.
    """
    folder = folder.resolve()
    if (mod := mod_folder_above(folder.parent)) is None:
        return
    inside = folder.relative_to(mod).as_posix()
    with explaining_os_errors(f"read {mod}"):
        if any(folder.glob("[!.]*")) and not is_run(folder):
            return
        masks = split_list(build_properties(mod).get("buildIgnore", "").replace("\\", "/").lower())
        # A mask ignores case, so `results/*` would also drop the code in a folder `Results`.
        alike = [file for path, file in source_files(mod).items() if _is_under(path, inside)]
    if any(not (file.is_relative_to(folder) and is_run(folder)) for file in alike):
        return
    is_never_packed = inside.startswith(".") or _is_under(f"{inside}/", "bin", "obj")
    if not (is_never_packed or any(fnmatchcase(f"{inside.lower()}/", mask) for mask in masks)):
        yield from _add_mask(mod, f"{inside}/*")
    yield from _ignore_in_git(folder)


def _is_under(path: str, *folders: str) -> bool:
    """Tells whether a relative path is inside one of the folders, ignoring case."""
    return any(path.lower().startswith(f"{folder.lower()}/") for folder in folders)


def _add_mask(mod: Path, mask: str) -> Iterator[str]:
    """Adds a mask to the mod's `buildIgnore`, and yields a note unless it was there already."""
    # The game splits the list at commas, trims each mask, and has no way to escape a character.
    mask = re.sub(r"^\s|[,\\]|[^ -~]", "?", mask)
    if edit_file(mod / MOD_FILE, partial(with_build_ignore, [mask])) != "kept":
        yield f"added {mask} to buildIgnore in {display_path(mod / MOD_FILE)}, so that no .tmod holds it"


def _ignore_in_git(path: Path) -> Iterator[str]:
    """Makes git ignore a file or folder, and yields a note unless it did already."""
    path = path.parent.resolve() / path.name
    repository = next((each for each in path.parents if (each / ".git").exists()), None)
    # A mod's folder may become a repository later.
    top = repository or mod_folder_above(path.parent)
    if top is None:
        return
    # The first of these is private to this clone, so the user has nothing to commit.
    rules = top / ".git/info/exclude" if (top / ".git").is_dir() else top / ".gitignore"
    rule = "/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path.relative_to(top).as_posix())

    def append_rule_if_missing(text: str, line_end: str) -> str:
        return text if rule in text.splitlines() else append_lines(text, line_end, [rule])

    if edit_file(rules, append_rule_if_missing) != "kept":
        yield f"added {rule} to {display_path(rules)}, so that git ignores it"
