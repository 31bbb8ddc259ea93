"""This module writes the text of a new recipe, for `tmlrun new`."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.formats.files import read_json
from tmlrun.games.tmodloader.formats.tmod import Mod, read_mod_source
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.configs import require_known_configs
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.inventory import enabled_mods, mod_library
from tmlrun.games.tmodloader.host.settings import Settings, read_settings, real_save_dir
from tmlrun.games.tmodloader.project.changes import (
    RECIPE_SCHEMA,
    format_schema_comment,
    render_template,
)
from tmlrun.problems import TmlrunError, UsageError
from tmlrun.recipe.document import format_yaml, to_node
from tmlrun.recipe.project import RECIPE_SUFFIXES, RECIPES_FOLDER
from tmlrun.runner.config import find_config
from tmlrun.scrubbing.personal import PersonalDetails
from tmlrun.scrubbing.scrubber import Scrubber


@dataclass
class RecipeSetup:
    """A `RecipeSetup` is the mods, the launch and the configs that a new recipe starts with."""

    mods: list[str] = field(default_factory=list)
    launch: dict[str, str] = field(default_factory=lambda: {"mode": "server"})
    configs: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """Why each mod, config or field of the user's game was left out."""
    scrubbed: list[str] = field(default_factory=list)
    """The fields of configs in which something private was replaced."""


def choose_recipe_path(name: str) -> Path:
    """Returns the path for a new recipe. A bare name goes into the project's recipes, if any."""
    path = Path(name)
    if not path.stem.strip(" .") or not name.isprintable():
        raise UsageError(f'"{name}" can\'t be the name of a recipe', "give one like boss-drops")
    if path.suffix.lower() in RECIPE_SUFFIXES:
        return path.absolute()
    settings = find_config().path
    folder = settings.parent / RECIPES_FOLDER if settings and path.name == name else Path.cwd()
    if not folder.is_dir() or Path.cwd().is_relative_to(folder):
        folder = Path.cwd()
    return folder / f"{name}.yaml"


def render_recipe(path: Path, setup: RecipeSetup) -> str:
    """Returns the text of a new recipe that is to be saved at `path`."""
    schemas = (folder / RECIPE_SCHEMA for folder in path.parents)
    schema = next((format_schema_comment(path, each) for each in schemas if each.is_file()), "")
    return schema + render_template(
        "new.yaml",
        name=_format_yaml_entry("name", path.stem),
        mods=setup.mods,
        launch=[_format_yaml_entry(*pair) for pair in setup.launch.items()],
        configs=[_format_yaml_entry(*pair) for pair in setup.configs.items()],
    )


def setup_for_own_mod() -> RecipeSetup:
    """Returns a setup on a server, or in singleplayer if only a client loads the mod under test."""
    # `tmlrun doctor` tells what is wrong with the settings or the mod.
    with suppress(TmlrunError, OSError, ValueError):
        settings = read_settings(search=False)
        name, source = settings.mod_name, settings.mod_source
        if name and source and not read_mod_source(name, source).loads_on("server"):
            return RecipeSetup(launch={"mode": "singleplayer"})
    return RecipeSetup()


def setup_from_game(settings: Settings, world: str | None, player: str | None) -> RecipeSetup:
    """Returns a singleplayer setup with the user's enabled mods and their configs."""
    save_dir = real_save_dir(settings.save_dir)
    try:
        enabled = enabled_mods(save_dir)
    except ValueError as error:
        raise UsageError(str(error), "enable your mods in the game again") from error
    setup, library = RecipeSetup(launch={"mode": "singleplayer"}), mod_library(settings)
    if world:
        setup.launch["world"] = save_layout.find_world(save_dir, world).stem
    if player:
        setup.launch["player"] = save_layout.find_character(save_dir, player).stem
    for name in (name for name in enabled if name != COMPANION):
        if name not in library.copies:
            setup.left_out.append(f"{name} is enabled, but not installed")
            continue
        mod = library.copies[name][0]
        if name != settings.mod_name:
            setup.mods.append(f"{name}>={mod.version}")
        others = [other for other in library.copies if other.startswith(f"{name}_")]
        for file in sorted(save_dir.glob(f"ModConfigs/{name}_*.json")):
            if not file.name.startswith(tuple(f"{other}_" for other in others)):
                _add_config(setup, mod, file)
    _scrub_configs(setup)
    return setup


def _scrub_configs(setup: RecipeSetup) -> None:
    """Replaces what is private in the configs, since the recipe is meant to be shared."""
    scrubber = Scrubber(PersonalDetails())
    scrubber.learn(setup.configs)
    for name, fields in setup.configs.items():
        scrubbed = scrubber.scrub_data(fields, keep_names=True)
        setup.scrubbed += [f"{key} of {name}" for key in fields if scrubbed.get(key) != fields[key]]
        setup.configs[name] = scrubbed


def _add_config(setup: RecipeSetup, mod: Mod, file: Path) -> None:
    """Adds the fields of a config file that the mod still has, and notes the others."""
    # The game keeps files and fields of a mod's older versions, which a recipe may not name.
    name = f"{mod.name}/{file.stem.removeprefix(f'{mod.name}_')}"
    try:
        if not isinstance(saved := read_json(file), dict):
            raise ValueError(f"{file} is not a config")
        require_known_configs({name: {}}, [mod])
    except (ValueError, TmlrunError) as error:
        setup.left_out.append(str(error))
        return
    for key, value in saved.items():
        try:
            require_known_configs({name: {key: value}}, [mod])
            setup.configs.setdefault(name, {})[key] = value
        except TmlrunError as error:
            setup.left_out.append(str(error))


def _format_yaml_entry(key: str, value: object) -> str:
    """Formats a key and its value as a line of YAML."""
    return format_yaml(to_node({key: _escape_templates(value)})).removesuffix("\n")


def _escape_templates(value: Any) -> Any:
    """Escapes the braces in JSON data's texts, so that a recipe sees no expression in them."""
    if isinstance(value, dict):
        return {key: _escape_templates(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_escape_templates, value))
    if isinstance(value, str):
        return re.sub(r"\{(?=[{%#])", "{{ '{' }}", value)
    return value
