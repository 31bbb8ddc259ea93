"""This module finds games by name. They register in the entry point group `tmlrun.games`."""

from functools import cache
from importlib.metadata import entry_points

from tmlrun.problems import UsageError, suggest
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.nodes import Invalid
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
