"""Where the game, its saves and the mod under test are, from the `TMODLOADER_*` variables."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from tmlrun.problems import UsageError


@dataclass(frozen=True)
class Settings:
    install: Path | None
    save_dir: Path | None
    mod_source: Path | None
    mod_name: str | None
    world: str | None

    @property
    def names_no_game(self) -> bool:
        return not any(vars(self).values())


def read_settings() -> Settings:
    source = _folder("TMODLOADER_MOD_SOURCE")
    return Settings(
        install=_folder("TMODLOADER_DIR"),
        save_dir=_folder("TMODLOADER_SAVE_DIR"),
        mod_source=source,
        mod_name=_variable("TMODLOADER_MOD_NAME") or (source.name if source else None),
        world=_variable("TMODLOADER_WORLD_WIN"),
    )


def real_save_dir(flag: Path | None) -> Path:
    """The user's own save directory, which must exist."""
    folder = flag.absolute() if flag else _folder("TMODLOADER_SAVE_DIR")
    if folder is None:
        raise UsageError(
            "no save directory is set",
            "set TMODLOADER_SAVE_DIR to the folder that holds Worlds and Players",
        )
    if not folder.is_dir():
        raise UsageError(
            f"the save directory {folder} is not a folder",
            "name the folder that holds Worlds and Players",
        )
    return folder


def _variable(name: str) -> str | None:
    # Editors' launch configurations pass `${VAR}` through when VAR is not set.
    value = os.environ.get(name, "").strip()
    return None if not value or re.search(r"\$\{\w+\}", value) else value


def _folder(name: str) -> Path | None:
    value = _variable(name)
    return Path(value).expanduser().absolute() if value else None
