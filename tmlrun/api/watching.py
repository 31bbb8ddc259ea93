"""Tells when recipes, the files that they name, or the code under test have changed."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from tmlrun.api.out_folder import keep_out_of_builds
from tmlrun.problems import SetupError
from tmlrun.recipe.files import SUFFIXES, find_recipes, project_of
from tmlrun.recipe.project import SETTINGS_FILE, in_project_of, project_folder_of
from tmlrun.reports.results_folder import is_run
from tmlrun.runner.interrupts import Interrupts
from tmlrun.runner.registry import find_game, game_names

_NAMED_BY_RECIPES = (*SUFFIXES, ".png", SETTINGS_FILE)
_WRITTEN_BY_TOOLS = ("bin", "obj", "__pycache__")
_LEFT_BY_TOOLS = ("~", ".log", ".tmp", ".swp")
_POLL_MS = 100


def changes(paths: Sequence[Path], out: Path | None) -> Iterator[list[Path]]:
    """Gives an empty list at once, and then what changed, also while the caller was busy.

    It ends at Ctrl-C.
    """
    import watchfiles

    # Done before watching starts, since a change to build.txt would cause another run.
    keep_out_of_builds(out)
    watched, interrupts = _Watched(paths, out), Interrupts()

    def files_in(change: watchfiles.Change, name: str) -> Iterator[Path]:
        # A file that came with its new folder may have been there before the folder was watched.
        found = [Path(name)]
        with suppress(OSError):
            found += Path(name).rglob("*") if change == watchfiles.Change.added else ()
        return filter(watched.matters, found)

    batches = watchfiles.watch(
        *watched.roots,
        watch_filter=None,
        rust_timeout=_POLL_MS,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    # Caught throughout, or a SIGTERM just after a run would end the process by force.
    with closing(batches), interrupts.caught():
        try:
            # Only now is it listening.
            next(batches)
        except OSError as error:
            message = f"the files can't be watched: {error}"
            raise SetupError(message, "set WATCHFILES_FORCE_POLLING=1") from error
        changed: set[Path] = set()
        while not interrupts.count:
            with interrupts.allowed():
                yield sorted(changed)
            changed = set()
            while not changed and not interrupts.count:
                changed = {file for change in next(batches) for file in files_in(*change)}


class _Watched:
    def __init__(self, paths: Sequence[Path], out: Path | None) -> None:
        # A recipe can name no file outside its project, so this holds for an invalid one too.
        files = find_recipes(paths)
        projects = {project_of(file).resolve() for file in files}
        self._named = {path.resolve() for path in paths}
        self._recipes = projects | {path for path in self._named if path.is_dir()}
        one_of_each_project = {project_folder_of(file): file for file in files}.values()
        self._sources = {folder for file in one_of_each_project for folder in _sources_of(file)}
        self._out = out and out.resolve()
        self.roots = sorted(self._recipes | self._sources)

    def matters(self, path: Path) -> bool:
        if path in self._named and not path.is_dir():
            return True
        if (self._out and path.is_relative_to(self._out)) or path.is_dir() or _is_output(path):
            return False
        roots = set() if path.name.endswith(_LEFT_BY_TOOLS) else self._sources
        if path.name.lower().endswith(_NAMED_BY_RECIPES):
            roots = roots | self._recipes | {each.parent for each in self._named}
        return any(_is_written_by_hand(path, root) for root in roots if path.is_relative_to(root))


def _sources_of(recipe: Path) -> list[Path]:
    with in_project_of(recipe):
        folders = [folder for game in game_names() for folder in find_game(game).source_folders()]
    return [folder.resolve() for folder in folders if folder.is_dir()]


def _is_written_by_hand(path: Path, root: Path) -> bool:
    inside = path.relative_to(root)
    if any(part.startswith(".") or part in _WRITTEN_BY_TOOLS for part in inside.parts):
        return False
    with suppress(OSError):
        return not any(is_run(root / folder) for folder in inside.parents)
    return False


def _is_output(path: Path) -> bool:
    """As after `tmlrun --watch > notes.txt`."""
    with suppress(OSError):
        return any(os.path.samestat(path.stat(), os.fstat(stream)) for stream in (1, 2))
    return False
