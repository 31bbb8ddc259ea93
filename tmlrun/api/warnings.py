"""Gathers what each game finds doubtful in recipes that are valid."""

from collections.abc import Iterable

from tmlrun.problems import Problem
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.registry import find_game


def warnings_about(scenarios: Iterable[Scenario]) -> list[Problem]:
    one_per_file = {scenario.file: scenario for scenario in scenarios}.values()
    found = (find_game(each.language.game).warnings(each) for each in one_per_file)
    return list(dict.fromkeys(warning for warnings in found for warning in warnings))
