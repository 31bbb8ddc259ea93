"""This module reads a mod's .csproj: which files it needs, and what only MSBuild can do for it.

A build sees only a copy of the files that are found here. So a file that is missed is missing from
the build too, and can't make a cached one stale.
"""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import product
from pathlib import Path

from tmlrun.folders import cache_folder
from tmlrun.games.tmodloader.formats.files import read_text, sha256_of
from tmlrun.games.tmodloader.host.csproj import features
from tmlrun.games.tmodloader.host.csproj.paths import (
    UNKNOWN,
    Elements,
    Properties,
    files_above,
    matching_files,
    read_elements,
    variable_named,
)
from tmlrun.games.tmodloader.host.mod_source import source_files
from tmlrun.problems import Problem
from tmlrun.recipe.project import RECIPE_SUFFIXES, RECIPES_FOLDER, SETTINGS_FILE
from tmlrun.reports.results_folder import is_run
from tmlrun.saves.disk import explaining_os_errors

IMPORTED_FROM_ABOVE = (
    "Directory.Build.props",
    "Directory.Build.targets",
    "Directory.Packages.props",
)
_NUGET_CONFIGS = ("nuget.config", "NuGet.config", "NuGet.Config")
_READ_FROM_ABOVE = ("Directory.Build.rsp", "global.json", ".editorconfig", ".globalconfig")
_TOOL_MANIFEST = ".config/dotnet-tools.json"
_GAME_TARGETS = "tmlmod.targets"
_PROJECTS = (".csproj", ".fsproj", ".vbproj", ".proj")
_COMPILED = (".cs", ".resx")
_OUTPUT_FOLDERS = frozenset(("bin", "obj"))
_ATTRIBUTES_WITHOUT_INPUTS = ("Remove", "Exclude", "Update", "Text", "Name")
_VARIABLE = re.compile(r"(?:\$env:|GetEnvironmentVariable\(\W*|[$%][({]?)(\w+)", re.IGNORECASE)
# A variable sets any property, and the SDK reads these without the project naming them.
_VARIABLES_OF_THE_SDK = ("DefineConstants", "Platform", *features.OPTIONS)


def find_project(name: str, source: Path) -> Path | None:
    """Returns the mod's .csproj: the one named as the mod or its folder, or else the only one."""
    found = {file.stem.casefold(): file for file in source.glob("*.csproj")}
    named = found.get(name.casefold()) or found.get(source.resolve().name.casefold())
    file = named or (next(iter(found.values())) if len(found) == 1 else None)
    return file and source.resolve() / file.name


def inputs_outside(name: str, source: Path) -> set[Path]:
    """Returns the folders and single files outside a mod's folder that its project reads."""
    if not ((source / "build.txt").is_file() and (file := find_project(name, source))):
        return set()
    outside = (each for each in Project(file).files if not each.is_relative_to(file.parent))
    return {each if file.is_relative_to(each.parent) else each.parent for each in outside}


