"""A game that is frozen whole can't notice that its runner is gone."""

import psutil

from tests.project import eventually
from tests.running.support import LONG, SERVER, is_alive, recipe


def test_it_still_ends_with_a_runner_that_is_killed(project):
    runner = project.start_recipe(recipe(SERVER, LONG))
    project.await_step("long")
    children = psutil.Process(runner.pid).children(recursive=True)
    games = [child for child in children if "-server" in child.cmdline()]
    assert games
    try:
        for game in games:
            game.suspend()
        runner.kill()
        runner.communicate()
        eventually(lambda: not any(map(is_alive, games)))
    finally:
        for game in filter(is_alive, games):
            game.kill()
