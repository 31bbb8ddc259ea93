"""Which reports a run writes. The keys name them in the message for one that fails."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tmlrun.events import Listener, ScenarioStarted
from tmlrun.reports import github
from tmlrun.reports.json_reports import JsonReport, write_summary
from tmlrun.reports.junit import write_junit
from tmlrun.reports.outcomes import at_the_end
from tmlrun.reports.pages import ScenarioPage, write_index
from tmlrun.reports.stream import RunStream, ScenarioStream


def scenario_reports(results: Path) -> dict[str, Listener]:
    """All that is written inside a scenario's folder. They ignore the run's own events."""
    return {
        "a scenario's events.jsonl": ScenarioStream(results),
        **drawn_for_scenario(lambda started: results / started.folder),
    }


def run_reports(results: Path) -> dict[str, Listener]:
    """Feed them one scenario after another, with all its attempts, live or replayed."""
    reports: dict[str, Listener] = {"the run's events.jsonl": RunStream(results)}
    reports |= drawn_for_run(results)
    if os.environ.get("GITHUB_ACTIONS") == "true":
        reports["GitHub's annotations"] = at_the_end(github.annotate)
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            reports["the job summary"] = at_the_end(partial(github.append_summary, Path(summary)))
    return reports


def drawn_for_scenario(folder_of: Callable[[ScenarioStarted], Path]) -> dict[str, Listener]:
    return {"report.json": JsonReport(folder_of), "report.html": ScenarioPage(folder_of)}


def drawn_for_run(results: Path) -> dict[str, Listener]:
    return {
        "summary.json": at_the_end(partial(write_summary, results)),
        "junit.xml": at_the_end(partial(write_junit, results)),
        "index.html": at_the_end(partial(write_index, results)),
    }
