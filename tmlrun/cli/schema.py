"""`tmlrun schema`: the JSON Schema of recipes."""

import json

import click

from tmlrun.games.registry import find_language, game_names
from tmlrun.recipe.schema import recipe_schema
from tmlrun.reports.console import say


@click.command()
def schema() -> None:
    """Print the JSON Schema of recipes, for an editor."""
    say(json.dumps(recipe_schema([find_language(name) for name in game_names()]), indent=1))
