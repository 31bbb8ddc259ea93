"""Chooses the mod under test from what the variables, tmlrun.toml and the folder say."""

from dataclasses import dataclass, field
from pathlib import Path

from tmlrun.games.tmodloader.host.mod_folder import name_in_folder
from tmlrun.recipe.files import shown
from tmlrun.recipe.project import MOD_FILE, mod_folder_above, project_folder

_BY_FOLDER = "the name of the source's folder"


@dataclass(frozen=True)
class NamedMod:
    """What one place says about the mod. Each origin is a variable, a key, or how it was found."""

    source: Path | None = None
    source_origin: str = ""
    name: str | None = None
    name_origin: str = ""

    def __bool__(self) -> bool:
        return bool(self.source or self.name)

    def with_name(self, name: str | None, origin: str) -> "NamedMod":
        return NamedMod(self.source, self.source_origin, name, origin)

    def or_named_by_folder(self) -> "NamedMod":
        if self.source and not self.name:
            return self.with_name(self.source.resolve().name, _BY_FOLDER)
        return self


@dataclass(frozen=True)
class ModChoice:
    under_test: NamedMod
    sources: dict[str, Path] = field(default_factory=dict)
    """The project's other mods. They hide their installed copies, which may be stale."""
    also_loaded: tuple[str, ...] = ()
    """The project's own mod, if a variable has put another one under test."""
    nearby: dict[str, Path] = field(default_factory=dict)
    """With no mod under test: the sources just below, for a recipe that names one of them."""


def choose_mod(by_variables: NamedMod, by_file: NamedMod, file_folder: Path | None) -> ModChoice:
    own, other = _mods_of_project(by_file, file_folder)
    chosen = _overridden(own, by_variables)
    sources = {
        mod.name: mod.source
        for mod in (other, own)
        if mod.name and mod.source and mod.name != chosen.name
    }
    # A variable that was set once for one mod must not make another mod's recipes pass.
    also_loaded = (own.name,) if own.name and own.name in sources else ()
    return ModChoice(chosen, sources, also_loaded, {} if chosen else _sources_just_below())


def _sources_just_below() -> dict[str, Path]:
    """A repository may keep its recipes beside the mod's folder, and not inside it."""
    return {file.parent.name: file.parent for file in project_folder().glob(f"*/{MOD_FILE}")}


def _mods_of_project(by_file: NamedMod, file_folder: Path | None) -> tuple[NamedMod, NamedMod]:
    """Returns the project's own mod, and the other one if the file and the folder disagree."""
    by_file = by_file.or_named_by_folder()
    folder = mod_folder_above(project_folder())
    if folder is None or _is_same(folder, by_file.source):
        return by_file, NamedMod()
    found = NamedMod(folder, f"it holds {shown(folder / MOD_FILE)}")
    if by_file.name and not by_file.source and _may_be_called(folder, by_file.name):
        return found.with_name(by_file.name, by_file.name_origin), NamedMod()
    name = name_in_folder(folder) or folder.resolve().name
    found = found.with_name(
        name, _BY_FOLDER if name == folder.name else "the namespace of its code"
    )
    if by_file and file_folder and file_folder.is_relative_to(folder):
        return by_file, found
    return found, by_file


def _overridden(own: NamedMod, by_variables: NamedMod) -> NamedMod:
    source, name = by_variables.source, by_variables.name
    if source and not name:
        if own.name and (_is_same(source, own.source) or _may_be_called(source, own.name)):
            return by_variables.with_name(own.name, own.name_origin)
        return by_variables.or_named_by_folder()
    if name and not source and own.source:
        is_own = name == own.name or _may_be_called(own.source, name)
        return own.with_name(name, by_variables.name_origin) if is_own else by_variables
    return by_variables or own


def _may_be_called(source: Path, name: str) -> bool:
    return name == source.resolve().name or name_in_folder(source) in (None, name)


def _is_same(one: Path, other: Path | None) -> bool:
    try:
        return other is not None and one.samefile(other)
    except OSError:
        return False
