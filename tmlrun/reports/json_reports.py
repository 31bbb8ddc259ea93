"""This module models and writes `report.json` for each scenario and `summary.json` for the run.

The published schemas are generated from these classes. A key that was added after a format's
release has a default, so that the files of that release stay valid.
"""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, get_args

from tmlrun import events
from tmlrun.problems import Problem
from tmlrun.reports.findings import Finding, SweepSummary
from tmlrun.reports.results_folder import write_atomically
from tmlrun.reports.stream import encode_json, field_values
from tmlrun.reports.tally import RunTally

FORMAT = 1


def _described(description: str, default: Any = MISSING) -> Any:
    """Declares a dataclass field with a description for the schema."""
    return field(default=default, metadata={"description": description})


@dataclass(kw_only=True)
class ProblemRecord:
    """A problem is what went wrong. Its place is null if no line of a recipe is to blame."""

    message: str
    advice: str
    file: str | None
    line: int | None
    column: int | None
    length: int | None
    source: str | None = _described("The text of that line.")
    details: Sequence[str] = _described("Compared values, a stack, the end of a log.")
    included_from: Sequence[str]
    fault: Literal["exception", "logged_error", "crash"] | None = _described(
        "Set if the game or a mod went wrong by itself.", None
    )
    needs_client: bool = _described("It is an exception that only a bot has.", False)


@dataclass(kw_only=True)
class StepRecord:
    step: int = _described("From 1, in the order in which steps start.")
    kind: str
    label: str
    file: str
    line: int
    depth: int = _described("How many loops and includes are around it.")
    in_finally: bool
    status: events.StepStatus
    duration_ms: float
    summary: str = ""
    unsynchronised: bool = False
    problems: Sequence[ProblemRecord] = ()
    result: Any = None


@dataclass
class FileRecord:
    step: int | None
    path: str = _described("From the folder of report.json.")


@dataclass
class _StoredFile:
    format: Literal[1]


@dataclass(kw_only=True)
class _Ending:
    """These are the keys in which both files say how an attempt ended."""

    status: events.Status
    exit_code: int
    simulated: bool = _described("The simulator or the stand-in took the game's place.")
    stand_in: bool = _described("It was the stand-in.", False)
    bot: bool = _described("A player inside the server took a client's place.", False)
    needs_client: bool = _described("It was skipped midway, at code that needs a client.", False)
    caveats: Sequence[str] = _described("Why the result proves less than it seems to.", ())
    attempt: int
    reused_after: str | None = _described("The scenario that had the same game just before.", None)
    seed: int | None = _described("Of the game's random numbers; null if it wasn't seeded.", None)
    replay: str | None = _described("For a failure, the command that runs it again.", None)
    duration_ms: float
    checks: int = _described("How many checks ran.")
    reason: str = _described("Why it was skipped, or which known bug showed.")
    problems: Sequence[ProblemRecord]


@dataclass(kw_only=True)
class Report(_Ending, _StoredFile):
    """report.json describes one attempt at one scenario."""

    name: str
    file: str
    game: str
    description: str | None
    tags: Sequence[str]
    vars: Mapping[str, Any]
    started: str = _described("ISO 8601.")
    earlier_attempts: Sequence[str] = _described("Their folders, from the scenario's.")
    launches: Sequence[Mapping[str, Any]] = _described("What the game said had loaded.")
    notes: Sequence[events.Note]
    captures: Sequence[FileRecord]
    comparisons: Sequence[events.Compared]
    logs: Sequence[FileRecord]
    steps: Sequence[StepRecord]


@dataclass(kw_only=True)
class AttemptRecord(_Ending):
    folder: str = _described("From the run's folder.")
    same_cause_as: str | None = _described("An earlier scenario that failed alike.", None)


@dataclass(kw_only=True)
class ScenarioRecord(AttemptRecord):
    name: str
    file: str
    tags: Sequence[str]
    earlier_attempts: Sequence[AttemptRecord]


@dataclass(kw_only=True)
class CoverageRecord:
    """Coverage counts a mod's methods. Those that only a client can run are counted apart."""

    mod: str
    methods: int
    ran: int
    client_only_methods: int
    client_only_ran: int


@dataclass(kw_only=True)
class FindingRecord:
    """A finding of a sweep is all that one method threw, or what went wrong with one subject."""

    name: str = _described("The method, or else the subject. The settings accept it by this.")
    location: str = _described("The mod's file and line, if they are known.")
    message: str
    accepted: bool
    subjects: Sequence[str]
    repro: str | None = _described("A recipe that shows it, from the run's folder.")


@dataclass(kw_only=True)
class Summary(_StoredFile):
    """summary.json describes one run, which passed only if exit_code is 0."""

    version: str
    started: str = _described("ISO 8601.")
    duration_ms: float
    exit_code: int
    ran: int = _described("How many scenarios were neither skipped nor left unstarted.", 0)
    total: int = 0
    required: int = _described("How many had to run.", 0)
    simulated: bool
    stand_in: bool = False
    bot: bool = _described("A scenario ran on the bot.", False)
    caveats: Sequence[str] = _described("Those of all scenarios.", ())
    counts: Mapping[events.Status, int] = _described("Of each scenario's last attempt.")
    not_run: int
    coverage: Sequence[CoverageRecord] = _described("Empty without --coverage.", ())
    findings: Sequence[FindingRecord] = _described("Empty but for a sweep.", ())
    scenarios: Sequence[ScenarioRecord]