class Project:
    """A `Project` is a mod's .csproj, with the projects and files that it refers to."""

    def __init__(self, file: Path, results: Path | None = None) -> None:
        self.file, self.folder = file, file.parent
        self.files: set[Path] = {file}
        """These are copied for a build."""
        self.fixed_files: set[Path] = set()
        """These are named by absolute paths, and so are read where they are."""
        self.msbuild_files: set[Path] = set()
        self.root = self.folder
        """This folder holds every relative path that is named, even of what is only written."""
        self.obstacles: list[Problem] = []
        """These keep it from being built in a copy."""
        self.solution_folder = _solution_folder_of(file)
        self._variables = set(_VARIABLES_OF_THE_SDK)
        self._matched: set[Path] = set()
        """An item names these by a pattern that starts with a wildcard."""
        self._extras: list[str] = []
        self._never_read = (results, cache_folder().resolve())
        self._projects: set[Path] = set()
        with explaining_os_errors(f"read what {file} needs"):
            self.packed = source_files(self.folder, results)
            self._code = {each for each in self.packed.values() if each.suffix == ".cs"}
            self._add_project(file, is_fixed=False)
            self.files.update(self.packed.values())
            unpacked = set(self._files_under(self.folder)) - self.files
            self.files.update(filter(self._may_be_read, unpacked))
        for each in (*(each.parent for each in self.files), self.solution_folder):
            self._widen_root(each)

    @cached_property
    def extras(self) -> list[str]:
        """Returns names for what the mod has that the game's compiler would leave out."""
        with explaining_os_errors(f"read the code in {self.folder}"):
            return list(dict.fromkeys([*self._extras, *features.extras_in_code(self._code)]))

    def cache_key(self) -> object:
        """Returns a value that changes with any input."""
        copied = {each.relative_to(self.root).as_posix(): sha256_of(each) for each in self.files}
        fixed = {str(each): sha256_of(each) for each in self.fixed_files}
        places = [str(each.relative_to(self.root)) for each in (self.file, self.solution_folder)]
        return [copied, fixed, places, {name: variable_named(name) for name in self._variables}]

    def _add_project(self, project: Path, *, is_fixed: bool) -> None:
        if project in self._projects:
            return
        self._projects.add(project)
        folder, files = project.parent, self.fixed_files if is_fixed else self.files
        if folder != self.folder:
            files.update(self._files_under(folder))
        files.update(_user_file_of(project))
        for name in (*IMPORTED_FROM_ABOVE, *_READ_FROM_ABOVE, *_NUGET_CONFIGS, _TOOL_MANIFEST):
            files.update(files_above(folder, name))
        for config in (each for name in _NUGET_CONFIGS for each in files_above(folder, name)):
            for feeds in (each for each in read_elements(config) if each.tag == "packageSources"):
                for feed in feeds:
                    self._add(feed.get("value", "").replace("\\", "/"), config.parent, is_fixed)
        properties = Properties(project, self.solution_folder)
        documents = _read_with_imports(project, properties)
        self.msbuild_files.update(documents)
        for file, elements in documents.items():
            self._add_named_files(folder, file, elements, properties, is_fixed)
            self.obstacles += features.obstacles_in(file, elements, properties, self.folder)
            if is_fixed or file in self.fixed_files:
                self.obstacles += features.obstacles_in_uncopied(
                    file, elements, runs_there=is_fixed
                )
            if project == self.file:
                self._extras += features.extras_in_project(elements, folder, self._code)

    def _add_named_files(
        self, folder: Path, file: Path, elements: Elements, properties: Properties, is_fixed: bool
    ) -> None:
        """Adds what one of the MSBuild files of the project in `folder` names."""
        for element in elements:
            working = properties.paths_in(element.get("WorkingDirectory", ""), file)
            bases = {folder, *(folder / each for each in working if UNKNOWN not in each)}
            if element.tag == "Import":
                bases.add(file.parent)
            is_command = element.tag in ("Exec", "UsingTask", *features.BUILD_EVENTS)
            given = (text for key, text in element.items() if key not in _ATTRIBUTES_WITHOUT_INPUTS)
            for value in (*element.attrib.values(), element.text or ""):
                self._variables.update(_VARIABLE.findall(value))
            for pattern in map(str.strip, element.get("Include", "").replace("\\", "/").split(";")):
                if pattern.startswith("*"):
                    self._matched.update(matching_files(f"./{pattern}", folder))
            for value in filter(str.strip, [*given, element.text or ""]):
                for path, base in product(properties.paths_in(value, file), bases):
                    self._add(path, base, is_fixed, is_command=is_command)

    def _add(self, path: str, base: Path, is_fixed: bool, *, is_command: bool = False) -> None:
        """Adds the files that a path, a pattern or a folder's path names, if there are any."""
        is_relative = not (Path(path).anchor or path.startswith(UNKNOWN))
        is_fixed = is_fixed or not is_relative
        files = self.fixed_files if is_fixed else self.files
        place = Path(os.path.normpath(base / path))
        if not is_fixed:
            self._widen_root(place)
        for file in matching_files(path, base):
            if file.name.casefold() != _GAME_TARGETS:
                files.add(file)
            if file.suffix in _PROJECTS:
                self._add_project(file, is_fixed=is_fixed)
            elif is_command and not is_fixed and self._is_apart(file.parent):
                # A program or a script may need the files beside it.
                files.update(filter(Path.is_file, file.parent.iterdir()))
        is_output = place.name == "Mods" or not _OUTPUT_FOLDERS.isdisjoint(path.split("/"))
        is_folder = is_relative and path and os.path.isdir(place)  # noqa: PTH112 (Path's may raise)
        if is_folder and self._is_apart(place) and not is_output:
            files.update(self._files_under(place))

    def _is_apart(self, folder: Path) -> bool:
        """Tells whether a folder is neither the mod's nor one above it, nor git's."""
        return not self.folder.is_relative_to(folder) and ".git" not in folder.parts

    def _widen_root(self, path: Path) -> None:
        if not path.is_relative_to(self.root):
            with suppress(ValueError):  # It is on another drive.
                self.root = Path(os.path.commonpath([self.root, path]))

    def _files_under(self, top: Path) -> Iterator[Path]:
        """Yields a folder's files without build output, hidden folders and results."""
        for parent, folders, names in os.walk(top, followlinks=True):
            here = Path(parent)
            left_out = _OUTPUT_FOLDERS if any(name.endswith(_PROJECTS) for name in names) else ()
            folders[:] = [
                name
                for name in folders
                if name[0] != "." and name not in left_out
                if here / name not in self._never_read and not is_run(here / name)
            ]
            yield from filter(Path.is_file, (here / name for name in names if name != ".git"))

    def _may_be_read(self, file: Path) -> bool:
        """Tells whether a file of the mod's that is neither packed nor named can be an input."""
        if file.suffix in _COMPILED or file in self._matched:
            return True
        # A step or a package may read any file, but editing a recipe must not cause a build.
        if not self._extras or file.is_relative_to(self.folder / RECIPES_FOLDER):
            return False
        if file.suffix in RECIPE_SUFFIXES:
            return not re.search(r"\b(steps|launch)\b", read_text(file))
        return file.suffix not in (".md", ".log", ".zip") and file.name != SETTINGS_FILE


