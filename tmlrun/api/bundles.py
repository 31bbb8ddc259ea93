"""Runs a bundle like a recipe, and tells how the result compares with the bundle's own."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial

from tmlrun import events
from tmlrun.api.results import RunResult
from tmlrun.api.running import Chosen, Request
from tmlrun.bundles.comparison import comparison
from tmlrun.bundles.manifest import Outcome
from tmlrun.bundles.names import is_bundle
from tmlrun.bundles.opening import Bundle, opened_bundle
from tmlrun.bundles.outcome import outcome_of, scrubber_for
from tmlrun.bundles.subject import read_sources
from tmlrun.problems import UsageError
from tmlrun.reports.replay import replay
from tmlrun.runner.registry import find_game
from tmlrun.runner.selection import cases_of, select
from tmlrun.scrubbing.recipes import learn_recipes
from tmlrun.scrubbing.scrubber import Scrubber


@contextmanager
def chosen_from_bundle(request: Request) -> Iterator[Chosen]:
    path = next(filter(is_bundle, request.paths))
    if len(request.paths) > 1:
        raise UsageError(f"{path} is a bundle, which runs alone", "name nothing else with it")
    if request.options.attach or request.options.in_place:
        raise UsageError(
            "a bundle runs only in a throw-away save directory",
            "leave out --attach and --in-place",
        )
    with opened_bundle(path, request.overrides) as bundle:
        options = replace(request.options, carried=bundle.carried)
        cases = [case for case in cases_of(bundle.cases) if bundle.is_about(case.scenario)]
        request = replace(request, options=options, overrides=bundle.overrides)
        cases = select(cases, request.selection, find_game)
        yield Chosen(request, cases, partial(_compared_with, bundle))


def _compared_with(bundle: Bundle, result: RunResult) -> Iterator[str]:
    before, case = bundle.manifest.outcome, bundle.cases[0]
    if before is None:
        yield "the bundle holds no result to compare with"
        return
    before = _without_secrets(before, bundle)
    for scenario in result.scenarios:
        stream = list(replay(scenario.folder))
        finished = stream[-1]
        assert isinstance(finished, events.ScenarioFinished)
        # Those of a flaky one are of the attempt that failed.
        stream[-1] = replace(finished, problems=scenario.problems)
        now = outcome_of(stream, case, scrubber_for(stream))
        yield from comparison(before, now, finished.exit_code)


def _without_secrets(outcome: Outcome, bundle: Bundle) -> Outcome:
    """An older bundle's failure may quote a secret, which the results of this run leave out."""
    scrubber = Scrubber()
    learn_recipes(list(read_sources(bundle.cases[0]).values()), scrubber)
    scrubber.learn([bundle.manifest.setup, bundle.manifest.vars])
    failures = [
        each.model_copy(update=scrubber.data(each.model_dump(include={"message", "details"})))
        for each in outcome.failures
    ]
    return outcome.model_copy(update={"failures": failures})
