"""This module finds the user's own saves, and opens their directory for snapshots."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.save_layout import CHARACTER, WORLD, SaveKind
from tmlrun.games.tmodloader.host.settings import Settings, real_save_dir
from tmlrun.games.tmodloader.host.systems import local_path
from tmlrun.games.tmodloader.launching.save_dir import remove_protocol_files
from tmlrun.games.tmodloader.values import launch_options
from tmlrun.games.tmodloader.values.launch_options import ExistingSave, NewCharacter, NewWorld
from tmlrun.problems import UsageError
from tmlrun.recipe.project import resolve_named_file
from tmlrun.saves import journal
from tmlrun.saves.disk import explaining_os_errors
from tmlrun.saves.journal import RealSaves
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


@dataclass(frozen=True)
class SaveFinder:
    """A `SaveFinder` turns a recipe's choice of a save into a file, or a save to generate."""

    settings: Settings
    project: Path
    simulated: bool
    world_seed: str | None = field(default=None, kw_only=True)
    """Under `--world-seeds`, every launch gets a new world from this seed."""

    def world(self, choice: ExistingSave | NewWorld | None, file: Path) -> Path | NewWorld:
        """Returns the world that the recipe in `file` names, or else the default one."""
        if self.world_seed is not None:
            return launch_options.world_with_seed(choice, self.world_seed)
        if choice is None and self.settings.world and not self.simulated:
            return self._find_configured(WORLD, "world", self.settings.world)
        if isinstance(choice, ExistingSave):
            return self._find(WORLD, choice, file)
        return choice or launch_options.DEFAULT_WORLD

    def character(
        self, choice: ExistingSave | NewCharacter | None, file: Path
    ) -> Path | NewCharacter:
        """Returns the character that the recipe in `file` names, or else the default one."""
        if choice is None and self.settings.player and not self.simulated:
            return self._find_configured(CHARACTER, "player", self.settings.player)
        if isinstance(choice, ExistingSave):
            return self._find(CHARACTER, choice, file)
        return choice or launch_options.DEFAULT_CHARACTER

    def guest(self, choice: ExistingSave | NewCharacter, file: Path) -> Path | NewCharacter:
        """Returns the character that a `join` step names."""
        # The simulator can't read real characters, so it makes one of that name.
        if self.simulated and isinstance(choice, ExistingSave) and not choice.is_file:
            return choice.as_new_character()
        return self.character(choice, file)

    def _find_configured(self, kind: SaveKind, key: str, written: str) -> Path:
        """Returns the file that the setting `world` or `player` names, or raises UsageError."""
        save_dir = self.settings.save_dir
        advice = f"give a saved one's name or a {kind.suffix} file, or unset it to have one made"
        if written.lower().endswith(kind.suffix):
            try:
                if (path := local_path(written, Path.cwd())).is_file():
                    return path
            except ValueError as error:
                advice = str(error)
        elif save_dir:
            with suppress(UsageError):
                return kind.find(save_dir, written)
        others = kind.saves_in(save_dir).values() if save_dir else ()
        raise UsageError(
            f"{self.settings.origins[key]} is {written}, and there is no such {key}",
            advice,
            details=[f"there is {path}" for path in others] or [f"{save_dir} has none"],
        )

    def _find(self, kind: SaveKind, choice: ExistingSave, file: Path) -> Path:
        """Returns the save that the recipe in `file` names by its path, or among the user's."""
        if choice.is_file:
            return resolve_named_file(file, choice.name, self.project, choice.span)
        if self.settings.save_dir is None:
            raise UsageError(
                f'there is no save directory to look for "{choice.name}" in',
                f"set TMODLOADER_SAVE_DIR, or write {{new: {choice.name}}} to have one made",
            )
        return kind.find(self.settings.save_dir, choice.name)
