"""Chooses the game that answers each scenario, by the settings of the scenario's own project."""

from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

from tmlrun.recipe.project import in_project_of, project_folder
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.game import Game, GameOptions, Target


class Targets:
    """Scenarios of one project and game get the same target."""

    def __init__(self, find_game: Callable[[str], Game], options: GameOptions) -> None:
        self._find_game = find_game
        self._options = options
        self._made: dict[tuple[Path, str, bool], Target] = {}

    def of(self, scenario: Scenario) -> Target:
        """Starts nothing. Raises UsageError if the game is missing or half configured."""
        game, may_simulate = scenario.language.game, scenario.header.fallback == "sim"
        # A bundle is unpacked in a throw-away folder, and runs in the project that opens it.
        with nullcontext() if self._options.carried else in_project_of(scenario.file):
            key = (project_folder(), game, may_simulate)
            if key not in self._made:
                target = self._find_game(game).target(self._options, may_simulate=may_simulate)
                self._made[key] = target
        return self._made[key]
