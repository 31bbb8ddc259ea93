"""The records of a store. They may be damaged or come from a stranger, so none is trusted."""

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from tmlrun.problems import SetupError
from tmlrun.saves.disk import Checksum, checksum
from tmlrun.saves.units import Contents, Unit, stays_inside, within

FORMAT = 1
MANIFEST = "manifest.json"
FILES_FOLDER = re.compile(r"files-[0-9a-f]{8}")


class Unusable(SetupError):
    """A snapshot or a record that is damaged, or too new to read."""


def encode(**fields: object) -> str:
    return json.dumps({"format": FORMAT, **fields}, indent=1) + "\n"


def decode(path: Path, what: str) -> dict[str, Any]:
    """The fields of a record. Raises `ValueError` if the file isn't one."""
    try:
        record: dict[str, Any] = json.loads(path.read_bytes()) if path.is_file() else {}
    except (ValueError, RecursionError):
        record = {}
    match record:
        case {"format": int(number)} if number > FORMAT:
            raise Unusable(
                f"{what} has format {number}, and this tmlrun reads up to {FORMAT}",
                "upgrade tmlrun",
            )
        case {"format": int(number)} if number == FORMAT:
            return record
    raise ValueError(f"{path.name} is missing or can't be read")


def check_units(units: Collection[Unit], owns: Callable[[str], bool]) -> None:
    """Raises `ValueError` for a path that is no save's, or is in two units."""
    paths = [path for unit in units for path in unit.paths]
    for path in paths:
        if not (isinstance(path, str) and stays_inside(path) and owns(path)):
            raise ValueError(f"{path!r} is not the path of a save")
    for outer, inner in pairwise(sorted(paths, key=lambda path: path.split("/"))):
        if within(inner, outer):
            raise ValueError(f"{inner!r} is named twice")


@dataclass(frozen=True, slots=True)
class Snapshot:
    label: str
    taken: datetime
    note: str
    """Why tmlrun took it, if nobody asked for it."""
    files_dir: Path
    units: dict[Unit, Contents]

    @property
    def files(self) -> dict[str, Checksum]:
        return {path: sums for held in self.units.values() for path, sums in held.files.items()}

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files.values())

    def manifest(self) -> str:
        units = [
            {
                "name": unit.name,
                "paths": unit.paths,
                "files": {path: file._asdict() for path, file in held.files.items()},
                "folders": sorted(held.folders),
                "links": held.links,
            }
            for unit, held in self.units.items()
        ]
        return encode(
            taken=self.taken.isoformat(), note=self.note, folder=self.files_dir.name, units=units
        )

    def verify(self) -> None:
        expected = self.files
        for path, file in expected.items():
            copy = self.files_dir / path
            if not copy.is_file():
                raise damaged(self.label, f"its copy of {path} is missing")
            if (found := checksum(copy)).size != file.size:
                raise damaged(
                    self.label, f"its copy of {path} has {found.size} bytes, not {file.size}"
                )
            if found != file:
                raise damaged(self.label, f"its copy of {path} has the wrong checksum")
        # A file that the manifest has lost would be removed from the saves, and split its pair.
        for unit in self.units:
            for path in unit.paths:
                if path not in expected and (self.files_dir / path).is_file():
                    raise damaged(self.label, f"its manifest leaves out {path}")


def damaged(label: str, fault: str) -> Unusable:
    return Unusable(
        f'the snapshot "{label}" is damaged: {fault}',
        "use another one; `tmlrun saves list` shows them",
    )


def load(folder: Path, owns: Callable[[str], bool]) -> Snapshot:
    try:
        match decode(folder / MANIFEST, f'the snapshot "{folder.name}"'):
            case {
                "taken": str(taken),
                "note": str(note),
                "folder": str(files),
                "units": list(entries),
            } if FILES_FOLDER.fullmatch(files):
                units = [_unit(entry) for entry in entries]
                check_units([unit for unit, _ in units], owns)
                when = datetime.fromisoformat(taken).astimezone()
                return Snapshot(folder.name, when, note, folder / files, dict(units))
        raise ValueError("its manifest is incomplete")
    except (ValueError, OverflowError) as error:
        raise damaged(folder.name, str(error)) from error


def _unit(entry: object) -> tuple[Unit, Contents]:
    match entry:
        case {
            "name": str(name),
            "paths": list(roots),
            "files": dict(files),
            "folders": list(folders),
            "links": dict(links),
        } if all(isinstance(path, str) for path in (*roots, *folders)):
            held = Contents({path: _checksum(files[path]) for path in files}, set(folders), links)
            for path in (*files, *folders):
                rooted = path in roots or path.rpartition("/")[0] in held.folders
                if not (stays_inside(path) and rooted):
                    raise ValueError(f"{path!r} is no part of {name}")
            if both := held.folders & held.files.keys():
                raise ValueError(f"{min(both)!r} is named twice")
            return Unit(name, tuple(roots)), held
    raise ValueError("its manifest is incomplete")


def _checksum(entry: object) -> Checksum:
    match entry:
        case {"size": int(size), "sha256": str(sha256)} if 0 <= size < 1 << 63:
            return Checksum(size, sha256)
    raise ValueError("its manifest lacks a checksum")
