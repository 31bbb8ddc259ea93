"""The snapshots on disk. Each appears, changes and goes in one rename."""

import os
import unicodedata
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from tmlrun.problems import UsageError, suggest
from tmlrun.saves import manifest
from tmlrun.saves.disk import Checksum, Disk, remove
from tmlrun.saves.labels import UNDO, check_spelling
from tmlrun.saves.manifest import FILES_FOLDER, MANIFEST, Snapshot, Unusable
from tmlrun.saves.units import Contents, Unit, scan

# Repeated runs overwrite the same few states, and need no new copy of those.
_UNDOS_TO_COMPARE = 8


@dataclass(frozen=True, slots=True)
class Shelf:
    save_dir: Path
    folder: Path
    disk: Disk
    owns: Callable[[str], bool]

    @property
    def _scratch(self) -> Path:
        return self.folder / ".scratch"

    def labels(self) -> list[str]:
        entries = self.folder.iterdir() if self.folder.exists() else ()
        return sorted(entry.name for entry in entries if entry.name[0] != "." and entry.is_dir())

    def lookalike(self, label: str) -> str | None:
        """The existing label that Windows or macOS would take for `label`."""
        return next((other for other in self.labels() if _folded(other) == _folded(label)), None)

    def find(self, label: str) -> Path:
        check_spelling(label)
        if label not in (labels := self.labels()):
            raise UsageError(
                f'there is no snapshot "{label}" of {self.save_dir}',
                suggest(label, labels) or "`tmlrun saves list` shows what there is",
            )
        return self.folder / label

    def load(self, label: str) -> Snapshot:
        return manifest.load(self.find(label), self.owns)

    def intact(self, label: str) -> Snapshot | None:
        with suppress(Unusable, UsageError):
            snapshot = self.load(label)
            snapshot.verify()
            return snapshot
        return None

    def put(self, label: str, units: Collection[Unit], note: str = "") -> Snapshot:
        """Copy the units. A snapshot of that label stays whole until the new one is."""
        try:
            manifest.check_units(units, self.owns)
        except ValueError as error:
            raise UsageError(f"can't take a snapshot: {error}", "rename that save") from error
        self.sweep()
        home = self.folder / label
        try:
            built = self._build(label, units, note)
            snapshot = replace(built, files_dir=home / built.files_dir.name)
            if home.exists():
                built.files_dir.rename(snapshot.files_dir)
                self.disk.sync_folders([home])
                (self._scratch / MANIFEST).replace(home / MANIFEST)
            else:
                self._scratch.rename(home)
            self.disk.sync_folders([home, self.folder, self.folder.parent])
        finally:
            with suppress(OSError):
                self.sweep()
        with suppress(OSError):  # they only take up room, and go with the label
            for old in home.iterdir():
                if FILES_FOLDER.fullmatch(old.name) and old != snapshot.files_dir:
                    remove(old)
        return snapshot

    def keep(self, units: dict[Unit, Contents], note: str) -> str:
        """Make sure of an undo copy of units that hold this now. None is ever replaced."""
        undos = sorted((int(m[1]), m[0]) for m in map(UNDO.fullmatch, self.labels()) if m)
        for _, label in undos[-_UNDOS_TO_COMPARE:]:
            with suppress(Unusable):
                if (earlier := manifest.load(self.folder / label, self.owns)).units == units:
                    earlier.verify()
                    return label
        last = undos[-1][0] if undos else 0
        return self.put(f"undo-{last + 1}", units, note).label

    def rename(self, label: str, new_label: str) -> None:
        self.find(label).rename(self.folder / new_label)
        self.disk.sync_folders([self.folder])

    def rewrite(self, snapshot: Snapshot) -> None:
        """Replaces a snapshot's manifest, and removes the copies that it no longer lists."""
        try:
            manifest.check_units(snapshot.units, self.owns)
        except ValueError as error:
            raise UsageError(f"can't take a snapshot: {error}", "rename that save") from error
        dropped = self.load(snapshot.label).files.keys() - snapshot.files.keys()
        self.disk.write(self.folder / snapshot.label / MANIFEST, snapshot.manifest())
        for path in dropped:
            copy = snapshot.files_dir / path
            if copy.parent.resolve().is_relative_to(self.folder.resolve()):
                copy.unlink(missing_ok=True)

    def delete(self, label: str) -> None:
        home = self.find(label)
        self.sweep()
        home.rename(self._scratch)
        self.sweep()

    def sweep(self) -> None:
        """Remove what a snapshot or a deletion that was cut short left behind."""
        remove(self._scratch)

    def _build(self, label: str, units: Collection[Unit], note: str) -> Snapshot:
        files_dir = self._scratch / f"files-{os.urandom(4).hex()}"
        files_dir.mkdir(parents=True)
        folders = {files_dir}

        def copy(path: str) -> Checksum:
            if (parent := (files_dir / path).parent) not in folders:
                parent.mkdir(parents=True, exist_ok=True)
                folders.update(files_dir / above for above in Path(path).parents)
            return self.disk.copy(self.save_dir / path, files_dir / path)

        contents = {unit: scan(self.save_dir, unit, copy) for unit in units}
        snapshot = Snapshot(label, datetime.now(UTC), note, files_dir, contents)
        self.disk.sync_folders(folders)
        self.disk.write(self._scratch / MANIFEST, snapshot.manifest())
        return snapshot


def _folded(label: str) -> str:
    return unicodedata.normalize("NFC", label).casefold()
