"""This module defines units, the files that are only restored together, and scans them."""

import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from tmlrun.problems import SetupError
from tmlrun.saves.disk import Checksum, checksum, is_link

WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Unit:
    """A `Unit` is a set of files that are only restored together, such as one world's."""

    name: str
    """The name that people read, such as `world Meadow`."""
    paths: tuple[str, ...]
    """Files and whole folders, from the save directory, with `/`. They need not exist."""


@dataclass(frozen=True, slots=True)
class Contents:
    """This is what a unit held at one moment. A link counts as what it leads to, and is noted."""

    files: dict[str, Checksum] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    links: dict[str, str] = field(default_factory=dict)


def within(path: str, root: str) -> bool:
    """Returns whether `path` is `root` or lies under it. Both are written with `/`."""
    return path == root or path.startswith(f"{root}/")


def stays_inside(path: str) -> bool:
    """Returns whether this system reads `path` as a plain relative path that can't lead outside."""
    parts = path.split("/")
    if sys.platform == "win32" and any(
        {"\\", ":"} & set(part) or part.endswith((".", " ")) or WINDOWS_DEVICE.fullmatch(part)
        for part in parts
    ):
        return False
    return "\0" not in path and not {"", ".", ".."} & set(parts)


def require_reachable(path: Path) -> None:
    """Raises a SetupError if the path is a link that leads nowhere."""
    # A save on a drive that isn't mounted must not pass for one that doesn't exist.
    if is_link(path) and not path.exists():
        raise SetupError(
            f"{path} is a link to {path.readlink()}, which can't be reached",
            "bring back what it leads to, or remove the link",
        )


def scan(save_dir: Path, unit: Unit, read: Callable[[str], Checksum] | None = None) -> Contents:
    """Returns what the unit holds now. `read`, if given, supplies the checksum for each path."""
    found = Contents()

    def visit(relative: str) -> None:
        """Adds a file, or a folder with all that it holds, to the contents found."""
        path = save_dir / relative
        if is_link(path):
            require_reachable(path)
            found.links[relative] = str(path.readlink())
        if path.is_file():
            found.files[relative] = read(relative) if read else checksum(path)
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
