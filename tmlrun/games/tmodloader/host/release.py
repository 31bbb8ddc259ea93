"""What an install's files say about it, and the releases that `tmlrun install` has unpacked."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tmlrun.games.cache import cache_folder

PROGRAM = "tModLoader.dll"
PARTS = (PROGRAM, "tModLoader.runtimeconfig.json", "Libraries")
PINNED_VERSION = "2026.08.3.0"
PINNED_SHA256 = "61e865f3702b12ce4a26c5a90b9de99a12c65ffc228455eb3390ce54af1eab15"

_PRODUCT_VERSION = re.compile(rb"\+(\d{4}(?:\.\d{1,5}){1,3})\|[\d.]*\|[^|\0]{0,200}\|(\w+)\|")
_SAVE_FOLDERS = {"Preview": "tModLoader-preview", "Dev": "tModLoader-dev"}


@dataclass(frozen=True)
class Release:
    version: str
    save_folder: str


@cache
def release_in(install: Path) -> Release | None:
    try:
        found = _PRODUCT_VERSION.search((install / PROGRAM).read_bytes())
    except OSError:
        return None
    if not found:
        return None
    return Release(plain(found[1].decode()), _SAVE_FOLDERS.get(found[2].decode(), "tModLoader"))


def workshop_of(install: Path) -> Path:
    """Where its subscribed mods are."""
    of_steam = install.parent.parent / "workshop"
    root = of_steam if of_steam.is_dir() else install / "steamapps" / "workshop"
    return root / "content" / "1281930"


def plain(version: str) -> str:
    """As the game spells it: the tag v2026.08.3.0 is 2026.8.3.0."""
    return ".".join(str(int(part)) for part in version.removeprefix("v").split("."))


def is_version(version: str, wanted: str) -> bool:
    """A year and month stand for all of their releases."""
    return f"{plain(version)}.".startswith(f"{plain(wanted)}.")


def releases_folder() -> Path:
    return cache_folder() / "releases-1"


def unpacked_releases() -> list[Path]:
    """The newest first."""
    folders = releases_folder().glob("*/")
    named = (folder for folder in folders if re.fullmatch(r"[0-9]+(\.[0-9]+)+", folder.name))
    return sorted(named, key=lambda folder: [*map(int, folder.name.split("."))], reverse=True)
