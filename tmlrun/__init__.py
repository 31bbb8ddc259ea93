"""Test a running game with declarative YAML recipes."""

from importlib import import_module

__version__ = "0.1.0"
__all__ = ["Problem", "RunResult", "ScenarioInfo", "ScenarioResult", "UsageError", "load", "run"]

# Imported at first use, so that start-up and the simulator stay fast. Types are in __init__.pyi.
_MODULES = {
    **dict.fromkeys(("load", "run"), "api.running"),
    **dict.fromkeys(("RunResult", "ScenarioInfo", "ScenarioResult"), "api.results"),
    **dict.fromkeys(("Problem", "UsageError"), "problems"),
}


def __getattr__(name: str) -> object:
    """Imports a public name from its module, the first time that it is used."""
    if name not in _MODULES:
        raise AttributeError(f"module 'tmlrun' has no attribute {name!r}")
    return getattr(import_module(f"tmlrun.{_MODULES[name]}"), name)
