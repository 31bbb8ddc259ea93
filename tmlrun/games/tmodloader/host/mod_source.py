"""This module reads a mod's source folder: its files, its name, and whether it has a responder."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tmlrun.games.tmodloader.formats.files import read_text
from tmlrun.games.tmodloader.formats.tmod import build_properties, split_list

_READ_EVEN_IF_IGNORED = re.compile(r"build\.txt|description\.txt|lib/.*|[^/]+\.(dll|pdb)")
_NAMESPACE = re.compile(r"^\W*namespace\s+@?(\w+)", re.MULTILINE)
_SIGN_OF_A_RESPONDER = re.compile(r"Responder\b|\.trigger\b")
_MOD_CLASS = re.compile(r"\bclass\s+\w+\s*:\s*(?:Terraria\.ModLoader\.)?Mod\b")


def source_files(source: Path, results: Path | None = None) -> dict[str, Path]:
    """Returns the files that a build would compile or pack, by their paths inside the mod."""
    masks = split_list(build_properties(source).get("buildIgnore", "").replace("\\", "/"))
    patterns = (re.escape(mask).replace(r"\*", ".*").replace(r"\?", ".") for mask in masks)
    ignored = re.compile("|".join(patterns), re.IGNORECASE)
    files = {}
    for folder, folders, names in os.walk(source, followlinks=True):
        if Path(folder) == source:
            folders[:] = [name for name in folders if name[0] != "." and name not in ("bin", "obj")]
        folders[:] = [name for name in folders if Path(folder, name) != results]
        for file in (Path(folder, name) for name in names):
            path = file.relative_to(source).as_posix()
            wanted = _READ_EVEN_IF_IGNORED.fullmatch(path) or not ignored.fullmatch(path)
            if wanted and path[0] != "." and file.is_file():
                files[path] = file
    return dict(sorted(files.items()))


def mod_name_in_code(files: Mapping[str, Path], name: str) -> str | None:
    """Returns `name` if the game would load the mod by it, or else its `Mod` class's namespace."""
    return _mod_name_in(files.values(), name)


def mod_name_in_folder(source: Path) -> str | None:
    """Returns the folder's name if the mod would load by it, or else its code's namespace."""
    try:
        return _mod_name_in(_files_under(source), source.resolve().name)
    except OSError:
        # The build reports a file that can't be read.
        return None


def _files_under(source: Path) -> Iterator[Path]:
    """Yields the files of a source folder in order, without hidden folders, bin and obj."""
    for folder, folders, names in os.walk(source):
        folders[:] = sorted(
            each for each in folders if each[0] != "." and each not in ("bin", "obj")
        )
        yield from (Path(folder, name) for name in sorted(names))


def _mod_name_in(files: Iterable[Path], name: str) -> str | None:
    """Returns `name` if a namespace in the files begins with it, or else the likeliest one."""
    found: list[str] = []
    for code in _csharp_texts(files):
        roots = _NAMESPACE.findall(code)
        if any(root.startswith(name) for root in roots):
            return name
        found = roots + found if _MOD_CLASS.search(code) else found + roots
    return next((root for root in found if root != "TmlRun"), None)


def carries_responder(files: Mapping[str, Path]) -> bool:
    """Tells whether tmlrun's responder is among a mod's files."""
    cores = (file for file in files.values() if file.name == "Responder.cs")
    return any("TmlRun" in _NAMESPACE.findall(code) for code in _csharp_texts(cores))


def may_carry_responder(source: Path) -> bool:
    """Tells whether any code there, or a library, could be a responder of whatever make."""
    if any(source.glob("lib/*.dll")):
        return True
    return any(_SIGN_OF_A_RESPONDER.search(code) for code in _csharp_texts(_files_under(source)))


def _csharp_texts(files: Iterable[Path]) -> Iterator[str]:
    return (read_text(file) for file in files if file.suffix == ".cs")
