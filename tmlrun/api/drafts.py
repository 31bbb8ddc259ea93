"""Checks and runs a whole recipe that is given as text.

It counts as a file in the current folder: includes and saves are found from there, and must be
inside the current project.
"""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tmlrun.api.loading import load_recipes
from tmlrun.api.results import RunResult
from tmlrun.api.running import Request, Run, Views
from tmlrun.problems import UsageError
from tmlrun.recipe.loader import Draft, Loaded
from tmlrun.runner.cancelling import CancelledBy
from tmlrun.runner.game import GameOptions
from tmlrun.runner.registry import find_game
from tmlrun.runner.selection import cases_of
from tmlrun.runner.suite import Planner

_CALLED = "<recipe>"


def check_text(text: str, overrides: Mapping[str, Any] | None = None) -> Loaded:
    """Needs no game and raises nothing: the recipe is valid if `problems` is empty."""
    return load_recipes([Draft(Path(_CALLED), text)], overrides or {})


def run_text(
    text: str,
    options: GameOptions,
    *,
    overrides: Mapping[str, Any] | None = None,
    out: Path | None = None,
    views: Views = lambda results: {},
    cancel: threading.Event | None = None,
) -> RunResult:
    """Runs it from cold, on this thread, with the reports of `tmlrun run`. Prints nothing.

    UsageError means that nothing was started. Setting `cancel`, from any thread, acts as one
    Ctrl-C: `finally` runs, the saves are restored, and the exit code is 130. For progress, let
    `views` give a listener, which is called on this thread.
    """
    loaded = check_text(text, overrides)
    if loaded.problems:
        raise UsageError.of(loaded.problems)
    jobs = Planner(find_game, options).plan(cases_of(loaded.scenarios))
    run = Run(Request([Path(_CALLED)], options=options, out=out), views)
    suite = run.suite
    suite.interrupts = CancelledBy(cancel or threading.Event())
    with run.held, suite.interrupts.caught():
        suite.start(len(jobs))
        for job in jobs:
            if not suite.is_stopped:
                suite.run(job)
        return run.finish()
