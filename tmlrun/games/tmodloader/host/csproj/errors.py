"""This module reads MSBuild's errors, and tells a mistake from a project that can't work here."""

import os
import re
from dataclasses import replace
from pathlib import Path

from tmlrun.games.tmodloader.host.builder import BuildFailed, Diagnostic
from tmlrun.games.tmodloader.host.csproj.project import Project

USE_THE_GAME = (
    'to build without the project, put compiler = "game" under [tmodloader] in tmlrun.toml'
)
_STEP_LINES_SHOWN = 6
_DIAGNOSTIC = re.compile(
    r"\s*(?P<file>.*?)(?:\((?P<line>[0-9]{1,9})[0-9,-]*\))? ?: (?P<kind>error|warning) "
    r"(?P<message>\w*: .*?)(?: \[(?P<project>[^\]]*proj)[^\]]*\])?\s*"
)
# MSBuild can't load the project or get its packages, or a step needs a program that is not here:
# a shell ends with 126, 127 or 9009 for that, and git with 128 outside a repository.
# MSB4018 and MSB4181 are a task's own failure.
_NOT_ON_THIS_MACHINE = re.compile(
    r"(MSB(?!4018|4181)[14][0-9]{3}|MSB3644|MSB3202|NU[0-9]+|NETSDK[0-9]+):"
    r"|MSB3073: .* code (12[678]|9009)\.$"
)
# The game's compiler takes the newest C#, and generates no attributes to clash with the mod's.
_NOT_KEPT_UP = re.compile(
    r"CS[0-9]+: .*(use language version|'preview' language)|CS0579: .*Assembly"
)
_NO_GAME = "CS0246: The type or namespace name 'Terraria' "


class ProjectFailed(BuildFailed):
    """`ProjectFailed` is raised if MSBuild fails."""

    def __init__(self, name: str, source: Path, why: str, project: Project, output: str) -> None:
        found = parse_msbuild_output(output, project)
        super().__init__(name, source, why, list(found), output)
        ignored = [
            each for each in self.errors if found[each] and _is_in_build_ignore(each, project)
        ]
        lacks_game = any(found[each] and each.message.startswith(_NO_GAME) for each in self.errors)
        lines, problem = output.splitlines(), self.problems[0]
        # A build that was killed or ran out of time has no errors, and may work the next time.
        has_cause = bool(self.errors or _missing_sdk_in(lines))
        is_excused = all(
            each in ignored
            or _NOT_ON_THIS_MACHINE.match(each.message)
            or _NOT_KEPT_UP.match(each.message)
            for each in self.errors
        )
        self.is_unusable = lacks_game or (has_cause and is_excused)
        """It tells whether the project can't be built here, whatever the mod's code is."""
        self.cause = problem.details[0] if self.errors else _missing_sdk_in(lines) or why
        if not all(error.file.endswith(".cs") for error in self.errors):
            # A step says what is wrong in its own output, just before MSBuild gives its exit code.
            end = next((i for i, line in enumerate(lines) if "error MSB3073" in line), 0)
            said = [line.strip() for line in lines[:end] if not _DIAGNOSTIC.fullmatch(line)]
            details = (*problem.details, *said[-_STEP_LINES_SHOWN:])
            self.problems = [replace(problem, advice=USE_THE_GAME, details=details)]


def parse_msbuild_output(output: str, project: Project) -> dict[Diagnostic, bool]:
    """Returns MSBuild's errors and warnings, each with whether it is of the mod's own project."""
    found = {}
    for match in filter(None, map(_DIAGNOSTIC.fullmatch, output.splitlines())):
        file = Path(match["file"])
        is_mine = file.is_relative_to(project.root) and file.suffix
        inside = Path(os.path.relpath(file, project.folder)).as_posix() if is_mine else ""
        message = match["message"].removeprefix(": ")
        each = Diagnostic(match["kind"] == "error", message, inside, int(match["line"] or 0))
        found[each] = Path(match["project"] or project.file) == project.file
    return found


def _is_in_build_ignore(error: Diagnostic, project: Project) -> bool:
    """Tells whether an error is in code in the mod's folder that the game has never compiled."""
    is_inside = error.file.endswith(".cs") and not error.file.startswith(("../", "obj/"))
    return is_inside and error.file not in project.packed


def _missing_sdk_in(lines: list[str]) -> str:
    """Returns the line in which `dotnet` names the SDK that global.json asks for in vain."""
    return next((f"global.json: {line}" for line in lines if line.startswith("Requested SDK")), "")
