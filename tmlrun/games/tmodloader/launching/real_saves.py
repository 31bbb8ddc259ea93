"""This module opens the user's own save directory, for `tmlrun saves` and the MCP tools."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PureWindowsPath

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.save_layout import CHARACTER, WORLD
from tmlrun.games.tmodloader.host.settings import real_save_dir
from tmlrun.games.tmodloader.host.systems import local_path
from tmlrun.games.tmodloader.launching.save_dir import remove_protocol_files
from tmlrun.problems import UsageError
from tmlrun.saves import journal
from tmlrun.saves.disk import explaining_os_errors
from tmlrun.saves.real_saves import RealSaves
from tmlrun.saves.snapshots import Snapshot
from tmlrun.saves.store import RestoreResult, SnapshotStore


class TmlSaves(RealSaves):
    """A `TmlSaves` is the tModLoader save directory `folder`, or else the one that runs use."""

    def __init__(self, folder: Path | None = None) -> None:
        super().__init__(self._lock_store)
        self._store = save_layout.open_store(real_save_dir(folder))

    def open_store(self) -> SnapshotStore:
        return self._store

    def recover(self, store: SnapshotStore) -> Iterator[RestoreResult]:
        for restored in journal.recover(store):
            remove_protocol_files(store.save_dir, None)
            yield restored

    @contextmanager
    def _lock_store(self) -> Iterator[SnapshotStore]:
        """Yields the store under its lock, or raises if a game is running in the directory."""
        with journal.lock_directory(self._store.save_dir, self._store.store_dir):
            save_layout.require_no_live_game(self._store.save_dir)
            yield self._store


def take_snapshot(
    store: SnapshotStore, label: str, worlds: Sequence[Path], *, replace: bool
) -> Snapshot:
    """Takes a snapshot of every character and of `worlds`, or of every world if none is given."""
    units = [WORLD.unit(world) for world in worlds] or WORLD.units_in(store.save_dir)
    units += CHARACTER.units_in(store.save_dir)
    if not units:
        message = f"there are no worlds or characters in {store.save_dir}"
        raise UsageError(message, "the save directory is the folder that holds Worlds and Players")
    return store.take(label, units, replace=replace)


def resolve_world(save_dir: Path, name_or_path: str, advice: str) -> Path:
    """Returns the file of a saved world, given its name or its Windows or Linux path.

    A path to a world of the same name in another folder is refused with `advice`.
    """
    world = WORLD.find(save_dir, PureWindowsPath(name_or_path).name)
    path = Path(name_or_path)
    with suppress(ValueError):
        path = local_path(name_or_path, Path.cwd())
    with explaining_os_errors(f"read {name_or_path}"):
        if path.is_file() and not path.samefile(world):
            raise UsageError(f"{name_or_path} is not a world of {save_dir}", advice)
    return world