def _solution_folder_of(project: Path) -> Path:
    """Returns the nearest folder with a solution that lists the project, or else the project's."""
    for folder in project.parents:
        with suppress(OSError):
            solutions = (*folder.glob("*.sln"), *folder.glob("*.slnx"))
            if any(project.name in read_text(each) for each in solutions):
                return folder
    return project.parent


def _user_file_of(project: Path) -> list[Path]:
    """Returns the file of personal settings that MSBuild imports unasked, if there is one."""
    return list(filter(Path.is_file, [project.with_name(f"{project.name}.user")]))


def _read_with_imports(project: Path, properties: Properties) -> dict[Path, Elements]:
    """Returns the elements of a project and of all that it imports, and defines its properties."""
    documents: dict[Path, Elements] = {}
    files = [project, *_user_file_of(project)]
    files += [it for name in IMPORTED_FROM_ABOVE for it in files_above(project.parent, name)[:1]]
    while new := [file for file in files if file not in documents]:
        for file in new:
            documents[file] = read_elements(file)
            for group in (each for each in documents[file] if each.tag == "PropertyGroup"):
                for each in group:
                    properties.define(each.tag, each.text or "", file)
        # An import's path may depend on a property from any of the files.
        files = sorted(
            found
            for file, elements in documents.items()
            for each in elements
            if each.tag == "Import"
            for path in properties.paths_in(each.get("Project", ""), file)
            for base in (file.parent, project.parent)
            for found in matching_files(path, base)
            if found.name.casefold() != _GAME_TARGETS
        )
    return documents
