"""The snapshots that tmodloader-mcp took. They are only ever read, and have no checksums."""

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
    folder: Path
    taken: float
    files: list[str]
    size: int

    def restore_into(self, store: SnapshotStore) -> Restored:
        """By way of a copy in the store, which gives it an undo and lets it be cut anywhere."""
        label = f"imported-{hashlib.sha256(repr(self).encode()).hexdigest()[:12]}"
        # A restore that was cut short has left its copy, and is finished with that.
        if all(each.label != label for each in store.list()):
            with explained(f"read {self.folder}"):
                units = self._checked_units()
            SnapshotStore(self.folder, store.store_dir).take(label, units)
        try:
            return store.restore(label)
        finally:
            with suppress(TmlrunError):
                store.delete(label)

    def _checked_units(self) -> list[Unit]:
        """Only the pairs: it has no backups or maps, and those that exist must stay."""
        present = {
            path.relative_to(self.folder).as_posix(): path for path in self.folder.glob("*/*")
        }
        for name in self.files:
            path = present.get(name)
            if not (path and path.is_file()) or is_link(path) or is_link(path.parent):
                raise _damaged(self.folder, f"its copy of {name} is missing")
        for name in filter(_FILE.fullmatch, present.keys() - self.files):
            raise _damaged(self.folder, f"its list leaves out {name}")
        if (size := sum(present[name].stat().st_size for name in self.files)) != self.size:
            raise _damaged(self.folder, f"its files have {size} bytes, not {self.size}")
        units = []
        for stem, ending in dict.fromkeys((f.rpartition(".")[0], f[-3:]) for f in self.files):
            if f"{stem}.{ending}" not in self.files:
                raise _damaged(self.folder, f"it has no {stem}.{ending}")
            name = f"{'world' if ending == 'wld' else 'character'} {stem.partition('/')[2]}"
            units.append(Unit(name, (f"{stem}.{ending}", f"{stem}.t{ending}")))
        return units


def foreign_folders(save_dir: Path) -> dict[str, Path]:
    """By their labels."""
    folders = (save_dir.absolute().parent / ".tmodloader-mcp-snapshots").glob("*/")
    return {each.name: each for each in folders if _LABEL.fullmatch(each.name) and each.is_dir()}


def read_foreign(folder: Path) -> ForeignSnapshot:
    with suppress(OSError, ValueError, RecursionError):
        match json.loads((folder / "snapshot.json").read_bytes()):
            case {"taken": float(taken) | int(taken), "files": [_, *_] as files, "size": int(size)}:
                for name in files:
                    if not (isinstance(name, str) and _FILE.fullmatch(name) and stays_inside(name)):
                        raise _damaged(folder, f"{name!r} is not the path of a save")
                if 0 <= taken < 1e11:
                    return ForeignSnapshot(folder, float(taken), list(dict.fromkeys(files)), size)
    raise _damaged(folder, "its snapshot.json can't be read")


def _damaged(folder: Path, fault: str) -> Unusable:
    return Unusable(
        f'the snapshot "{folder.name}" is damaged: {fault}', "use another; no save was changed"
    )
