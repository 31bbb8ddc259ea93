"""This module prints a run on the terminal as it happens."""

import textwrap
import time
from collections import defaultdict
from functools import partial
from pathlib import Path

import click

from tmlrun import events
from tmlrun.reports import formatting
from tmlrun.reports.console import Console
from tmlrun.reports.formatting import format_duration, join_first_few, printable, truncate
from tmlrun.reports.tally import FAILING, AttemptResult, RunTally, Substitute

_MARKS = {
    "passed": ("ok", "green"),
    "failed": ("FAIL", "red"),
    "error": ("ERROR", "red"),
    "skipped": ("skip", "yellow"),
    "xfailed": ("xfail", "yellow"),
    "flaky": ("flaky", "yellow"),
}
_PASSES_SHOWN = 3
_QUIET_SECONDS = 15
_dim = partial(click.style, dim=True)


class Terminal:
    """A `Terminal` is the listener that prints each step, each scenario's end and a summary."""

    def __init__(self, results: Path, *, verbose: bool) -> None:
        self._console = Console()
        self._results = results
        self._verbose = verbose
        self._running: dict[int, events.StepStarted] = {}
        self._run = RunTally()
        self._last_line_at = self._step_started_at = time.monotonic()

    def __call__(self, event: events.Event) -> None:
        known_substitutes = len(self._run.current_substitutes)
        self._run.add(event)
        match event:
            case events.ScenarioStarted():
                self._show_scenario_start(event)
            case events.GameAnswered():
                self._warn_of(self._run.current_substitutes[known_substitutes:])
            case events.StepStarted():
                self._show_step_start(event)
            case events.StepFinished():
                self._show_step_result(self._running.pop(event.step), event)
            case events.Progress():
                self._show_progress(event.text)
            case events.Note():
                self._print(_dim(f"        {printable(event.text)}"))
            case events.ScenarioFinished():
                self._show_scenario_result(event)
            case events.RunFinished():
                self._show_run_summary()

    def _print(self, text: str = "") -> None:
        self._last_line_at = time.monotonic()
        self._console.print_line(text)

    def _show_progress(self, text: str) -> None:
        """Shows what a wait is for: in the status line, or as a line after a long silence."""
        if self._console.is_live:
            self._console.show_status(printable(text), self._step_started_at)
        elif time.monotonic() - self._last_line_at > _QUIET_SECONDS:
            self._print(f"        {printable(text)[:160]}")

    def _warn_of(self, substitutes: list[Substitute]) -> None:
        for each in substitutes:
            text = f"  {each.label.upper()}: this is tmlrun's {each.name}, not {each.replaces}"
            self._print(click.style(text, fg="magenta"))

    def _show_scenario_start(self, event: events.ScenarioStarted) -> None:
        self._step_started_at = time.monotonic()
        title = click.style(printable(event.name), bold=True)
        again = f"  (attempt {event.attempt})" if event.attempt > 1 else ""
        self._print(f"{title}  {_dim(printable(event.file))}{again}")
        self._warn_of(self._run.current_substitutes)

    def _is_step_shown(self, step: events.StepStarted) -> bool:
        """Tells whether to print a step. Unless verbose, only a loop's first passes are printed."""
        return self._verbose or max(step.passes, default=0) < _PASSES_SHOWN

    def _show_step_start(self, step: events.StepStarted) -> None:
        self._running[step.step], self._step_started_at = step, time.monotonic()
        label = "  " * step.depth + _format_step_label(step)
        if step.holds_steps and self._is_step_shown(step):
            self._print(f"        {label}")
        if self._console.is_live:
            self._console.show_status(label, self._step_started_at)

    def _show_step_result(self, step: events.StepStarted, event: events.StepFinished) -> None:
        is_uneventful = event.status in ("passed", "skipped") and not event.problems
        if is_uneventful and not self._is_step_shown(step):
            return
        mark, colour = _MARKS[event.status]
        label = f"end of {step.kind}" if step.holds_steps else _format_step_label(step)
        remarks = [
            truncate(printable(event.summary), 200),
            "unsynchronised" if event.unsynchronised else "",
            format_duration(event.duration_ms),
        ]
        aside = _dim(f"({'; '.join(filter(None, remarks))})")
        self._print(f"  {click.style(f'{mark:5}', fg=colour)} {'  ' * step.depth}{label}  {aside}")

    def _show_scenario_result(self, event: events.ScenarioFinished) -> None:
        self._console.clear_status()
        result = self._run.scenarios[-1]
        problems = () if result.same_cause_as else event.problems
        for problem in problems:
            self._print(f"\n{textwrap.indent(formatting.format_problem(problem), '  ')}")
        remark = formatting.pluralize(event.checks, "check")
        if result.same_cause_as:
            remark = formatting.format_same_cause(printable(result.same_cause_as))
        elif event.status == "passed" and not event.checks:
            remark = "but it checked nothing"
        elif event.needs_client:
            remark = f"it {event.status_text}, so it counts as not run"
        elif event.status in ("skipped", "xfailed"):
            remark = printable(event.reason)
        elif event.status == "flaky" and event.reason:
            remark += f"; {printable(event.reason)}"
        elif event.status == "flaky":
            remark += f"; it passed only at attempt {result.started.attempt}"
        if event.will_retry:
            remark += "; trying again"
        for caveat in event.caveats:
            remark += click.style(f"; caveat: {printable(caveat)}", fg="yellow")
        colour = "yellow" if result.passed_with_caveats else _MARKS[event.status][1]
        status = click.style(event.status, fg=colour, bold=True)
        if result.bot:
            status += " on the bot"
        if problems:
            self._print()
        self._print(f"  {status} in {format_duration(event.duration_ms)}, {remark}\n")

    def _show_run_summary(self) -> None:
        self._console.clear_status()
        sharing = defaultdict(list)
        for result in self._run.scenarios:
            sharing[result.same_cause_as].append(result.started.name)
        for result in self._run.scenarios:
            went_wrong = result.finished.status in (*FAILING, "flaky") or result.earlier
            if (went_wrong or result.finished.needs_client) and not result.same_cause_as:
                self._recap_failure(result)
                if others := sharing.pop(result.started.name, None):
                    self._print(f"      the same cause ended {printable(join_first_few(others))}")
        self._print(format_run_summary(self._run))
        self._print(f"Results: {printable(str(self._results))}")
        self._print(f"Report:  {printable(str(self._results / 'index.html'))}")

    def _recap_failure(self, result: AttemptResult) -> None:
        """Prints where a scenario went wrong, and the path of each attempt's report."""
        mark, colour = _MARKS[result.finished.status]
        attempts = [*result.earlier, result]
        spans = (problem.span for each in attempts[::-1] for problem in each.finished.problems)
        place = next(filter(None, spans), result.started.file)
        named = printable(f"{result.started.name}  {place}")
        self._print(f"{click.style(f'{mark:5}', fg=colour)} {named}")
        if result.is_order_dependent or result.finished.needs_client:
            self._print(f"      {printable(result.finished.reason)}")
        for attempt in attempts:
            which = f"attempt {attempt.started.attempt}: " if result.earlier else ""
            page = self._results / attempt.folder / "report.html"
            self._print(_dim(f"      {which}{printable(str(page))}"))
        if result.replay:
            self._print(f"      {formatting.format_replay(result.replay)}")


def format_run_summary(run: RunTally, counts: str = "") -> str:
    """Formats a run's counts and time in colour, with a line below for each caveat."""
    colour = {"failed": "red", "caveat": "yellow", "passed": "green"}[run.overall_status]
    line = click.style(counts or run.counts_text, fg=colour, bold=True)
    line += f" in {format_duration(run.finished.duration_ms)}"
    for substitute in run.substitutes:
        line += f" ({substitute.label})"
    if run.why_not_passed:
        line += f"; {run.why_not_passed}"
    for caveat, names in run.caveats.items():
        line += "\n" + click.style(printable(f"Caveat: {caveat} ({names})"), fg="yellow")
    for mod in run.coverage.totals():
        line += f"\n{printable(mod.text)}"
    return line


def _format_step_label(step: events.StepStarted) -> str:
    label = truncate(printable(step.label), 100)
    return f"finally {label}" if step.in_finally and not step.depth else label
