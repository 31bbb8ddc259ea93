"""Where the game, its saves and the mod under test are: variables, tmlrun.toml, usual places."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath

from tmlrun.games.tmodloader.host.mod_choice import ModChoice, NamedMod, choose_mod
from tmlrun.games.tmodloader.host.settings_table import Download, Table, Written
from tmlrun.games.tmodloader.host.spelling import (
    Drives,
    is_of_windows,
    local_path,
    variable,
    wsl_drives,
)
from tmlrun.games.tmodloader.host.usual_places import find_install, may_search, usual_save_dir
from tmlrun.games.tmodloader.host.windows import Windows, find_windows
from tmlrun.problems import Problem, UsageError
from tmlrun.runner.config import find_config

_SOURCE, _SOURCE_WIN = "TMODLOADER_MOD_SOURCE", "TMODLOADER_MOD_SOURCE_WIN"
_VARIABLES = {
    "install": ["TMODLOADER_DIR"],
    "save_dir": ["TMODLOADER_SAVE_DIR"],
    "mod_source": [_SOURCE, _SOURCE_WIN],
    "mod_name": ["TMODLOADER_MOD_NAME"],
    "world": ["TMODLOADER_WORLD_WIN"],
}


@dataclass(frozen=True)
class Settings:
    install: Path | None = None
    game_version: str | None = None
    """The one that is asked for, which may be only a year and month."""
    save_dir: Path | None = None
    mod_source: Path | None = None
    mod_name: str | None = None
    world: str | None = None
    """This and `player` are a saved one's name, or a file's path in either system's spelling."""
    player: str | None = None
    companion: bool = True
    dependencies: Mapping[str, Path | Download] = field(default_factory=dict)
    also_loaded: tuple[str, ...] = ()
    """The project's own mod, if a variable has put another one under test."""
    windows: Windows | None = None
    """Under WSL, the way to the Windows around it."""
    origins: Mapping[str, str] = field(default_factory=dict)
    """For each attribute that is set: a variable, a key of the file, or how it was found."""
    names_no_game: bool = True
    """None was found, no variable is set, and the file describes at most the mod."""
    blank: Mapping[str, str] = field(default_factory=dict)
    """For each attribute whose variable is empty or unexpanded, a sentence that says so."""


def read_settings(*, search: bool = True) -> Settings:
    """Raises UsageError with all that can't be read. What it names may still not be there."""
    reader = _Reader()
    install, save_dir = map(reader.folder, ("install", "save_dir"))
    version, mod = reader.text("game_version", "version"), reader.mod()
    world, player = reader.save("world", ".wld"), reader.save("player", ".plr")
    dependencies, windows = reader.dependencies(), reader.windows()
    if reader.problems:
        raise UsageError.of(reader.problems)
    origins = reader.origins
    if "companion" in reader.table.model_fields_set:
        origins["companion"] = reader.key("companion")
    if search and not install and (found := find_install(version, windows)):
        install, origins["install"] = found
    by_variable = any(origin.startswith("TMODLOADER_") for origin in origins.values())
    names_no_game = not (install or version or save_dir or by_variable)
    usual = usual_save_dir(install, windows) if search and not save_dir and may_search() else None
    if usual and usual.is_dir():
        save_dir, origins["save_dir"] = usual, "found where the game keeps its saves"
    return Settings(
        install=install,
        game_version=version,
        save_dir=save_dir,
        mod_source=mod.under_test.source,
        mod_name=mod.under_test.name,
        world=world,
        player=player,
        companion=reader.table.companion,
        dependencies={**mod.nearby, **dependencies, **mod.sources},
        also_loaded=mod.also_loaded,
        windows=windows,
        origins=origins,
        names_no_game=names_no_game,
        blank=_blank_variables(),
    )


def _blank_variables() -> dict[str, str]:
    blank = {}
    for attribute, names in _VARIABLES.items():
        for name in (name for name in names if name in os.environ and not variable(name)):
            value = os.environ[name].strip(' \t\r\n"')
            state = f"is {value}, which was never expanded" if value else "is set, but empty"
            blank[attribute] = f"{name} {state}"
    return blank


