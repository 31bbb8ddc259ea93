"""This module tells what a project does that the game's compiler can't, and what a copy can't."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

from tmlrun.games.tmodloader.formats.files import read_text
from tmlrun.games.tmodloader.host.csproj.paths import UNKNOWN, Elements, Properties, matching_files
from tmlrun.problems import Problem

BUILD_EVENTS = ("PreBuildEvent", "PostBuildEvent")
_PACKING = re.compile(
    r"(tML|tModLoader).*\s-build\s|\s-build\s.*\s-eac\s", re.IGNORECASE | re.DOTALL
)
# A shell's line goes on after a backslash or a caret.
_LINE_END = re.compile(r"(?<![\\^\r])(?<!&#xD;)((?:[\r\n]|&#x[AD];|&#10;)+)")
# It is read in XML's spelling too, where a semicolon also ends an entity.
_BETWEEN_COMMANDS = re.compile(
    r"(&&|&amp;&amp;|\s&(?:amp;)?\s|(?<!&quot)(?<!&apos)(?<!&amp)(?<!&[gl]t);\s)"
)
_CHANGE_OF_FOLDER = re.compile(r"\s*(cd|pushd)\s", re.IGNORECASE)
_KILLER = re.compile(r"(.*/)?(taskkill(\.exe)?|pkill|killall|stop-process)", re.IGNORECASE)
_SKIPPED = re.compile(r"\$\(TmlRun\)'?\s*(!=\s*'?true|==\s*'')", re.IGNORECASE)
_SKIP_IT = """give that step Condition="'$(TmlRun)' != 'true'\""""
OPTIONS = ("TreatWarningsAsErrors", "CheckForOverflowUnderflow", "ImplicitUsings")
_EDITOR_HINTS = "tmodloader.codeassist"
_SIGNS_IN_CODE = {
    "code under DEBUG": re.compile(r'#[ \t]*(el)?if\b.*\bDEBUG\b|Conditional\("DEBUG'),
    "source generators": re.compile(r"\b(GeneratedRegex|LibraryImport|JsonSerializable)\("),
}


def without_packing(script: str) -> str:
    """Returns a step's script with `echo` wherever it has the game pack a mod into Mods."""
    lines = _LINE_END.split(script)
    return "".join(f"{_before_packing(it)}echo" if _PACKING.search(it) else it for it in lines)


def _before_packing(line: str) -> str:
    """Returns the commands that a line runs first, which may make what is then packed."""
    start = re.split(r"\s-build\s", line, flags=re.IGNORECASE)[0]
    *parts, _ = _BETWEEN_COMMANDS.split(start)
    while parts and _CHANGE_OF_FOLDER.match(parts[-2]):
        del parts[-2:]
    commands = "".join(parts)
    return "" if len(re.findall('"|&quot;', commands)) % 2 else commands


def extras_in_code(code: Iterable[Path]) -> Iterator[str]:
    """Yields a name for what these C# files have that the game's compiler would leave out."""
    for text in map(read_text, sorted(code)):
        yield from (what for what, sign in _SIGNS_IN_CODE.items() if sign.search(text))


def extras_in_project(elements: Elements, folder: Path, code: set[Path]) -> Iterator[str]:
    """Yields a name for each thing in an MSBuild file that the game's compiler would leave out.

    `code` has the files that the game would compile, and `folder` is the mod's.
    """
    yield from (f"the step {name}" for name, _ in _steps_in(elements))
    for each in elements:
        included, text = each.get("Include", "").replace("\\", "/"), (each.text or "").strip()
        if each.tag == "PackageReference" and included.casefold() not in ("", _EDITOR_HINTS):
            yield f"the package {included}"
        elif each.tag in ("ProjectReference", "Analyzer") and included:
            yield included.rpartition("/")[2]
        elif each.tag in ("Compile", "EmbeddedResource") and included:
            yield f"the files {included}"
        elif each.tag == "Compile" and (removed := each.get("Remove")):
            patterns = removed.replace("\\", "/").split(";")
            if any(code.intersection(matching_files(f"./{path}", folder)) for path in patterns):
                yield f"the exclusion of {removed}"
        elif each.tag == "DefineConstants":
            symbols = set(re.findall(r"(?<![\w(])[A-Za-z_]\w*", text)) - {"DEBUG", "TRACE"}
            yield from (f"the symbol {symbol}" for symbol in sorted(symbols))
        elif each.tag in OPTIONS and text.casefold() not in ("", "false", "disable"):
            yield each.tag
        elif not (sdk := each.get("Sdk", "Microsoft.")).startswith("Microsoft."):
            yield sdk


def obstacles_in(
    file: Path, elements: Elements, properties: Properties, mod: Path
) -> Iterator[Problem]:
    """Yields what would write to the user's own files even from a copy, or find no files there."""
    for name, step in _steps_in(elements):
        for value in map(without_packing, (step.text or "", *step.attrib.values())):
            for path in sorted(properties.paths_in(value, file)):
                is_absolute = Path(path).is_absolute() or path.startswith((f"{UNKNOWN}/", *"~%$"))
                if is_absolute and ("/Mods/" in f"{path}/" or Path(path).is_relative_to(mod)):
                    yield Problem(f"{name} in {file.name} could write to {path}", _SKIP_IT)
                elif path == "-build":
                    yield Problem(f"{name} in {file.name} could pack a mod into Mods", _SKIP_IT)
                elif _KILLER.fullmatch(path):
                    yield Problem(f"{name} in {file.name} could end your game", _SKIP_IT)
    for each in (each for each in elements if each.tag in ("Compile", "AdditionalFiles")):
        # A missing file is an error to MSBuild, but a pattern that matches nothing is not.
        if "*" in (pattern := each.get("Include", "")) and properties.needs_msbuild(pattern, file):
            message = f"tmlrun can't tell which files {pattern} in {file.name} names"
            yield Problem(message, "write that pattern as a relative path")


def obstacles_in_uncopied(file: Path, elements: Elements, *, runs_there: bool) -> Iterator[Problem]:
    """Yields what only a copy would make safe. With `runs_there`, its project is not copied."""
    advice = f"name it by a relative path, or {_SKIP_IT}"
    for name, _ in _steps_in(elements, _PACKING.search):
        yield Problem(f"{name} in {file} could pack a mod into Mods", advice)
    for name, _ in _steps_in(elements) if runs_there else ():
        yield Problem(f"{name} in {file} would run in your own folder", advice)


def _does_more_than_pack(script: str) -> bool:
    return bool(set(without_packing(script).split()) - {"echo"})


def _steps_in(
    elements: Elements, is_wanted: Callable[[str], object] = _does_more_than_pack
) -> Iterator[tuple[str, Element]]:
    """Yields what a project's own targets and build events do under tmlrun, with their names."""
    for parent in filter(_is_run, elements):
        for each in (each for each in parent if _is_run(each) and each.tag != "Message"):
            if each.tag in BUILD_EVENTS and is_wanted(each.text or ""):
                yield each.tag, each
            elif parent.tag == "Target" and is_wanted(each.get("Command", each.tag)):
                yield from ((parent.get("Name", ""), part) for part in each.iter())


def _is_run(element: Element) -> bool:
    return not _SKIPPED.search(element.get("Condition", ""))
