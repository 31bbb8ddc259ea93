"""`tmlrun schema`: the JSON Schema of recipes, or of tmlrun.toml."""

import json

import click

from tmlrun.recipe.schema import recipe_schema
from tmlrun.reports.console import say
from tmlrun.runner.config import config_schema
from tmlrun.runner.registry import find_game, find_language, game_names


@click.command()
@click.option("--settings", is_flag=True, help="That of tmlrun.toml instead.")
def schema(settings: bool) -> None:
    """Print the JSON Schema of recipes, for an editor."""
    if settings:
        document = config_schema(filter(None, (find_game(name).settings for name in game_names())))
    else:
        document = recipe_schema([find_language(name) for name in game_names()])
    say(json.dumps(document, indent=1))
