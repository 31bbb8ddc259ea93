"""Runs scenarios one after another, once it is known that each of them can run."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from tmlrun import __version__
from tmlrun.events import Listener, RunFinished, RunStarted
from tmlrun.exit_codes import ExitCode, worst
from tmlrun.problems import Problem, UsageError
from tmlrun.recipe.preview import Preview
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.file_names import FileNames
from tmlrun.runner.game import Game, GameOptions, Target
from tmlrun.runner.interrupts import Interrupts
from tmlrun.runner.scenario_run import now, run_scenario


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    target: Target | None
    """None for a scenario that is skipped."""
    folder: str


def plan(
    scenarios: Sequence[Scenario], find_game: Callable[[str], Game], options: GameOptions
) -> list[Job]:
    """Finds the game for each scenario. Raises UsageError with all that they can't do."""

    @cache
    def target_for(game: str, may_simulate: bool) -> Target:
        return find_game(game).target(options, may_simulate=may_simulate)

    jobs, names = [], FileNames()
    problems: list[Problem] = []
    for scenario in scenarios:
        target = None
        if not scenario.header.skip:
            target = target_for(scenario.language.game, scenario.header.fallback == "sim")
            problems += target.review(scenario, Preview(scenario).uses)
        jobs.append(Job(scenario, target, names.claim(scenario.name)))
    if problems:
        raise UsageError.of(dict.fromkeys(problems))
    return jobs


def run_suite(jobs: Sequence[Job], results: Path, emit: Listener) -> ExitCode:
    started, interrupts = time.monotonic(), Interrupts()
    finished = []
    with interrupts.caught():
        emit(RunStarted(__version__, now(), len(jobs)))
        for job in jobs:
            if interrupts.count:
                break
            folder = results / job.folder
            finished.append(run_scenario(job.scenario, job.target, folder, emit, interrupts))
        codes = [scenario.exit_code for scenario in finished]
        if interrupts.count:
            codes.append(ExitCode.INTERRUPTED)
        if all(scenario.status == "skipped" for scenario in finished):
            codes.append(ExitCode.INVALID)
        duration_ms = round((time.monotonic() - started) * 1000, 1)
        emit(RunFinished(worst(codes), duration_ms, len(jobs) - len(finished)))
    return worst(codes)
