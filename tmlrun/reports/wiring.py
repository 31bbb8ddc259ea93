"""Which reports a run writes. The keys name them in the message for one that fails."""

from functools import partial
from pathlib import Path

from tmlrun.events import Listener
from tmlrun.reports.json_reports import JsonReport, write_summary
from tmlrun.reports.outcomes import at_the_end
from tmlrun.reports.stream import RunStream, ScenarioStream


def scenario_reports(results: Path) -> dict[str, Listener]:
    """All that is written inside a scenario's folder. They ignore the run's own events."""
    return {
        "a scenario's events.jsonl": ScenarioStream(results),
        "report.json": JsonReport(lambda started: results / started.folder),
    }


def run_reports(results: Path) -> dict[str, Listener]:
    """Feed them one scenario after another, with all its attempts, live or replayed."""
    return {
        "the run's events.jsonl": RunStream(results),
        "summary.json": at_the_end(partial(write_summary, results)),
    }
