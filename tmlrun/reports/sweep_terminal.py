"""This module prints a sweep: its progress, and then its findings and a table by kind."""

import textwrap
import time
from dataclasses import replace
from pathlib import Path

import click

from tmlrun import events
from tmlrun.reports.console import Console
from tmlrun.reports.findings import Finding, SweepSummary, problems_by_finding
from tmlrun.reports.formatting import format_problem, join_first_few, printable
from tmlrun.reports.tally import RunTally
from tmlrun.reports.terminal import format_run_summary

_QUIET_SECONDS = 10


class SweepTerminal:
    """A `SweepTerminal` keeps one line of progress, and names each finding as it is made."""

    def __init__(self) -> None:
        self._console = Console()
        self._run = RunTally()
        self._results = Path()
        self._doing = ""
        self._named: set[str] = set()
        self._started_at = time.monotonic()
        self._last_line_at = self._started_at - _QUIET_SECONDS

    def views(self, results: Path) -> dict[str, events.Listener]:
        self._results = results
        return {"the terminal view": self._show}

    def show_planning(self, event: events.Event) -> None:
        """Shows an event of the start that lists the mod's content."""
        if isinstance(event, events.ScenarioStarted | events.Progress):
            waiting = f": {event.text}" if isinstance(event, events.Progress) else ""
            self._show_progress(f"Listing the mod's content{waiting}")

    def clear_status(self) -> None:
        self._console.clear_status()

    def _show(self, event: events.Event) -> None:
        run = self._run
        run.add(event)
        match event:
            case events.ScenarioStarted():
                number = len(run.scenarios) + (event.attempt == 1)
                again = ", again in a fresh game" if event.attempt > 1 else ""
                self._doing = f"{number:,}/{run.started.scenarios:,} {event.name}{again}"
                self._show_progress(self._doing)
            case events.Progress():
                self._show_progress(f"{self._doing}: {event.text}")
            case events.ScenarioFinished(will_retry=False) if event.exit_code:
                for name in problems_by_finding(run.scenarios[-1]).keys() - self._named:
                    self._named.add(name)
                    self._print(f"{click.style('Found', fg='red')} {printable(name)}")
            case events.RunFinished():
                self.clear_status()
                self._show_summary(SweepSummary(run))

    def _print(self, text: str = "") -> None:
        self._last_line_at = time.monotonic()
        self._console.print_line(text)

    def _show_progress(self, text: str) -> None:
        if self._console.is_live:
            self._console.show_status(printable(text), self._started_at)
        elif time.monotonic() - self._last_line_at >= _QUIET_SECONDS:
            self._print(printable(text)[:160])

    def _show_summary(self, summary: SweepSummary) -> None:
        for finding in summary.findings:
            self._show_finding(finding)
        self._print()
        for result in self._run.scenarios:
            if result.finished.status == "flaky":
                self._print(printable(f"{result.started.name} is {result.finished.reason}"))
        for reason, names in summary.not_run.items():
            self._print(printable(f"{len(names):5,} {reason}"))
            self._print(click.style(printable(f"      {join_first_few(names)}"), dim=True))
        self._print()
        columns = summary.outcomes
        width = max(map(len, summary.kinds), default=0)
        self._print("  ".join([" " * width, *columns]))
        for kind, counts in summary.kinds.items():
            cells = (f"{counts[each] or '-':>{len(each)}}" for each in columns)
            self._print("  ".join([printable(kind).ljust(width), *cells]))
        self._print(f"\n{format_run_summary(self._run, summary.text)}")
        self._print(f"Report: {printable(str(self._results / 'index.html'))}")

    def _show_finding(self, finding: Finding) -> None:
        result = finding.shown_by
        title = click.style(printable(finding.name), bold=True)
        if finding.is_accepted:
            self._print(f"\n{title}\n  {printable(result.finished.reason or 'accepted')}")
            return
        self._print(f"\n{title}")
        self._print(textwrap.indent(format_problem(replace(finding.problem, span=None)), "  "))
        self._print(f"  Shown by: {printable(join_first_few(finding.subjects))}")
        if result.finished.repro:
            recipe = self._results / result.folder / events.REPRO_FILE
            self._print(f"  Recipe:   {printable(str(recipe))}")
