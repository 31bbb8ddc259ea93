"""The game's save folder, which is saved and restored as one unit."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tmlrun.games.sts2.prepared import PreparedSave
from tmlrun.problems import RecipeError, SetupError, TmlrunError, suggest
from tmlrun.quoting import command_line
from tmlrun.saves import journal
from tmlrun.saves.labels import UNDO
from tmlrun.saves.store import Restored, SnapshotStore
from tmlrun.saves.units import Unit


def _unit(folder: Path) -> Unit:
    return Unit("the save folder", (folder.name,))


class Backups(SnapshotStore):
    """Kept beside the save folder. Nothing is restored under a game that could save over it."""

    def __init__(self, folder: Path, game_may_run: Callable[[], bool]) -> None:
        home = folder.with_name(f".tmlrun-snapshots-{folder.name}")
        super().__init__(folder.parent, home, owns=lambda path: path == folder.name)
        self._folder = folder
        self._game_may_run = game_may_run

    def restore(self, label: str, only: Collection[Unit] | None = None) -> Restored:
        self._require_no_game()
        return super().restore(label, only)

    def recover(self) -> Restored | None:
        self._require_no_game()
        return super().recover()

    def command(self, *words: str) -> str:
        return command_line("tmlrun", "saves", *words, "--game", "sts2")

    @contextmanager
    def held(self) -> Iterator[SnapshotStore]:
        with journal.held(self._folder, self.store_dir):
            yield self

    @contextmanager
    def journalled(self) -> Iterator[None]:
        earlier = {each.label for each in self.list()}
        with journal.journalled(self, (), put_back=[_unit(self._folder)]):
            yield
        # What a test run left is of no use, and would pile up with every scenario.
        for label in {each.label for each in self.list()} - earlier:
            if UNDO.fullmatch(label):
                with suppress(TmlrunError):
                    self.delete(label)

    def _require_no_game(self) -> None:
        if self._game_may_run():
            raise SetupError("the game may still be running, and can save at any moment", "quit it")


class ScenarioSaves:
    """A scenario's own snapshots, which end with it."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder = folder
        self._scratch = scratch
        self._labels: list[str] = []

    def snapshot(self, label: str) -> None:
        self._store("snapshots").take(label, [_unit(self._folder)], replace=True)
        self._labels.append(label)

    def restore(self, label: str | None) -> None:
        if label not in (None, *self._labels) or not self._labels:
            message = f'there is no snapshot "{label}"' if label else "no snapshot was taken"
            raise RecipeError(message, suggest(label or "", self._labels))
        self._store("snapshots").restore(label or self._labels[-1])

    def place(self, save: PreparedSave) -> None:
        """By way of a snapshot, so that it is put in place as carefully as one."""
        copy = self._scratch / "copy" / self._folder.name
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(save.folder, copy, copy_function=shutil.copyfile)
        self._store("prepared", copy.parent).take("prepared", [_unit(copy)], replace=True)
        self._store("prepared").restore("prepared")

    def _store(self, name: str, parent: Path | None = None) -> SnapshotStore:
        return SnapshotStore(parent or self._folder.parent, self._scratch / name, durable=False)
