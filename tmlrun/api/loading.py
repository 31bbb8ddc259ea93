"""Loads recipes with what the project's tmlrun.toml says about all of them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from tmlrun.games.registry import find_game, find_language, game_names
from tmlrun.problems import UsageError
from tmlrun.recipe.loader import Draft, Loaded, load
from tmlrun.runner.config import Shared, find_config


def load_recipes(files: Iterable[Path | Draft], overrides: Mapping[str, Any]) -> Loaded:
    """A mistake in tmlrun.toml is among the problems."""
    loaded = load(files, find_language, overrides)
    try:
        allowed = _shared_settings().allow_log_errors
    except UsageError as error:
        return Loaded(problems=[*error.problems, *loaded.problems])
    for index, scenario in enumerate(loaded.scenarios if allowed else ()):
        both = {"allow_log_errors": (*scenario.header.allow_log_errors, *allowed)}
        loaded.scenarios[index] = replace(scenario, header=scenario.header.model_copy(update=both))
    return loaded


def _shared_settings() -> Shared:
    config = find_config()
    tables = config.root.entries.keys() - Shared.field_keys()
    names = game_names() if tables else []
    # Only an unknown key, whose advice may name any table, is worth loading every game for.
    wanted = [name for name in names if name in tables or not tables.issubset(names)]
    return config.shared(filter(None, (find_game(name).settings for name in wanted)))
