"""Fills in the templates. Their marks are `<< >>`, since `{{ }}` is what they must print."""

import json
import os
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

RECIPES = "playtests"
"""Not `recipes`: to Windows and to buildIgnore that is a mod's `Recipes`, which holds code."""
RECIPE_SCHEMA, SETTINGS_SCHEMA = ".schemas/recipe.schema.json", ".schemas/tmlrun.schema.json"


def render(template: str, **values: object) -> str:
    environment = Environment(
        "<%", "%>", "<<", ">>", "<#", "#>",
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )  # fmt: skip
    environment.filters["quoted"] = lambda value: json.dumps(str(value), ensure_ascii=False)
    environment.filters["literal"] = lambda text: text.replace("${{", "${{ '${{' }}")
    return environment.get_template(f"{template}.jinja").render(values)


def schema_line(recipe: Path, schema: Path) -> str:
    way = Path(os.path.relpath(schema, recipe.parent)).as_posix()
    return f"# yaml-language-server: $schema={way}\n"
