"""The run as it happens, for people."""

import textwrap
import time
from collections import defaultdict
from pathlib import Path

import click

from tmlrun import events
from tmlrun.reports.causes import same_cause_as
from tmlrun.reports.console import Console
from tmlrun.reports.outcomes import BAD, Outcome, Outcomes
from tmlrun.reports.problem_text import draw, printable
from tmlrun.reports.substitutes import Substitute, substitute_in
from tmlrun.reports.wording import counted, duration, first_few, shortened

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


class Terminal:
    def __init__(self, results: Path, *, verbose: bool) -> None:
        self._console = Console()
        self._results = results
        self._verbose = verbose
        self._running: dict[int, events.StepStarted] = {}
        self._run = Outcomes()
        self._substitute: Substitute | None = None
        self._last_line_at = self._step_started_at = time.monotonic()

    def __call__(self, event: events.Event) -> None:
        self._run.add(event)
        match event:
            case events.ScenarioStarted():
                self._scenario_started(event)
            case events.GameAnswered() if not self._substitute:
                self._announce(substitute_in(event))
            case events.StepStarted():
                self._step_started(event)
            case events.StepFinished():
                self._step_finished(self._running.pop(event.step), event)
            case events.Progress():
                self._progress(event.text)
            case events.Note():
                self._line(_dim(f"        {printable(event.text)}"))
            case events.ScenarioFinished():
                self._scenario_finished(event)
            case events.RunFinished():
                self._run_finished()

    def _line(self, text: str = "") -> None:
        self._last_line_at = time.monotonic()
        self._console.line(text)

    def _progress(self, text: str) -> None:
        if self._console.is_live:
            self._console.status(printable(text), self._step_started_at)
        elif time.monotonic() - self._last_line_at > _QUIET_SECONDS:
            self._line(f"        {printable(text)[:160]}")

    def _announce(self, substitute: Substitute | None) -> None:
        self._substitute = substitute
        if substitute:
            text = f"  {substitute.label.upper()}: this is tmlrun's {substitute.name}, not the game"
            self._line(click.style(text, fg="magenta"))

    def _scenario_started(self, event: events.ScenarioStarted) -> None:
        self._step_started_at = time.monotonic()
        title = click.style(printable(event.name), bold=True)
        again = f"  (attempt {event.attempt})" * (event.attempt > 1)
        self._line(f"{title}  {_dim(printable(event.file))}{again}")
        self._announce(substitute_in(event))

    def _is_shown(self, step: events.StepStarted) -> bool:
        return self._verbose or max(step.passes, default=0) < _PASSES_SHOWN

    def _step_started(self, step: events.StepStarted) -> None:
        self._running[step.step], self._step_started_at = step, time.monotonic()
        if step.holds_steps and self._is_shown(step):
            self._line(f"        {'  ' * step.depth}{_label(step)}")
        if self._console.is_live:
            self._console.status(f"{'  ' * step.depth}{_label(step)}", self._step_started_at)

    def _step_finished(self, step: events.StepStarted, event: events.StepFinished) -> None:
        if event.status in ("passed", "skipped") and not self._is_shown(step):
            return
        mark, colour = _MARKS[event.status]
        label = f"end of {step.kind}" if step.holds_steps else _label(step)
        remarks = [
            shortened(printable(event.summary), 200),
            "unsynchronised" * event.unsynchronised,
            duration(event.duration_ms),
        ]
        self._line(
            f"  {click.style(mark.ljust(5), fg=colour)} {'  ' * step.depth}{label}  "
            + _dim(f"({'; '.join(filter(None, remarks))})")
        )

    def _scenario_finished(self, event: events.ScenarioFinished) -> None:
        self._console.rest()
        outcome = self._run.scenarios[-1]
        problems = () if outcome.same_cause_as else event.problems
        for problem in problems:
            self._line(f"\n{textwrap.indent(draw(problem), '  ')}")
        remark = counted(event.checks, "check")
        if outcome.same_cause_as:
            remark = same_cause_as(printable(outcome.same_cause_as))
        elif event.status == "passed" and not event.checks:
            remark = "but it checked nothing"
        elif event.status in ("skipped", "xfailed"):
            remark = printable(event.reason)
        elif event.status == "flaky" and event.reason:
            remark += f"; {printable(event.reason)}"
        elif event.status == "flaky":
            remark += f"; it passed only at attempt {outcome.started.attempt}"
        if event.will_retry:
            remark += "; trying again"
        for caveat in event.caveats:
            remark += click.style(f"; caveat: {printable(caveat)}", fg="yellow")
        colour = "yellow" if outcome.passed_with_caveats else _MARKS[event.status][1]
        verdict = click.style(event.status, fg=colour, bold=True)
        if problems:
            self._line()
        self._line(f"  {verdict} in {duration(event.duration_ms)}, {remark}\n")

    def _run_finished(self) -> None:
        self._console.rest()
        sharing = defaultdict(list)
        for outcome in self._run.scenarios:
            sharing[outcome.same_cause_as].append(outcome.started.name)
        for outcome in self._run.scenarios:
            went_wrong = outcome.finished.status in (*BAD, "flaky") or outcome.earlier
            if went_wrong and not outcome.same_cause_as:
                self._recall(outcome)
                if others := sharing.pop(outcome.started.name, None):
                    self._line(f"      the same cause ended {printable(first_few(others))}")
        self._line(verdict_line(self._run))
        self._line(f"Results: {printable(str(self._results))}")
        self._line(f"Report:  {printable(str(self._results / 'index.html'))}")

    def _recall(self, outcome: Outcome) -> None:
        """What went wrong has scrolled away by now: say where it was, and where to read more."""
        mark, colour = _MARKS[outcome.finished.status]
        attempts = [*outcome.earlier, outcome]
        spans = (problem.span for each in attempts[::-1] for problem in each.finished.problems)
        place = next(filter(None, spans), outcome.started.file)
        named = printable(f"{outcome.started.name}  {place}")
        self._line(f"{click.style(mark.ljust(5), fg=colour)} {named}")
        if outcome.is_order_dependent:
            self._line(f"      {printable(outcome.finished.reason)}")
        for attempt in attempts:
            which = f"attempt {attempt.started.attempt}: " * bool(outcome.earlier)
            page = self._results / attempt.folder / "report.html"
            self._line(_dim(f"      {which}{printable(str(page))}"))


def verdict_line(run: Outcomes) -> str:
    """The tally, and below it a line for each caveat."""
    colour = {"failed": "red", "caveat": "yellow", "passed": "green"}[run.look]
    line = f"{click.style(run.tally, fg=colour, bold=True)} in {duration(run.finished.duration_ms)}"
    for substitute in run.substitutes:
        line += f" ({substitute.label})"
    if run.why_not_passed:
        line += f"; {run.why_not_passed}"
    for caveat, names in run.caveats.items():
        text = printable(f"Caveat: {caveat} ({first_few(names)})")
        line += "\n" + click.style(text, fg="yellow")
    return line


def _label(step: events.StepStarted) -> str:
    return ("finally " if step.in_finally and not step.depth else "") + shortened(
        printable(step.label), 100
    )


def _dim(text: str) -> str:
    return click.style(text, dim=True)
