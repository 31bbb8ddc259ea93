"""`report.json` for each scenario, and `summary.json` for the run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, get_args

from tmlrun import events
from tmlrun.reports.outcomes import Outcome, Outcomes
from tmlrun.reports.problem_text import as_data
from tmlrun.reports.results_folder import ATTEMPTS, write_whole
from tmlrun.reports.stream import encode

FORMAT = 1


class _Report:
    """Folds one scenario's events into its report."""

    def __init__(self, started: events.ScenarioStarted) -> None:
        self._lines: dict[int, bytes] = {}
        """Each finished step, as text: as objects, the results of a long run fill the memory."""
        self._running: dict[int, dict[str, Any]] = {}
        self.data: dict[str, Any] = {
            "format": FORMAT,
            "name": started.name,
            "status": "error",
            "simulated": started.simulated,
            "stand_in": started.stand_in,
            **{key: getattr(started, key) for key in ("file", "game", "description", "tags")},
            "vars": started.vars,
            "started": started.started,
            "attempt": started.attempt,
            "reused_after": started.reused_after,
            "earlier_attempts": [f"{ATTEMPTS}/{number}" for number in range(1, started.attempt)],
            "launches": [],
            "notes": [],
            "captures": [],
            "comparisons": [],
            "logs": [],
        }

    def add(self, event: events.Event) -> None:
        match event:
            case events.StepStarted():
                known = ("step", "kind", "label", "file", "line", "depth", "in_finally")
                # A step that a killed run never finishes stays an error.
                unfinished = {"status": "error", "duration_ms": 0}
                self._running[event.step] = {key: getattr(event, key) for key in known} | unfinished
            case events.StepFinished():
                self._finish_step(event)
            case events.GameAnswered():
                self.data["simulated"] |= event.simulated
                self.data["stand_in"] |= event.stand_in
                self.data["launches"].append(event.facts)
            case events.Note():
                self.data["notes"].append({"step": event.step, "text": event.text})
            case events.FileKept():
                self.data[f"{event.role}s"].append({"step": event.step, "path": event.path})
            case events.Compared():
                self.data["comparisons"].append(event)
            case events.ScenarioFinished():
                self.data |= _verdict(event)

    def _finish_step(self, event: events.StepFinished) -> None:
        extras = {
            "summary": event.summary,
            "unsynchronised": event.unsynchronised,
            "problems": [as_data(problem) for problem in event.problems],
        }
        step = self._running.pop(event.step)
        step |= {"status": event.status, "duration_ms": event.duration_ms}
        step |= {key: value for key, value in extras.items() if value}
        if event.result is not None:
            step["result"] = event.result
        self._lines[event.step] = encode(step)

    def as_json(self) -> bytes:
        head = encode(self.data, indent=1).removesuffix(b"\n}\n")
        lines = self._lines | {number: encode(step) for number, step in self._running.items()}
        steps = b",\n  ".join(lines[number].rstrip() for number in sorted(lines))
        return b'%b,\n "steps": [\n  %b\n ]\n}\n' % (head, steps)


class JsonReport:
    def __init__(self, folder_of: Callable[[events.ScenarioStarted], Path]) -> None:
        self._folder_of = folder_of
        self._folder: Path
        self._report: _Report

    def __call__(self, event: events.Event) -> None:
        if isinstance(event, events.RunStarted | events.RunFinished):
            return
        if isinstance(event, events.ScenarioStarted):
            self._folder, self._report = self._folder_of(event), _Report(event)
        self._report.add(event)
        if isinstance(event, events.ScenarioFinished):
            write_whole(self._folder / "report.json", self._report.as_json())


def write_summary(results: Path, run: Outcomes) -> None:
    summary = {
        "format": FORMAT,
        "ran": run.ran,
        "total": run.total,
        "required": run.finished.required,
        "version": run.started.version,
        "started": run.started.started,
        "duration_ms": run.finished.duration_ms,
        "exit_code": run.finished.exit_code,
        "simulated": bool(run.substitutes),
        "stand_in": any(outcome.stand_in for outcome in run.scenarios),
        "caveats": list(run.caveats),
        "counts": dict.fromkeys(get_args(events.Status), 0) | run.counts,
        "not_run": run.finished.not_run,
        "scenarios": [
            {
                "name": outcome.started.name,
                "file": outcome.started.file,
                "tags": outcome.started.tags,
                **_in_short(outcome),
                "earlier_attempts": [_in_short(attempt) for attempt in outcome.earlier],
            }
            for outcome in run.scenarios
        ],
    }
    write_whole(results / "summary.json", encode(summary, indent=1))


def _in_short(outcome: Outcome) -> dict[str, Any]:
    return {
        "folder": outcome.folder,
        "attempt": outcome.started.attempt,
        "reused_after": outcome.started.reused_after,
        "simulated": outcome.simulated,
        "stand_in": outcome.stand_in,
        "same_cause_as": outcome.same_cause_as,
        **_verdict(outcome.finished),
    }


def _verdict(finished: events.ScenarioFinished) -> dict[str, Any]:
    known = ("status", "exit_code", "duration_ms", "checks", "reason", "caveats")
    problems = [as_data(problem) for problem in finished.problems]
    return {key: getattr(finished, key) for key in known} | {"problems": problems}
