"""This is the plugin behind `pytest --tmlrun`. Every pytest run imports it, so it stays light."""

from pathlib import Path

import pytest

_SWITCHES = {
    "sim": "use the simulator in place of the game",
    "sim-base": "use the simulator, with tmodloader-mcp's responder",
    "bot": "play singleplayer on a bot in a dedicated server, with no client",
    "attach": "drive a game that is already running",
    "unprotected": "when attached, leave out snapshot, restore, stop and restart",
    "in-place": "run in the real save directory",
    "trust": "let recipes from outside your own project write a mod's state and call into it",
    "no-client": "skip the scenarios that need a client",
    "no-overlap": "start no game while another scenario runs",
    "fail-on-flaky": "fail a scenario that passes only when it is run again",
}


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("tmlrun", "tmlrun recipes").addoption
    add("--tmlrun", action="store_true", help="collect each scenario of each recipe as a test")
    for name, text in _SWITCHES.items():
        add(f"--tmlrun-{name}", action="store_true", help=text)
    add("--tmlrun-var", action="append", default=[], metavar="NAME=VALUE", help="override a var")
    add("--tmlrun-coverage", action="store_true", help="report which of the mod's methods ran")
    add("--tmlrun-seed", type=int, metavar="N", help="seed every scenario with N")
    add("--tmlrun-world-seeds", metavar="LIST", help="run each in a world from each of these seeds")
    add("--tmlrun-retries", type=int, default=0, metavar="N", help="further runs after a failure")
    add("--tmlrun-require", type=int, default=0, metavar="N", help="fail if fewer scenarios ran")
    add("--tmlrun-out", type=Path, metavar="DIR", help="where results go")


def pytest_configure(config: pytest.Config) -> None:
    required = config.getoption("tmlrun_require")
    if required < 0:
        raise pytest.UsageError("--tmlrun-require takes how many scenarios must run")
    if config.getoption("tmlrun"):
        from tmlrun.pytest_plugin.recipes import RecipePlugin, SummaryPlugin

        config.pluginmanager.register(RecipePlugin(config), "tmlrun-recipes")
        config.pluginmanager.register(SummaryPlugin(required), "tmlrun-summary")
    elif required:
        raise pytest.UsageError("--tmlrun-require counts recipes: add --tmlrun to collect them")
