"""A job as a worker gets it: the way to load the scenario again, since one can't be sent."""

import atexit
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from tmlrun.api.loading import load_recipes
from tmlrun.events import Listener
from tmlrun.problems import SetupError
from tmlrun.processes import keeper
from tmlrun.recipe.files import shown
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.game import GameOptions
from tmlrun.runner.interrupts import Interrupts
from tmlrun.runner.registry import find_game
from tmlrun.runner.reuse import Link, Shelf, Turn
from tmlrun.runner.scenario_run import run_scenario
from tmlrun.runner.suite import Job
from tmlrun.runner.targets import Targets


@dataclass(frozen=True)
class Recipe:
    file: Path
    overrides: Mapping[str, Any] = field(compare=False)
    """The same throughout a worker's life."""


@dataclass(frozen=True)
class Task:
    recipe: Recipe
    number: int
    name: str
    folder: Path
    options: GameOptions
    link: Link | None

    def __call__(self, emit: Listener, interrupts: Interrupts) -> None:
        scenarios = _scenarios(self.recipe)[self.number : self.number + 1]
        if [(each.name, each.header.skip) for each in scenarios] != [(self.name, None)]:
            raise SetupError(f"{shown(self.recipe.file)} changed during the run", "run it again")
        [scenario] = scenarios
        target = Targets(find_game, self.options).of(scenario)
        self.folder.mkdir(exist_ok=True)
        turn = Turn(_shelf(), self.link) if self.link else None
        run_scenario(scenario, target, self.folder, emit, interrupts, turn=turn)


def task_maker(
    results: Path, overrides: Mapping[str, Any], options: GameOptions
) -> Callable[[Job], Task]:
    def task_of(job: Job) -> Task:
        case = job.case
        recipe = Recipe(case.scenario.file, overrides)
        folder = results / case.folder
        return Task(recipe, case.number, case.scenario.name, folder, options, job.link)

    return task_of


@cache
def _shelf() -> Shelf:
    """The worker's own."""
    # Started first, so that it is still there when the shelf is closed.
    keeper.start()
    shelf = Shelf()
    atexit.register(shelf.close)
    return shelf


@lru_cache(maxsize=8)
def _scenarios(recipe: Recipe) -> list[Scenario]:
    return load_recipes([recipe.file], recipe.overrides).scenarios
