"""This module warns of a `Mod/Name` in a recipe that the tested mod's source doesn't have."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from tmlrun.games.tmodloader.formats.files import read_text
from tmlrun.games.tmodloader.host.mod_source import mod_name_in_folder
from tmlrun.games.tmodloader.host.settings import read_settings
from tmlrun.problems import Problem, Span, suggest
from tmlrun.recipe.project import in_project_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.user_files import display_path

# Content is named after its class, unless the mod gives it a name as text.
_CLASS = re.compile(r"\b(?:class|record)\s+@?(\w+)")
_TEXT = re.compile(r'[/"](\w+)"')
_COMMENT = re.compile(r"(?:^|\s)#.*")


def unknown_content(scenario: Scenario) -> Iterator[Problem]:
    """Yields a warning for each `Mod/Name` in the scenario's files that the mod's source lacks."""
    # It is no error, since a mod can put a name together while it loads.
    with in_project_of(scenario.file):
        source = read_settings(search=False).mod_source
    if source is None or not (mod := mod_name_in_folder(source)):
        return
    classes, texts = _scan_source(source)
    # A name that goes on with a slash, a suffix or a template is a path, or not yet whole.
    mention = re.compile(rf"(?<![\w/.]){re.escape(mod)}/(\w+)(?![\w/{{]|\.\w)")
    for file in scenario.files:
        lines = read_text(file).splitlines() if file.is_file() else []
        for number, line in enumerate(lines, 1):
            for found in mention.finditer(_COMMENT.sub("", line)):
                if found[1] not in classes and found[1] not in texts:
                    yield Problem(
                        f'the source of {mod} has nothing named "{found[1]}"',
                        suggest(found[1], classes, list_up_to=0) or "`tmlrun names` looks one up",
                        Span(display_path(file), number, found.start() + 1, len(found[0]), line),
                    )


@lru_cache(maxsize=1)
def _scan_source(source: Path) -> tuple[set[str], set[str]]:
    """Returns the class names and the one-word strings in a mod's C# files."""
    code = "\n".join(map(read_text, filter(Path.is_file, source.rglob("*.cs"))))
    return set(_CLASS.findall(code)), set(_TEXT.findall(code))
