"""The changes that make a save directory match a snapshot: worked out, staged, then renamed."""

import os
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tmlrun.problems import SetupError
from tmlrun.saves.disk import Disk, checksum
from tmlrun.saves.manifest import Snapshot, damaged
from tmlrun.saves.units import Contents, Unit, scan, within

_STAGED = re.compile(r"\.tmlrun-[0-9a-f]{16}\.staged")


class Plan:
    def __init__(self, save_dir: Path, snapshot: Snapshot, units: Iterable[Unit]) -> None:
        self._save_dir = save_dir
        self._snapshot = snapshot
        self._folders_to_make: list[str] = []
        self._folders_to_remove: list[str] = []
        self.to_write: list[str] = []
        self.to_remove: list[str] = []
        self.overwritten: dict[Unit, Contents] = {}
        """The units that differ from the snapshot, as they are now."""
        for unit in units:
            self._add(unit, scan(save_dir, unit, lambda path: checksum(save_dir / path)))
        # A linked save is replaced where it really is, so that the link stays a link.
        self._targets = {path: (save_dir / path).resolve() for path in self.to_write}
        self.staged = {path: _place_beside(target) for path, target in self._targets.items()}

    def _add(self, unit: Unit, now: Contents) -> None:
        wanted = self._snapshot.units[unit]
        # A link that the snapshot lacks goes, and what it leads to stays.
        dropped = now.links.keys() - wanted.files.keys() - wanted.folders

        def surplus(paths: Iterable[str]) -> list[str]:
            return [path for path in paths if not any(within(path, link) for link in dropped)]

        write = [path for path, file in wanted.files.items() if now.files.get(path) != file]
        remove = [*dropped, *surplus(now.files.keys() - wanted.files.keys())]
        make_folders = wanted.folders - now.folders
        remove_folders = surplus(now.folders - wanted.folders)
        changes = [*write, *remove, *make_folders, *remove_folders]
        for link in now.links.keys() - dropped:
            same_kind = (link in now.files) == (link in wanted.files)
            known = same_kind and wanted.links.get(link) == now.links[link]
            if not known and any(within(path, link) for path in changes):
                raise SetupError(
                    f"{self._save_dir / link} has become a link to {now.links[link]} since the "
                    "snapshot was taken, and a restore would change what it leads to",
                    "remove the link, restore, and link it again",
                )
        if changes:
            self.overwritten[unit] = now
            self.to_write += write
            self.to_remove += sorted(remove)
            self._folders_to_make += sorted(make_folders)
            self._folders_to_remove += sorted(remove_folders, reverse=True)

    def stage(self, disk: Disk) -> None:
        """Do all that needs room on the disk, and change no save."""
        expected = self._snapshot.files
        for path, staged in self.staged.items():
            if disk.copy(self._snapshot.files_dir / path, staged) != expected[path]:
                raise damaged(self._snapshot.label, f"its copy of {path} changed while it was read")
            with suppress(OSError):  # there is no such file yet, or the drive has no modes
                if self._targets[path].is_file():
                    shutil.copymode(self._targets[path], staged)

    def commit(self, disk: Disk) -> None:
        # Removals come first: a name may differ from a wanted one only in case.
        for path in self.to_remove:
            (self._save_dir / path).unlink()
        for path in self._folders_to_remove:
            (self._save_dir / path).rmdir()
        for path in self._folders_to_make:
            (self._save_dir / path).mkdir(parents=True, exist_ok=True)
        for path, target in self._targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            self.staged[path].replace(target)
        changed = (*self.to_write, *self.to_remove, *self._folders_to_make)
        folders = {
            self._save_dir / parent
            for path in (*changed, *self._folders_to_remove)
            for parent in Path(path).parents
        }
        folders.update(target.parent for target in self._targets.values())
        disk.sync_folders(folder for folder in folders if folder.is_dir())


def unstage(paths: Iterable[Path]) -> None:
    for path in paths:
        if _STAGED.fullmatch(path.name) and path.is_file():
            path.unlink()


def _place_beside(target: Path) -> Path:
    """A name that the game doesn't list, on the target's own drive so that a rename is whole."""
    folder = next(parent for parent in target.parents if parent.is_dir())
    return folder / f".tmlrun-{os.urandom(8).hex()}.staged"
