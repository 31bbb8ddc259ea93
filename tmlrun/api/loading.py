"""Loads recipes with what the project's tmlrun.toml says about all of them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from tmlrun.games.registry import find_language, shared_settings
from tmlrun.problems import UsageError
from tmlrun.recipe.loader import Draft, Loaded, load


def load_recipes(files: Iterable[Path | Draft], overrides: Mapping[str, Any]) -> Loaded:
    """A mistake in tmlrun.toml is among the problems."""
    loaded = load(files, find_language, overrides)
    try:
        allowed = shared_settings().allow_log_errors
    except UsageError as error:
        return Loaded(problems=[*error.problems, *loaded.problems])
    if allowed:
        loaded.scenarios = [scenario.allowing(allowed) for scenario in loaded.scenarios]
    return loaded