class JsonReport:
    """A `JsonReport` listens to one attempt's events, and writes `report.json` at its end."""

    def __init__(self, started: events.ScenarioStarted, folder: Path) -> None:
        self._folder = folder
        self._events: list[events.Event] = [started]
        # A step is kept as JSON, since as objects the results of a long run would fill the memory.
        self._steps: dict[int, bytes] = {}
        self._running: dict[int, events.StepStarted] = {}

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.StepStarted():
                self._running[event.step] = event
            case events.StepFinished():
                self._store_finished_step(event)
            case events.GameAnswered() | events.Note() | events.FileKept() | events.Compared():
                self._events.append(event)
            case events.ScenarioFinished():
                # A step that a killed run never finished is an error.
                for step in list(self._running):
                    self._store_finished_step(events.StepFinished(step, "error", 0))
                self._write_report_json(events.AttemptEvents([*self._events, event]))

    def _store_finished_step(self, finished: events.StepFinished) -> None:
        step = _fill_record(StepRecord, self._running.pop(finished.step), finished)
        self._steps[finished.step] = encode_json(_omit_defaults(step)).rstrip()

    def _write_report_json(self, attempt: events.AttemptEvents) -> None:
        files = attempt.of_type(events.FileKept)
        earlier = range(1, attempt.started.attempt)
        report = _fill_record(
            Report,
            attempt.started,
            attempt.finished,
            attempt,
            format=FORMAT,
            simulated=attempt.simulated,
            stand_in=attempt.stand_in,
            bot=attempt.bot,
            earlier_attempts=[f"{events.ATTEMPTS_FOLDER}/{number}" for number in earlier],
            notes=attempt.of_type(events.Note),
            captures=[FileRecord(each.step, each.path) for each in files if each.role == "capture"],
            comparisons=attempt.of_type(events.Compared),
            logs=[FileRecord(each.step, each.path) for each in files if each.role == "log"],
            steps=[],
        )
        # The steps are the last key, and take one line each.
        head = encode_json(report, indent=1).removesuffix(b"]\n}\n")
        steps = b",\n  ".join(self._steps[number] for number in sorted(self._steps))
        write_atomically(self._folder / "report.json", b"%b\n  %b\n ]\n}\n" % (head, steps))


def write_summary_json(results: Path, run: RunTally) -> None:
    scenarios = []
    for result in run.scenarios:
        earlier = [_fill_record(AttemptRecord, r, r.started, r.finished) for r in result.earlier]
        sources = result, result.started, result.finished
        scenarios.append(_fill_record(ScenarioRecord, *sources, earlier_attempts=earlier))
    summary = _fill_record(
        Summary,
        run.started,
        run.finished,
        run,
        format=FORMAT,
        simulated=any(result.simulated for result in run.scenarios),
        bot=any(result.bot for result in run.scenarios),
        stand_in=any(result.stand_in for result in run.scenarios),
        caveats=list(run.caveats),
        counts=dict.fromkeys(get_args(events.Status), 0) | run.counts,
        coverage=[
            CoverageRecord(
                mod=mod.name,
                methods=mod.server.total,
                ran=len(mod.server.ran),
                client_only_methods=mod.client_only.total,
                client_only_ran=len(mod.client_only.ran),
            )
            for mod in run.coverage.totals()
        ],
        findings=list(map(_finding_record, SweepSummary(run).findings)),
        scenarios=scenarios,
    )
    write_atomically(results / "summary.json", encode_json(summary, indent=1))


def _finding_record(finding: Finding) -> FindingRecord:
    first = finding.shown_by
    repro = f"{first.folder}/{events.REPRO_FILE}" if first.finished.repro else None
    sources = finding, finding.problem
    record: FindingRecord = _fill_record(
        FindingRecord, *sources, accepted=finding.is_accepted, repro=repro
    )
    return record


def problem_as_json(problem: Problem) -> dict[str, Any]:
    """Converts a problem to the JSON data that the reports hold for it."""
    place = asdict(problem.span) if problem.span else {}
    values = {key: place.get(key) for key in ("file", "line", "column", "length")}
    values |= {"source": place.get("text"), "included_from": list(map(str, problem.included_from))}
    record = _fill_record(ProblemRecord, problem, details=list(problem.details), **values)
    return _omit_defaults(record)


def _fill_record(model: Any, *sources: Any, **values: Any) -> Any:
    """Builds a dataclass from `values`. Each other field comes from the first source with it."""
    for name in {each.name for each in fields(model)} - values.keys():
        values[name] = next(getattr(source, name) for source in sources if hasattr(source, name))
    if "problems" in values:
        values["problems"] = tuple(map(problem_as_json, values["problems"]))
    return model(**values)


def _omit_defaults(record: Any) -> dict[str, Any]:
    """Returns the fields of a dataclass by name, without those that have their default value."""
    values = field_values(record)
    return {f.name: values[f.name] for f in fields(record) if values[f.name] != f.default}