def real_save_dir(flag: Path | None) -> Path:
    """The user's own save directory, which must exist."""
    try:
        folder = local_path(str(flag), Path.cwd()) if flag else read_settings().save_dir
    except ValueError as error:
        raise UsageError(f"{flag} is a path of Windows", str(error)) from None
    if folder is None:
        raise UsageError(
            "no save directory is set, and none is in the usual place",
            "set TMODLOADER_SAVE_DIR to the folder that holds Worlds and Players",
        )
    if not folder.is_dir():
        raise UsageError(
            f"the save directory {folder} is not a folder",
            "name the folder that holds Worlds and Players",
        )
    return folder


def _from_variable(attribute: str) -> tuple[str | None, str]:
    """Returns the value, and the variable that has it."""
    for name in _VARIABLES.get(attribute, ()):
        if value := variable(name):
            return value, name
    return None, ""


class _Reader:
    """Takes each setting from its variable or else from the file, and notes which."""

    def __init__(self) -> None:
        config = find_config()
        self.table = config.table(Table)
        self.origins: dict[str, str] = {}
        self.problems: list[Problem] = []
        self._file = config.root.span.file
        self._project = config.path.parent if config.path else None

    def key(self, key: str) -> str:
        return f"`{key}` in {self._file}"

    def text(self, attribute: str, key: str | None = None) -> str | None:
        written = self._written(attribute, key or attribute)
        return written.text if written else None

    def folder(self, attribute: str) -> Path | None:
        written = self._written(attribute, attribute)
        return self._path(written, self.origins[attribute]) if written else None

    def save(self, attribute: str, suffix: str) -> str | None:
        if not (written := self._written(attribute, attribute)):
            return None
        if not written.text.lower().endswith(suffix) or is_of_windows(written.text):
            return written.text
        return str(self._path(written, self.origins[attribute]))

    def mod(self) -> ModChoice:
        source, source_origin = _from_variable("mod_source")
        path = self._path(Written(source), source_origin) if source else None
        self._compare_sources(path)
        by_variables = NamedMod(path, source_origin, *_from_variable("mod_name"))
        written, origin = self.table.mod_source, self.key("mod_source")
        # The file's path may be another system's, which is harmless if a variable replaces it.
        is_usable = written and written.text and not (source and is_of_windows(written.text))
        path = self._path(written, origin) if written and is_usable else None
        by_file = NamedMod(path, origin, self.table.mod_name, self.key("mod_name"))
        choice = choose_mod(by_variables, by_file, self._project)
        if choice.under_test.source:
            self.origins["mod_source"] = choice.under_test.source_origin
        if choice.under_test.name:
            self.origins["mod_name"] = choice.under_test.name_origin
        return choice

    def dependencies(self) -> dict[str, Path | Download]:
        found: dict[str, Path | Download] = {}
        for name, entry in self.table.dependencies.items():
            self.origins["dependencies"] = self.key("dependencies")
            if place := entry if isinstance(entry, Download) else self._path(entry, name):
                found[name] = place
        return found

    def windows(self) -> Windows | None:
        try:
            return find_windows()
        except UsageError as error:
            self.problems += error.problems
            return None

    def _compare_sources(self, source: Path | None) -> None:
        if not (source and variable(_SOURCE) and (spelled := variable(_SOURCE_WIN))):
            return
        try:
            other = local_path(spelled, Path.cwd())
        except ValueError:
            # It is out of reach, so only a path that is spelled as on a drive can contradict it.
            there = (wsl_drives() or Drives()).to_windows(source)
            agree = there is None or PureWindowsPath(there) == PureWindowsPath(spelled)
        else:
            both_exist = source.exists() and other.exists()
            agree = source.samefile(other) if both_exist else source == other
        if not agree:
            message = f"{_SOURCE} is {source}, but {_SOURCE_WIN} is {spelled}"
            self.problems.append(Problem(message, "they must be one folder; unset one of them"))

    def _written(self, attribute: str, key: str) -> Written | None:
        value, name = _from_variable(attribute)
        if value:
            self.origins[attribute] = name
            return Written(value)
        entry: Written | str | None = getattr(self.table, key)
        if entry:
            self.origins[attribute] = self.key(key)
        return Written(entry) if isinstance(entry, str) else entry

    def _path(self, written: Written, origin: str) -> Path | None:
        try:
            return local_path(written.text, (written.span and self._project) or Path.cwd())
        except ValueError as error:
            message = f"{origin} is {written.text}, a path of Windows"
            self.problems.append(Problem(message, str(error), written.span))
            return None
