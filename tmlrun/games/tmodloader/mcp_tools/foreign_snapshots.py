"""This module reads and restores the snapshots that tmodloader-mcp took. It never changes one."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmlrun.problems import TmlrunError
from tmlrun.saves.disk import explained, is_link
from tmlrun.saves.manifest import Unusable
from tmlrun.saves.store import Restored, SnapshotStore
from tmlrun.saves.units import Unit, stays_inside

_LABEL = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_FILE = re.compile(r"Worlds/[^/\\]+\.t?wld|Players/[^/\\]+\.t?plr")


@dataclass(frozen=True)
class ForeignSnapshot:
    """A `ForeignSnapshot` is one of tmodloader-mcp's, with a list of files but no checksums."""

    folder: Path
    taken: float
    files: list[str]
    size: int

    def restore_into(self, store: SnapshotStore) -> Restored:
        """Restores the snapshot through a copy in the store, so that it is as safe as our own."""
        label = f"imported-{hashlib.sha256(repr(self).encode()).hexdigest()[:12]}"
        # A restore that was cut short has left its copy, and is finished with that.
        if all(each.label != label for each in store.list()):
            with explained(f"read {self.folder}"):
                units = self._verify_and_list_units()
            SnapshotStore(self.folder, store.store_dir).take(label, units)
        try:
            return store.restore(label)
        finally:
            with suppress(TmlrunError):
                store.delete(label)

    def _verify_and_list_units(self) -> list[Unit]:
        """Returns the snapshot's worlds and characters, or raises if its files are damaged."""
        present = {
            path.relative_to(self.folder).as_posix(): path for path in self.folder.glob("*/*")
        }
        for name in self.files:
            path = present.get(name)
            if not (path and path.is_file()) or is_link(path) or is_link(path.parent):
                raise _damage_error(self.folder, f"its copy of {name} is missing")
        for name in filter(_FILE.fullmatch, present.keys() - self.files):
            raise _damage_error(self.folder, f"its list leaves out {name}")
        if (size := sum(present[name].stat().st_size for name in self.files)) != self.size:
            raise _damage_error(self.folder, f"its files have {size} bytes, not {self.size}")
        # Only the pairs: the snapshot has no backups or maps, and those that exist must stay.
        units = []
        for stem, ending in dict.fromkeys((f.rpartition(".")[0], f[-3:]) for f in self.files):
            if f"{stem}.{ending}" not in self.files:
                raise _damage_error(self.folder, f"it has no {stem}.{ending}")
            name = f"{'world' if ending == 'wld' else 'character'} {stem.partition('/')[2]}"
            units.append(Unit(name, (f"{stem}.{ending}", f"{stem}.t{ending}")))
        return units


def find_foreign_snapshots(save_dir: Path) -> dict[str, Path]:
    """Returns the folder of each of tmodloader-mcp's snapshots of a save directory, by label."""
    folders = (save_dir.absolute().parent / ".tmodloader-mcp-snapshots").glob("*/")
    return {each.name: each for each in folders if _LABEL.fullmatch(each.name) and each.is_dir()}


def read_foreign_snapshot(folder: Path) -> ForeignSnapshot:
    """Reads a folder's snapshot.json, and raises `Unusable` if that is not valid."""
    with suppress(OSError, ValueError, RecursionError):
        match json.loads((folder / "snapshot.json").read_bytes()):
            case {"taken": float(taken) | int(taken), "files": [_, *_] as files, "size": int(size)}:
                for name in files:
                    if not (isinstance(name, str) and _FILE.fullmatch(name) and stays_inside(name)):
                        raise _damage_error(folder, f"{name!r} is not the path of a save")
                if 0 <= taken < 1e11:
                    return ForeignSnapshot(folder, float(taken), list(dict.fromkeys(files)), size)
    raise _damage_error(folder, "its snapshot.json can't be read")


def _damage_error(folder: Path, fault: str) -> Unusable:
    return Unusable(
        f'the snapshot "{folder.name}" is damaged: {fault}', "use another; no save was changed"
    )
