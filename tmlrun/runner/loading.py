"""This module loads recipes with the installed games and each recipe's own tmlrun.toml."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.loader import Draft, Loaded, load
from tmlrun.recipe.project import in_project_of, project_folder_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.registry import find_game, find_language, shared_settings


def load_recipes(
    files: Iterable[Path | Draft], overrides: Mapping[str, Any], *, check_overrides: bool = True
) -> Loaded:
    """Loads and checks recipes. A mistake in a tmlrun.toml is among the result's problems."""
    files = list(files)
    loaded = load(files, find_language, overrides, check_overrides=check_overrides)
    allowed_errors: dict[Path, tuple[str, ...]] = {}
    problems: list[Problem] = []
    paths = (each.file if isinstance(each, Draft) else each for each in files)
    projects = {path: project_folder_of(path) for path in paths}
    for file, project in projects.items():
        try:
            if project not in allowed_errors:
                with in_project_of(file):
                    allowed_errors[project] = shared_settings().allow_log_errors
        except UsageError as error:
            allowed_errors[project] = ()
            problems += error.problems
    if problems:
        return Loaded(problems=[*dict.fromkeys(problems), *loaded.problems])
    for index, scenario in enumerate(loaded.scenarios):
        if allowed := allowed_errors[projects[scenario.file]]:
            loaded.scenarios[index] = scenario.with_allowed_errors(allowed)
    return loaded


def check_text(text: str, overrides: Mapping[str, Any] | None = None) -> Loaded:
    """Loads a recipe that is given as text, as if it were a file in the current folder."""
    return load_recipes([Draft(Path("<recipe>"), text)], overrides or {})


def find_warnings(scenarios: Iterable[Scenario]) -> list[Problem]:
    """Returns the likely mistakes that each game finds in these valid scenarios, once each."""
    one_per_file = {scenario.file: scenario for scenario in scenarios}.values()
    found = (find_game(each.language.game).warnings(each) for each in one_per_file)
    return list(dict.fromkeys(warning for warnings in found for warning in warnings))
