"""What a mod's source says about it."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tmlrun.games.tmodloader.formats.text_files import read_text

_NAMESPACE = re.compile(r"^\W*namespace\s+@?(\w+)", re.MULTILINE)
_OF_A_RESPONDER = re.compile(r"Responder\b|\.trigger\b")
_MOD_CLASS = re.compile(r"\bclass\s+\w+\s*:\s*(?:Terraria\.ModLoader\.)?Mod\b")


def name_in_code(files: Mapping[str, Path], name: str) -> str | None:
    """`name` if the game would load the mod by it, else the namespace of its `Mod` class."""
    return _name_in(files.values(), name)


def name_in_folder(source: Path) -> str | None:
    """Like `name_in_code`, with the folder's own name. It mostly reads a single file."""
    try:
        return _name_in(_files_under(source), source.resolve().name)
    except OSError:
        # The build reports a file that can't be read.
        return None


def _files_under(source: Path) -> Iterator[Path]:
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(
            each for each in folders if each[0] != "." and each not in ("bin", "obj")
        )
        yield from (Path(folder, name) for name in sorted(names))


def _name_in(files: Iterable[Path], name: str) -> str | None:
    found: list[str] = []
    for code in _code(files):
        roots = _NAMESPACE.findall(code)
        if any(root.startswith(name) for root in roots):
            return name
        found = roots + found if _MOD_CLASS.search(code) else found + roots
    return next((root for root in found if root != "TmlRun"), None)


def carries_responder(files: Mapping[str, Path]) -> bool:
    """Whether tmlrun's own is among them."""
    cores = (file for file in files.values() if file.name == "Responder.cs")
    return any("TmlRun" in _NAMESPACE.findall(code) for code in _code(cores))


def may_carry_responder(source: Path) -> bool:
    """Tells whether any code there, or a library, could be a responder of whatever make."""
    if any(source.glob("lib/*.dll")):
        return True
    return any(_OF_A_RESPONDER.search(code) for code in _code(_files_under(source)))


def _code(files: Iterable[Path]) -> Iterator[str]:
    return (read_text(file) for file in files if file.suffix == ".cs")
