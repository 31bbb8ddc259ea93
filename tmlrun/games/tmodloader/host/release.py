"""This module reads which release an install is, and lists those that are in the cache."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tmlrun.folders import cache_folder
from tmlrun.problems import UsageError

PROGRAM = "tModLoader.dll"
RUNTIME_CONFIG = "tModLoader.runtimeconfig.json"
PINNED_VERSION = "2026.08.3.0"
PINNED_SHA256 = "61e865f3702b12ce4a26c5a90b9de99a12c65ffc228455eb3390ce54af1eab15"
TERRARIA = "1.4.4"
"""This is the Terraria that the responder is written for."""

# It reads Terraria+tModLoader|stable month|branch|purpose|commit|date.
_PRODUCT_VERSION = re.compile(
    rb"(1(?:\.\d{1,3}){1,3})\+(\d{4}(?:\.\d{1,5}){1,3})\|[\d.]*\|([^|\0]{0,200})\|(\w*)\|"
)
_SAVE_FOLDERS = {"stable": "tModLoader", "preview": "tModLoader-preview"}


@dataclass(frozen=True)
class Release:
    """A `Release` is a version of tModLoader, as its program file states it."""

    version: str
    terraria: str
    save_folder: str
    stand_in: bool
    """It tells whether this is the imitation of the game that tmlrun's own tests use."""

    @property
    def is_supported(self) -> bool:
        return version_matches(self.terraria, TERRARIA)

    def require_supported(self, what: str) -> None:
        """Raises UsageError, naming `what`, if the release is for another Terraria."""
        if not self.is_supported:
            raise UsageError(
                f"{what} is tModLoader {self.version} for Terraria {self.terraria}, "
                f"and tmlrun works only with Terraria {TERRARIA}",
                f"run `tmlrun install {PINNED_VERSION}` and let no setting name another install "
                f"or version, or choose tModLoader's {TERRARIA} branch in Steam, under Properties",
            )


def missing_parts(install: Path) -> list[str]:
    """Returns the names of the essential files that an install folder lacks."""
    return [
        part for part in (PROGRAM, RUNTIME_CONFIG, "Libraries") if not (install / part).exists()
    ]


def release_in(install: Path) -> Release | None:
    """Returns the release in an install folder, or None if it can't be told."""
    try:
        program = install / PROGRAM
        return _read_release(program, program.stat().st_mtime_ns)
    except OSError:
        return None


@cache
def _read_release(program: Path, modified: int) -> Release | None:
    """Reads the release from tModLoader.dll, once for each time of change."""
    # `modified` is only part of the cache's key, since Steam may update the game at any time.
    if not (found := _PRODUCT_VERSION.search(program.read_bytes())):
        return None
    terraria, version, branch, purpose = (part.decode(errors="replace") for part in found.groups())
    # The game reads the purpose in any case, and takes one that it doesn't know for Dev.
    save_folder = _SAVE_FOLDERS.get(purpose.lower(), "tModLoader-dev")
    return Release(normalize_version(version), terraria, save_folder, stand_in=branch == "stand-in")


def workshop_of(install: Path) -> Path:
    """Returns the folder of an install's Workshop mods."""
    of_steam = install.parent.parent / "workshop"
    root = of_steam if of_steam.is_dir() else install / "steamapps" / "workshop"
    return root / "content" / "1281930"


def normalize_version(version: str) -> str:
    """Returns a version as the game writes it: the tag v2026.08.3.0 is 2026.8.3.0."""
    return ".".join(str(int(part)) for part in version.removeprefix("v").split("."))


def version_matches(version: str, wanted: str) -> bool:
    """Tells whether `version` is `wanted`, which may be only a year and a month."""
    return f"{normalize_version(version)}.".startswith(f"{normalize_version(wanted)}.")


def releases_folder() -> Path:
    """Returns the folder into which `tmlrun install` unpacks releases."""
    return cache_folder() / "releases-1"


def unpacked_releases() -> list[Path]:
    """Returns the folders that `tmlrun install` has unpacked, the newest release first."""
    folders = releases_folder().glob("*/")
    named = (folder for folder in folders if re.fullmatch(r"[0-9]+(\.[0-9]+)+", folder.name))
    return sorted(named, key=lambda folder: [*map(int, folder.name.split("."))], reverse=True)
