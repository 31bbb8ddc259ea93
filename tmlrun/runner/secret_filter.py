"""Keeps secrets out of a scenario's results, which CI publishes, and off the terminal."""

from functools import partial
from pathlib import Path

from tmlrun.events import Event, Listener, ScenarioFinished
from tmlrun.processes import keeper
from tmlrun.recipe.scenario import Scenario
from tmlrun.scrubbing.recipes import scrubber_for_recipe
from tmlrun.scrubbing.results import learn_event, scrub_logs, scrubbed_event


class SecretFilter:
    """Passes a scenario's events on without secrets, and scrubs its logs when it finishes.

    The logs wait until then, since the game writes to them and checks read them. If this process
    is killed first, the keeper scrubs them.
    """

    def __init__(self, emit: Listener, folder: Path, scenario: Scenario) -> None:
        self.scrubber = scrubber_for_recipe(scenario.files)
        self.scrubber.learn(scenario.variables)
        self._emit = emit
        self._folder = folder
        keeper.scrub_if_killed(folder)
        self.scrubber.report_to(partial(keeper.scrub_if_killed, folder))

    def __call__(self, event: Event) -> None:
        learn_event(event, self.scrubber)
        if isinstance(event, ScenarioFinished):
            scrub_logs(self._folder, self.scrubber)
            keeper.has_been_scrubbed(self._folder)
        self._emit(scrubbed_event(event, self.scrubber))
