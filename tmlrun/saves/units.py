"""Units, the files that are only ever saved and restored together, and what they hold now."""

import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tmlrun.problems import SetupError
from tmlrun.saves.disk import Checksum, is_link
from tmlrun.saves.labels import WINDOWS_DEVICE


@dataclass(frozen=True, slots=True)
class Unit:
    name: str
    """For people to read: `world Meadow`."""
    paths: tuple[str, ...]
    """Files and whole folders, from the save directory, with `/`. They need not exist."""


@dataclass(frozen=True, slots=True)
class Contents:
    """What a unit held at one moment. A link counts as what it leads to, and is noted."""

    files: dict[str, Checksum] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    links: dict[str, str] = field(default_factory=dict)


def within(path: str, root: str) -> bool:
    return path == root or path.startswith(f"{root}/")


def stays_inside(path: str) -> bool:
    """Whether this system reads `path` as a plain path below the folder that it starts from."""
    parts = path.split("/")
    if sys.platform == "win32" and any(
        {"\\", ":"} & set(part) or part.endswith((".", " ")) or WINDOWS_DEVICE.fullmatch(part)
        for part in parts
    ):
        return False
    return "\0" not in path and not {"", ".", ".."} & set(parts)


def require_reachable(path: Path) -> None:
    """A save on a drive that isn't mounted must not pass for one that doesn't exist."""
    if is_link(path) and not path.exists():
        raise SetupError(
            f"{path} is a link to {path.readlink()}, which can't be reached",
            "bring back what it leads to, or remove the link",
        )


def scan(save_dir: Path, unit: Unit, read: Callable[[str], Checksum]) -> Contents:
    """Find the unit's files, and call `read` with the path of each."""
    found = Contents()

    def visit(relative: str) -> None:
        path = save_dir / relative
        if is_link(path):
            require_reachable(path)
            found.links[relative] = str(path.readlink())
        if path.is_file():
            found.files[relative] = read(relative)
        elif path.is_dir() and (relative in unit.paths or relative not in found.links):
            found.folders.add(relative)
            for child in sorted(path.iterdir()):
                visit(f"{relative}/{child.name}")
        elif path.exists():
            kind = "a link to another folder" if path.is_dir() else "neither a file nor a folder"
            raise SetupError(
                f"{path} is {kind}, so {unit.name} can't be copied whole", "move it elsewhere"
            )

    for folder in {parent for root in unit.paths for parent in Path(root).parents}:
        require_reachable(save_dir / folder)
    for root in unit.paths:
        visit(root)
    return found
