"""This module finds the commands and MCP tools that games add."""

from contextlib import suppress
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any


def supplied_by_games(module: str, name: str) -> list[Any]:
    """Returns the value of `name` in each game's `module`, which lies beside its entry point's.

    No `Game` is loaded for it: `tmlrun --help` calls this, and must stay quick.
    """
    found = []
    for entry in entry_points(group="tmlrun.games"):
        package, spec = entry.module.rpartition(".")[0], None
        with suppress(ModuleNotFoundError):
            spec = find_spec(f"{package}.{module}") if package else None
        if spec and (value := getattr(import_module(spec.name), name, None)):
            found.append(value)
    return found
