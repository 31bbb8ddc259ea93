"""`tmlrun new`: the start of a recipe."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tmlrun.games.tmodloader.formats.tmod import Mod, read_source
from tmlrun.games.tmodloader.host import save_layout
from tmlrun.games.tmodloader.host.configs import require_known
from tmlrun.games.tmodloader.host.install import COMPANION
from tmlrun.games.tmodloader.host.inventory import enabled_mods, library_of, read_json
from tmlrun.games.tmodloader.host.settings import Settings, read_settings, real_save_dir
from tmlrun.games.tmodloader.project.rendering import RECIPE_SCHEMA, RECIPES, render, schema_line
from tmlrun.problems import TmlrunError, UsageError
from tmlrun.recipe.files import SUFFIXES
from tmlrun.recipe.writing import as_yaml, node_of
from tmlrun.runner.config import find_config
from tmlrun.scrubbing.personal import PersonalDetails
from tmlrun.scrubbing.scrubber import Scrubber


@dataclass
class Start:
    """What a recipe starts from."""

    mods: list[str] = field(default_factory=list)
    launch: dict[str, str] = field(default_factory=lambda: {"mode": "server"})
    configs: dict[str, dict[str, Any]] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    """Why the user's game has something that this hasn't."""
    scrubbed: list[str] = field(default_factory=list)
    """The fields of configs in which something private was replaced."""


def recipe_path(name: str) -> Path:
    """A bare name goes into the project's folder of recipes, if there is one."""
    path = Path(name)
    if not path.stem.strip(" .") or not name.isprintable():
        raise UsageError(f'"{name}" can\'t be the name of a recipe', "give one like boss-drops")
    if path.suffix.lower() in SUFFIXES:
        return path.absolute()
    settings = find_config().path
    folder = settings.parent / RECIPES if settings and path.name == name else Path.cwd()
    return (
        folder if folder.is_dir() and not Path.cwd().is_relative_to(folder) else Path.cwd()
    ) / f"{name}.yaml"


def recipe_text(path: Path, start: Start) -> str:
    schemas = (folder / RECIPE_SCHEMA for folder in path.parents)
    schema = next((schema_line(path, each) for each in schemas if each.is_file()), "")
    return schema + render(
        "new.yaml",
        name=_entry("name", path.stem),
        mods=start.mods,
        launch=[_entry(*pair) for pair in start.launch.items()],
        configs=[_entry(*pair) for pair in start.configs.items()],
    )


def for_own_mod() -> Start:
    """Starts on a server, unless the mod under test is one that only a client loads."""
    # `tmlrun doctor` tells what is wrong with the settings or the mod.
    with suppress(TmlrunError, OSError, ValueError):
        settings = read_settings(search=False)
        name, source = settings.mod_name, settings.mod_source
        if name and source and not read_source(name, source).loads_on("server"):
            return Start(launch={"mode": "singleplayer"})
    return Start()


def from_game(settings: Settings, world: str | None, player: str | None) -> Start:
    """The enabled mods with their configs, in singleplayer. Only reads."""
    save_dir = real_save_dir(settings.save_dir)
    try:
        enabled = enabled_mods(save_dir)
    except ValueError as error:
        raise UsageError(str(error), "enable your mods in the game again") from error
    start, library = Start(launch={"mode": "singleplayer"}), library_of(settings)
    if world:
        start.launch["world"] = save_layout.find_world(save_dir, world).stem
    if player:
        start.launch["player"] = save_layout.find_character(save_dir, player).stem
    for name in (name for name in enabled if name != COMPANION):
        if name not in library.copies:
            start.left_out.append(f"{name} is enabled, but not installed")
            continue
        mod = library.copies[name][0]
        if name != settings.mod_name:
            start.mods.append(f"{name}>={mod.version}")
        others = [other for other in library.copies if other.startswith(f"{name}_")]
        for file in sorted(save_dir.glob(f"ModConfigs/{name}_*.json")):
            if not file.name.startswith(tuple(f"{other}_" for other in others)):
                start.configs.update(_config(mod, file, start.left_out))
    _scrub_configs(start)
    return start


def _scrub_configs(start: Start) -> None:
    """The recipe is for a bug report, or for a repository."""
    scrubber = Scrubber(PersonalDetails())
    scrubber.learn(start.configs)
    for name, fields in start.configs.items():
        scrubbed = scrubber.data(fields, keep_names=True)
        start.scrubbed += [f"{key} of {name}" for key in fields if scrubbed.get(key) != fields[key]]
        start.configs[name] = scrubbed


def _config(mod: Mod, file: Path, left_out: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The game keeps files and fields of a mod's older versions, which a recipe may not name."""
    name = f"{mod.name}/{file.stem.removeprefix(f'{mod.name}_')}"
    try:
        if not isinstance(saved := read_json(file), dict):
            raise ValueError(f"{file} is not a config")
        require_known({name: {}}, [mod])
    except (ValueError, TmlrunError) as error:
        left_out.append(str(error))
        return
    fields = {}
    for key, value in saved.items():
        try:
            require_known({name: {key: value}}, [mod])
            fields[key] = value
        except TmlrunError as error:
            left_out.append(str(error))
    if fields:
        yield name, fields


def _entry(key: str, value: object) -> str:
    return as_yaml(node_of({key: _as_data(value)})).removesuffix("\n")


def _as_data(value: Any) -> Any:
    """So that a text with braces is not taken for an expression."""
    if isinstance(value, dict):
        return {key: _as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_as_data, value))
    if isinstance(value, str):
        return re.sub(r"\{(?=[{%#])", "{{ '{' }}", value)
    return value
