"""This module loads the games of the entry point group `tmlrun.games`, and recipes for them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from tmlrun.problems import Problem, UsageError, suggest
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.loader import Draft, Loaded, load
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.project import in_project_of, project_folder_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Language
from tmlrun.runner.config import SharedSettings, find_config
from tmlrun.runner.game import Game


def game_names() -> list[str]:
    """Returns the names of the installed games, with the default one first."""
    names = entry_points(group="tmlrun.games").names
    return sorted(names, key=lambda name: (name != DEFAULT_GAME, name))


@cache
def find_game(name: str) -> Game:
    """Loads the game that a recipe names. Raises `Invalid` if there is none."""
    for entry in entry_points(group="tmlrun.games", name=name):
        game: Game = entry.load()()
        return game
    raise Invalid(f'there is no game "{name}"', suggest(name, game_names()))


def working_games() -> list[Game]:
    """Loads every installed game that can be imported: a broken one fails only its own recipes."""
    games = []
    for name in game_names():
        with suppress(Exception):
            games.append(find_game(name))
    return games


def find_game_for_flag(name: str) -> Game:
    """Loads the game that a flag names. Raises UsageError if there is none."""
    try:
        return find_game(name)
    except Invalid as error:
        raise UsageError.of(error.problems) from None


def find_language(name: str) -> Language:
    return find_game(name).language


def shared_settings() -> SharedSettings:
    """Validates the project's tmlrun.toml, and returns the settings that apply to all games."""
    config = find_config()
    tables = config.root.entries.keys() - SharedSettings.field_keys()
    names = game_names() if tables else []
    # Only an unknown key, whose advice may name any table, is worth loading every game for.
    wanted = [name for name in names if name in tables or not tables.issubset(names)]
    return config.validate(filter(None, (find_game(name).settings for name in wanted)))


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
