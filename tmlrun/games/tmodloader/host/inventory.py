"""The worlds, characters and mods that the user has."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.formats.world_header import name_and_journey
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.library import Library
from tmlrun.games.tmodloader.host.release import PROGRAM, release_in, workshop_of
from tmlrun.games.tmodloader.host.settings import Settings, real_save_dir
from tmlrun.games.tmodloader.host.usual_places import usual_save_dir
from tmlrun.games.tmodloader.lookup.localization import ENGLISH, LANGUAGES
from tmlrun.problems import UsageError


@dataclass(frozen=True)
class World:
    name: str
    """As `launch` takes it: the file's stem."""
    display_name: str
    journey: bool
    path: Path


@dataclass(frozen=True)
class Character:
    name: str
    path: Path


@dataclass(frozen=True)
class InstalledMod:
    name: str
    enabled: bool
    version: str | None = None
    """None for one that is enabled but not there."""
    path: Path | None = None
    local: bool = False
    """In the save directory's Mods, not from the Workshop."""
    needs: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Inventory:
    save_dir: Path
    worlds: list[World]
    characters: list[Character]
    mods: list[InstalledMod]
    unreadable: list[str]


def take_inventory(settings: Settings) -> Inventory:
    """Raises UsageError if there is no save directory. Changes nothing."""
    save_dir = real_save_dir(settings.save_dir)
    library, unreadable = library_of(settings), []
    try:
        enabled = enabled_mods(save_dir)
    except ValueError as error:
        enabled, unreadable = [], [str(error)]
    mods = {name: InstalledMod(name, enabled=True) for name in enabled}
    for name, (mod, *_) in library.copies.items():
        local, needs = mod is library.local_copy(name), list(map(str, mod.needs))
        mods[name] = InstalledMod(name, name in enabled, mod.version, mod.file, local, needs)
    worlds = save_layout.worlds(save_dir).items()
    return Inventory(
        save_dir,
        [World(name, *name_and_journey(path), path) for name, path in worlds],
        [Character(*each) for each in save_layout.characters(save_dir).items()],
        sorted(mods.values(), key=lambda mod: (not mod.enabled, mod.name.casefold())),
        [*unreadable, *library.unreadable],
    )


def library_of(settings: Settings) -> Library:
    """Needs no runtime, and no install."""
    install = settings.install
    save_dir = settings.save_dir or usual_save_dir(install, settings.windows) or Path()
    release = release_in(install) if install else None
    return Library(
        save_dir / "Mods", workshop_of(install or save_dir), release.version if release else "9999"
    )


def enabled_mods(save_dir: Path | None) -> list[str]:
    """Raises ValueError if the list is damaged."""
    path = save_dir and save_dir / "Mods" / "enabled.json"
    names = read_json(path) if path and path.exists() else []
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError(f"{path} can't be read: it is not a list of names")
    return list(dict.fromkeys(names))


def game_language(settings: Settings) -> str:
    with suppress(ValueError):
        preferences = settings.save_dir and read_json(settings.save_dir / "config.json")
        if isinstance(preferences, dict) and preferences.get("Language") in LANGUAGES:
            return str(preferences["Language"])
    return ENGLISH


def read_json(path: Path) -> Any:
    """Raises ValueError."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} can't be read: {error}") from error


def install_folder(settings: Settings) -> Path:
    """For reading its files, which needs no runtime."""
    if settings.install is None:
        advice = "set TMODLOADER_DIR to its folder, or fetch a release with `tmlrun install`"
        raise UsageError("tModLoader was not found", advice)
    if not (settings.install / PROGRAM).is_file():
        message = f"{settings.origins['install']} is {settings.install}, which has no {PROGRAM}"
        raise UsageError(message, f"name the folder that holds {PROGRAM}")
    return settings.install
