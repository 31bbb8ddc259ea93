"""What a mod's source says about it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

_NAMESPACE = re.compile(r"^\W*namespace\s+@?(\w+)", re.MULTILINE)
_MOD_CLASS = re.compile(r"\bclass\s+\w+\s*:\s*(?:Terraria\.ModLoader\.)?Mod\b")


def name_in_code(files: Mapping[str, Path], name: str) -> str | None:
    """`name` if the game would load the mod by it, else the namespace of its `Mod` class."""
    found: list[str] = []
    for code in _code(files):
        roots = _NAMESPACE.findall(code)
        if any(root.startswith(name) for root in roots):
            return name
        found = roots + found if _MOD_CLASS.search(code) else found + roots
    return next((root for root in found if root != "TmlRun"), None)


def carries_responder(files: Mapping[str, Path]) -> bool:
    """Whether tmlrun's own is among them."""
    cores = {path: file for path, file in files.items() if file.name == "Responder.cs"}
    return any("TmlRun" in _NAMESPACE.findall(code) for code in _code(cores))


def _code(files: Mapping[str, Path]) -> Iterator[str]:
    return (
        file.read_text("utf-8-sig", "replace") for file in files.values() if file.suffix == ".cs"
    )
