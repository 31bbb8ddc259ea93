"""This module backs up, restores and replaces the game's save folder, always as a whole."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from tmlrun.games.bridges.client import is_listening
from tmlrun.problems import RecipeError, SetupError, TmlrunError, suggest
from tmlrun.quoting import command_line
from tmlrun.recipe.nodes import Invalid
from tmlrun.saves import journal
from tmlrun.saves.disk import is_link
from tmlrun.saves.snapshots import UNDO, Unit
from tmlrun.saves.store import RestoreResult, SnapshotStore

_SIMULATOR_SAVE = "simulated-run.json"
_MAX_FILES = 5000
_UNIT_NAME = "the save folder"


def is_game_running(port: int) -> bool:
    """Returns whether a game runs. One that is starting or lacks the bridge has no port open."""
    return is_listening(port) or game_start_time() is not None


def game_start_time() -> float | None:
    """Returns when the game's process started, or None if there is none to be seen."""
    import psutil

    if os.environ.get("TMLRUN_SEARCH") == "0":
        return None
    for process in psutil.process_iter():
        try:
            name = process.name().partition(".")[0]
        except (psutil.Error, OSError):
            continue
        if name.replace(" ", "").lower() == "slaythespire2":
            with suppress(psutil.NoSuchProcess):
                facts = process.as_dict(["status", "create_time"])
                if facts["status"] != psutil.STATUS_ZOMBIE:
                    return float(facts["create_time"] or 0)
    return None


class PreparedSave:
    """A `PreparedSave` is a folder beside a recipe that takes the save folder's place."""

    def __init__(self, recipe: Path, name: str, project: Path) -> None:
        """Finds the save, and raises `Invalid` unless it is plain files inside the project."""
        try:
            folder = (recipe.resolve().parent / name.replace("\\", "/")).resolve()
            is_folder = folder.is_dir()
        except (OSError, ValueError, RuntimeError):
            raise Invalid(f"{name[:80]!r} can't be the name of a folder") from None
        if not folder.is_relative_to(project) or folder == project:
            advice = "give the save a folder of its own beside the recipe"
            raise Invalid(f"{name} is not a folder inside the project, {project}", advice)
        if not is_folder:
            advice = "a path starts from the folder of the file that names it"
            raise Invalid(f"there is no folder {name}", advice)
        files = []
        for path in folder.rglob("*"):
            if is_link(path) or not (path.is_file() or path.is_dir()):
                message = f"{path.name} in the save {name} is not a plain file or folder"
                raise Invalid(message, "put a copy in its place")
            if path.is_file():
                files.append(path)
            if len(files) > _MAX_FILES:
                raise Invalid(f"the save {name} is over the limit of {_MAX_FILES:,} files")
        if not files:
            raise Invalid(f"the save {name} is empty", "copy the game's save folder into it")
        self.name, self.folder, self.files = name, folder, sorted(files)

    def require_readable(self, *, simulated: bool) -> None:
        """Raises `Invalid` if the save is not in the format of the game that will load it."""
        names = [file.relative_to(self.folder).as_posix() for file in self.files]
        if simulated and _SIMULATOR_SAVE not in names:
            advice = f"the simulator reads only a {_SIMULATOR_SAVE}"
            raise Invalid(f"the save {self.name} needs the real game", advice)
        if not simulated and names == [_SIMULATOR_SAVE]:
            advice = "add --sim, or copy a save of the game into that folder"
            raise Invalid(f"the save {self.name} is only for the simulator", advice)


class SaveBackups(SnapshotStore):
    """`SaveBackups` stores snapshots beside the save folder, and restores none under a game."""

    def __init__(self, folder: Path, game_may_run: Callable[[], bool]) -> None:
        home = folder.with_name(f".tmlrun-snapshots-{folder.name}")
        super().__init__(folder.parent, home, owns=lambda path: path == folder.name)
        self._folder = folder
        self._game_may_run = game_may_run

    def restore(self, label: str, only: Collection[Unit] | None = None) -> RestoreResult:
        self._require_no_game()
        return super().restore(label, only)

    def recover(self) -> RestoreResult | None:
        self._require_no_game()
        return super().recover()

    def format_command(self, *words: str) -> str:
        return command_line("tmlrun", "saves", *words, "--game", "sts2")

    @contextmanager
    def locked(self) -> Iterator[SnapshotStore]:
        """Keeps every other tmlrun out of the save folder for the length of the block."""
        with journal.lock_directory(self._folder, self.store_dir):
            yield self

    @contextmanager
    def backed_up(self) -> Iterator[None]:
        """Backs the save folder up under a journal, and puts it back when the block ends."""
        earlier = {each.label for each in self.list()}
        with journal.journalled_run(self, (), put_back=[Unit(_UNIT_NAME, (self._folder.name,))]):
            yield
        # What a test run left is of no use, and would pile up with every scenario.
        for label in {each.label for each in self.list()} - earlier:
            if UNDO.fullmatch(label):
                with suppress(TmlrunError):
                    self.delete(label)

    def _require_no_game(self) -> None:
        if self._game_may_run():
            raise SetupError("the game may still be running, and can save at any moment", "quit it")


class ScenarioSnapshots:
    """`ScenarioSnapshots` holds the snapshots that a scenario takes, until the scenario ends."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder = folder
        self._scratch = scratch
        self._store = SnapshotStore(folder.parent, scratch / "snapshots", durable=False)
        self._whole_folder = [Unit(_UNIT_NAME, (folder.name,))]
        self._labels: list[str] = []

    def take(self, label: str) -> None:
        self._store.take(label, self._whole_folder, replace=True)
        self._labels.append(label)

    def restore(self, label: str | None) -> None:
        """Restores the snapshot with this label, or else the latest one."""
        if label not in (None, *self._labels) or not self._labels:
            message = f'there is no snapshot "{label}"' if label else "no snapshot was taken"
            raise RecipeError(message, suggest(label or "", self._labels))
        self._store.restore(label or self._labels[-1])

    def install_prepared_save(self, save: PreparedSave) -> None:
        """Replaces the save folder with a prepared save, as carefully as a snapshot is restored."""
        copy = self._scratch / "copy" / self._folder.name
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(save.folder, copy, copy_function=shutil.copyfile)
        open_store = partial(SnapshotStore, store_dir=self._scratch / "prepared", durable=False)
        open_store(copy.parent).take("prepared", self._whole_folder, replace=True)
        open_store(self._folder.parent).restore("prepared")
