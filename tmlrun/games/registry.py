"""Finds a game by its name. Games register in the entry point group `tmlrun.games`."""

from functools import cache
from importlib.metadata import entry_points

from tmlrun.problems import UsageError, suggest
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.nodes import Invalid
from tmlrun.recipe.step import Language
from tmlrun.runner.game import Game


def game_names() -> list[str]:
    names = entry_points(group="tmlrun.games").names
    return sorted(names, key=lambda name: (name != DEFAULT_GAME, name))


@cache
def find_game(name: str) -> Game:
    for entry in entry_points(group="tmlrun.games", name=name):
        game: Game = entry.load()()
        return game
    raise Invalid(f'there is no game "{name}"', suggest(name, game_names()))


def game_named(name: str) -> Game:
    """For a name from a flag, and not from a recipe."""
    try:
        return find_game(name)
    except Invalid as error:
        raise UsageError.of(error.problems) from None


def find_language(name: str) -> Language:
    return find_game(name).language
