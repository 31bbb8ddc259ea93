"""This module compares the result of running a bundle with the result that the bundle holds."""

from collections.abc import Iterator
from dataclasses import replace

from tmlrun import events
from tmlrun.api.results import RunResult
from tmlrun.bundles.archive import Bundle
from tmlrun.bundles.comparison import compare_results, record_result, scrubber_for_events
from tmlrun.bundles.subject import read_sources
from tmlrun.reports.stream import replay
from tmlrun.scrubbing.scrubber import Scrubber, learn_recipes


def compare_with_bundle(bundle: Bundle, result: RunResult) -> Iterator[str]:
    """Yields lines that say whether the run ended as the one in the bundle did."""
    before, case = bundle.manifest.outcome, bundle.cases[0]
    if before is None:
        yield "the bundle holds no result to compare with"
        return
    # An older bundle's failure may quote a secret, which the results of this run leave out.
    scrubber = Scrubber()
    learn_recipes(list(read_sources(case).values()), scrubber)
    scrubber.learn([bundle.manifest.setup, bundle.manifest.vars])
    failures = [
        each.model_copy(update=scrubber.scrub_data(each.model_dump(include={"message", "details"})))
        for each in before.failures
    ]
    before = before.model_copy(update={"failures": failures})
    for scenario in result.scenarios:
        stream = list(replay(scenario.folder))
        finished = stream[-1]
        assert isinstance(finished, events.ScenarioFinished)
        # A flaky scenario's problems are those of the attempt that failed.
        stream[-1] = replace(finished, problems=scenario.problems)
        now = record_result(stream, case, scrubber_for_events(stream))
        yield from compare_results(before, now, finished.exit_code)
