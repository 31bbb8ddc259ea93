"""`report.json` for each scenario, and `summary.json` for the run."""

from collections import Counter
from pathlib import Path
from typing import Any, get_args

from tmlrun import events
from tmlrun.reports.problem_text import as_data
from tmlrun.reports.stream import encode

FORMAT = 1


class ScenarioReport:
    """Folds one scenario's events into its report."""

    def __init__(self, started: events.ScenarioStarted) -> None:
        self.folder = started.folder
        self.steps: list[dict[str, Any]] = []
        self.data: dict[str, Any] = {
            "format": FORMAT,
            "name": started.name,
            "status": "error",
            "simulated": started.simulated,
            **{key: getattr(started, key) for key in ("file", "game", "description", "tags")},
            "vars": started.vars,
            "started": started.started,
            "duration_ms": 0,
            "exit_code": 1,
            "checks": 0,
            "reason": "",
            "problems": [],
            "launches": [],
            "notes": [],
            "captures": [],
            "logs": [],
            "steps": self.steps,
        }

    def add(self, event: events.Event) -> None:
        match event:
            case events.StepStarted():
                known = ("step", "kind", "label", "file", "line", "depth", "in_finally")
                self.steps.append({key: getattr(event, key) for key in known})
            case events.StepFinished():
                self._finish_step(event)
            case events.GameAnswered():
                self.data["simulated"] |= event.simulated
                self.data["launches"].append(event.facts)
            case events.Note():
                self.data["notes"].append({"step": event.step, "text": event.text})
            case events.FileKept():
                self.data[f"{event.role}s"].append({"step": event.step, "path": event.path})
            case events.ScenarioFinished():
                known = ("status", "exit_code", "duration_ms", "checks", "reason")  # type: ignore[assignment]
                self.data |= {key: getattr(event, key) for key in known}
                self.data["problems"] = [as_data(problem) for problem in event.problems]

    def _finish_step(self, event: events.StepFinished) -> None:
        extras = {
            "summary": event.summary,
            "unsynchronised": event.unsynchronised,
            "problems": [as_data(problem) for problem in event.problems],
        }
        step = self.steps[event.step - 1]
        step |= {"status": event.status, "duration_ms": event.duration_ms}
        step |= {key: value for key, value in extras.items() if value}
        if event.result is not None:
            step["result"] = event.result

    def in_short(self) -> dict[str, Any]:
        kept = (
            "name",
            "status",
            "simulated",
            "file",
            "duration_ms",
            "checks",
            "reason",
            "problems",
        )
        return {key: self.data[key] for key in kept} | {"folder": self.folder}


class JsonReports:
    def __init__(self, results: Path) -> None:
        self._results = results
        self._scenarios: list[dict[str, Any]] = []
        self._run: events.RunStarted
        self._report: ScenarioReport

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self._run = event
            case events.ScenarioStarted():
                self._report = ScenarioReport(event)
            case events.RunFinished():
                _write(self._results / "summary.json", self._summary(event))
            case _:
                self._report.add(event)
        if isinstance(event, events.ScenarioFinished):
            self._scenarios.append(self._report.in_short())
            _write(self._results / self._report.folder / "report.json", self._report.data)

    def _summary(self, finished: events.RunFinished) -> dict[str, Any]:
        counts = Counter(scenario["status"] for scenario in self._scenarios)
        return {
            "format": FORMAT,
            "version": self._run.version,
            "started": self._run.started,
            "duration_ms": finished.duration_ms,
            "exit_code": finished.exit_code,
            "simulated": any(scenario["simulated"] for scenario in self._scenarios),
            "counts": {status: counts[status] for status in get_args(events.Status)},
            "not_run": finished.not_run,
            "scenarios": self._scenarios,
        }


def _write(path: Path, data: dict[str, Any]) -> None:
    """A reader never meets half a report."""
    aside = path.with_suffix(".part")
    aside.write_bytes(encode(data, indent=1))
    aside.replace(path)
