"""This module finds the paths that a value in an MSBuild file may name, without running MSBuild.

It ignores conditions, so a property has every value that it is ever given. A path too many costs
only the copying of a file.
"""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

_MOST_EXPANSIONS = 2000
_LONGEST_EXPANSION = 20_000
_PROPERTY = re.compile(r"\$\(([\w-]+)\)")
_FUNCTION = re.compile(r"\$\(\[[\w.]+\]::(\w+)\(([^()]*)\)\)")
_JOINING = ("combine", "getfullpath", "normalizepath", "normalizedirectory", "ensuretrailingslash")
_ITEM_OR_METADATA = re.compile(r"[@%]\([\w.]+\)")
_OF_THIS_FILE = re.compile(r"\$\(MSBuildThisFileDirectory\)", re.IGNORECASE)
_COMMAND = re.compile(rb"""(?<=\sCommand=)("[^"]*"|'[^']*')""")
UNKNOWN = "*"
"""This stands for what only MSBuild can work out."""
_UNKNOWN_RESULT = "\0"
Elements = list[ElementTree.Element]


class Properties:
    """`Properties` holds a project's properties. Paths in them start from the project's folder."""

    def __init__(self, project: Path, solution_folder: Path) -> None:
        self._folder = project.parent
        self._values: defaultdict[str, dict[str, None]] = defaultdict(dict)
        for name, value in {
            "MSBuildProjectDirectory": ".",
            "ProjectDir": "./",
            "SolutionDir": f"{self._relative(solution_folder)}/",
            "MSBuildProjectName": project.stem,
        }.items():
            self.define(name, value, project)

    def define(self, name: str, value: str, file: Path) -> None:
        self._values[name.lower()][self._in_file(value, file)] = None

    def paths_in(self, value: str, file: Path) -> set[str]:
        """Returns each part of a value that could be a path or a pattern, with forward slashes."""
        found = set()
        for text in self._texts_for(value, file):
            known = _ITEM_OR_METADATA.sub(UNKNOWN, text).replace(_UNKNOWN_RESULT, UNKNOWN)
            for piece in re.split(r"[;\"'\n]", known):
                # It may be one path with spaces, or the words of a command.
                found |= {piece.strip(), *re.split(r"[\s=,|<>&@]+", piece)}
        return {unquote(each).replace("\\", "/") for each in found if each}

    def needs_msbuild(self, value: str, file: Path) -> bool:
        """Tells whether a value depends on a function that is not worked out here."""
        return any(_UNKNOWN_RESULT in text or "$(" in text for text in self._texts_for(value, file))

    def _texts_for(self, value: str, file: Path) -> Iterator[str]:
        with suppress(RecursionError):
            yield from islice(self._expand(self._in_file(value, file), ()), _MOST_EXPANSIONS)

    def _in_file(self, value: str, file: Path) -> str:
        return _OF_THIS_FILE.sub(lambda _: f"{self._relative(file.parent)}/", value.strip())

    def _relative(self, path: Path) -> str:
        return (
            os.path.relpath(path, self._folder) if path.drive == self._folder.drive else str(path)
        )

    def _expand(self, text: str, inside: tuple[str, ...]) -> Iterator[str]:
        """Yields each text that this one may stand for. `inside` has the properties it is from."""
        if len(text) > _LONGEST_EXPANSION:
            yield UNKNOWN
            return
        if match := _PROPERTY.search(text):
            parts = self._values_of(match[1], inside)
        elif match := _FUNCTION.search(text):
            parts = self._results_of(match[1].lower(), match[2])
        else:
            yield text
            return
        for part in parts:
            yield from self._expand(text[: match.start()] + part + text[match.end() :], inside)

    def _values_of(self, name: str, inside: tuple[str, ...]) -> Iterator[str]:
        if name.lower() in inside:
            yield ""
            return
        values = [*filter(None, self._values.get(name.lower(), ()))]
        for value in values:
            yield from self._expand(value, (*inside, name.lower()))
        if variable := variable_named(name).replace("$(", ""):
            yield variable
        elif not values:
            yield UNKNOWN

    def _results_of(self, function: str, arguments: str) -> Iterator[str]:
        words = [word.strip(" '\"`") for word in arguments.split(",")]
        if function in _JOINING:
            yield "/".join(words) + ("/" if function.endswith(("directory", "slash")) else "")
        elif function in ("getdirectoryname", "getparent"):
            yield words[0] if words[0].endswith(("/", "\\")) else f"{words[0]}/.."
        elif function in ("getpathoffileabove", "getdirectorynameoffileabove"):
            name = words[0 if function == "getpathoffileabove" else -1]
            for file in files_above(self._folder, name):
                # The file itself is an input even where only its folder is asked for.
                found = self._relative(file)
                yield found
                if function != "getpathoffileabove":
                    yield self._relative(file.parent)
            yield UNKNOWN
        else:
            yield _UNKNOWN_RESULT


def variable_named(name: str) -> str:
    """Returns a variable of the environment, whose name MSBuild reads in any case."""
    similar = (os.environ[each] for each in os.environ if each.upper() == name.upper())
    return os.environ.get(name) or next(similar, "")


def files_above(folder: Path, name: str) -> list[Path]:
    """Returns the files of this name in a folder and in those above it, the nearest first."""
    places = (each / name for each in (folder, *folder.parents))
    return [file for file in places if os.path.isfile(file)]  # noqa: PTH113 (Path's may raise)


def read_elements(file: Path) -> Elements:
    """Returns an XML file's elements without their namespace, or none if it is malformed."""
    try:
        # Unlike XML's own rules, MSBuild keeps the lines of an attribute.
        data = _COMMAND.sub(lambda it: re.sub(rb"\r?\n", b"&#10;", it[0]), file.read_bytes())
        elements = list(ElementTree.fromstring(data).iter())
    except (OSError, ValueError, LookupError, ElementTree.ParseError):
        # MSBuild reports it.
        return []
    for each in elements:
        each.tag = each.tag.rpartition("}")[2]
    return elements


def matching_files(path: str, base: Path) -> list[Path]:
    """Returns the files that a path or a pattern names. One with an unknown start names none."""
    if path.startswith(("//", f"/{UNKNOWN}", UNKNOWN)):
        return []
    whole = Path(os.path.normpath(base / path))
    start = next((i for i, part in enumerate(whole.parts) if "*" in part or "?" in part), None)
    with suppress(OSError, ValueError):
        if start is None:
            return [whole] if whole.is_file() else []
        pattern = "/".join(whole.parts[start:]).replace("[", "[[]")
        top = Path(*whole.parts[:start])
        # Path's own glob doesn't follow links, as MSBuild does.
        names = glob.iglob(pattern, root_dir=top, recursive=True, include_hidden=True)  # noqa: PTH207
        found = ((top / name, Path(name).parts[:-1]) for name in names)
        return [
            file
            for file, folders in found
            if file.is_file() and not any(each[0] == "." or each == "obj" for each in folders)
        ]
    return []
