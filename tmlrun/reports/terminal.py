"""The run as it happens, for people."""

import textwrap
import time
from collections import Counter
from pathlib import Path

import click

from tmlrun import events
from tmlrun.exit_codes import ExitCode
from tmlrun.reports.console import Console
from tmlrun.reports.problem_text import draw, printable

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
_SIMULATED = "SIMULATED: this is tmlrun's simulator, not the game"


class Terminal:
    def __init__(self, results: Path, *, verbose: bool) -> None:
        self._console = Console()
        self._results = results
        self._verbose = verbose
        self._running: dict[int, events.StepStarted] = {}
        self._counts: Counter[str] = Counter()
        self._bad: list[str] = []
        self._simulated = self._any_simulated = False
        self._last_line_at = time.monotonic()
        self._scenario: events.ScenarioStarted

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.ScenarioStarted():
                self._scenario_started(event)
            case events.GameAnswered() if event.simulated and not self._simulated:
                self._say_simulated()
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
                self._run_finished(event)

    def _line(self, text: str = "") -> None:
        self._last_line_at = time.monotonic()
        self._console.line(text)

    def _progress(self, text: str) -> None:
        if self._console.is_live:
            self._console.status(printable(text))
        elif time.monotonic() - self._last_line_at > _QUIET_SECONDS:
            self._line(f"        {printable(text)[:160]}")

    def _say_simulated(self) -> None:
        self._simulated = self._any_simulated = True
        self._line(click.style(f"  {_SIMULATED}", fg="magenta"))

    def _scenario_started(self, event: events.ScenarioStarted) -> None:
        self._scenario, self._simulated = event, False
        title = click.style(printable(event.name), bold=True)
        self._line(f"{title}  {_dim(printable(event.file))}")
        if event.simulated:
            self._say_simulated()

    def _is_shown(self, step: events.StepStarted) -> bool:
        return self._verbose or max(step.passes, default=0) < _PASSES_SHOWN

    def _step_started(self, step: events.StepStarted) -> None:
        self._running[step.step] = step
        if step.holds_steps and self._is_shown(step):
            self._line(f"        {'  ' * step.depth}{_label(step)}")
        if self._console.is_live:
            self._console.status(f"      {'  ' * step.depth}{_label(step)}")

    def _step_finished(self, step: events.StepStarted, event: events.StepFinished) -> None:
        if event.status in ("passed", "skipped") and not self._is_shown(step):
            return
        mark, colour = _MARKS[event.status]
        label = f"end of {step.kind}" if step.holds_steps else _label(step)
        remarks = [
            _shortened(printable(event.summary), 200),
            "unsynchronised" * event.unsynchronised,
            _duration(event.duration_ms),
        ]
        self._line(
            f"  {click.style(mark.ljust(5), fg=colour)} {'  ' * step.depth}{label}  "
            + _dim(f"({'; '.join(filter(None, remarks))})")
        )

    def _scenario_finished(self, event: events.ScenarioFinished) -> None:
        self._console.rest()
        self._counts[event.status] += 1
        for problem in event.problems:
            self._line(f"\n{textwrap.indent(draw(problem), '  ')}")
        checks = f"{event.checks} check{'s' * (event.checks != 1)}"
        if event.status == "passed" and not event.checks:
            checks = "but it checked nothing"
        remark = printable(event.reason) if event.status in ("skipped", "xfailed") else checks
        verdict = click.style(event.status, fg=_MARKS[event.status][1], bold=True)
        gap = "\n" * bool(event.problems)
        self._line(f"{gap}  {verdict} in {_duration(event.duration_ms)}, {remark}\n")
        if event.status in ("failed", "error"):
            span = next((problem.span for problem in event.problems if problem.span), None)
            place = printable(f"{self._scenario.name}  {span or self._scenario.file}")
            self._bad.append(f"{click.style(_MARKS[event.status][0].ljust(5), fg='red')} {place}")

    def _run_finished(self, event: events.RunFinished) -> None:
        for line in self._bad if self._counts.total() > 1 else ():
            self._line(line)
        tally = [f"{count} {status}" for status, count in self._counts.items()]
        tally += [f"{event.not_run} not run"] * bool(event.not_run)
        colour = "red" if event.exit_code else "green"
        ending = " (simulated)" * self._any_simulated
        if event.exit_code == ExitCode.INTERRUPTED:
            ending += "; interrupted"
        elif self._counts.keys() == {"skipped"}:
            ending += "; nothing ran, which is not a pass"
        summary = click.style(", ".join(tally), fg=colour, bold=True)
        self._line(f"{summary} in {_duration(event.duration_ms)}{ending}")
        self._line(f"Results: {printable(str(self._results))}")


def _label(step: events.StepStarted) -> str:
    return ("finally " if step.in_finally and not step.depth else "") + _shortened(
        printable(step.label), 100
    )


def _shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _dim(text: str) -> str:
    return click.style(text, dim=True)


def _duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 1000 else f"{milliseconds / 1000:.1f} s"
