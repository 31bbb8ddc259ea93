"""Loads recipes, each with what its own project's tmlrun.toml says about all recipes."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.loader import Draft, Loaded, load
from tmlrun.recipe.project import in_project_of, project_folder
from tmlrun.runner.registry import find_language, shared_settings


def load_recipes(files: Iterable[Path | Draft], overrides: Mapping[str, Any]) -> Loaded:
    """A mistake in a tmlrun.toml is among the problems."""
    files = list(files)
    loaded = load(files, find_language, overrides)
    by_project: dict[Path, tuple[str, ...]] = {}
    allowed: dict[Path, tuple[str, ...]] = {}
    problems: list[Problem] = []
    for file in (each.file if isinstance(each, Draft) else each for each in files):
        with in_project_of(file):
            if (project := project_folder()) not in by_project:
                try:
                    by_project[project] = shared_settings().allow_log_errors
                except UsageError as error:
                    by_project[project] = ()
                    problems += error.problems
        allowed[file] = by_project[project]
    if problems:
        return Loaded(problems=[*dict.fromkeys(problems), *loaded.problems])
    loaded.scenarios = [
        scenario.allowing(allowed[scenario.file]) if allowed[scenario.file] else scenario
        for scenario in loaded.scenarios
    ]
    return loaded
