"""Test a running game with declarative YAML recipes."""

from importlib import import_module

__version__ = "0.1.0"
__all__ = ["Problem", "RunResult", "ScenarioInfo", "ScenarioResult", "UsageError", "load", "run"]

# Imported at first use, so that start-up and the simulator stay fast. Types are in __init__.pyi.
_HOMES = {
    **dict.fromkeys(("load", "run"), "api.public"),
    **dict.fromkeys(("RunResult", "ScenarioInfo", "ScenarioResult"), "api.results"),
    **dict.fromkeys(("Problem", "UsageError"), "problems"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'tmlrun' has no attribute {name!r}")
    return getattr(import_module(f"tmlrun.{_HOMES[name]}"), name)
