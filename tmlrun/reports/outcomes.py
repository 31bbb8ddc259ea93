"""How each scenario of a run ended: what the run's reports are drawn from."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from tmlrun import events
from tmlrun.exit_codes import ExitCode
from tmlrun.reports.causes import SharedCauses
from tmlrun.reports.results_folder import ATTEMPTS
from tmlrun.reports.substitutes import STAND_IN, Substitute, substitute_in
from tmlrun.reports.wording import NOTHING_RAN, counted, how_many_ran, too_few_ran

WORST_FIRST: tuple[events.Status, ...] = (
    "failed",
    "error",
    "flaky",
    "xfailed",
    "skipped",
    "passed",
)
BAD = ("failed", "error")


@dataclass
class Outcome:
    """One attempt at a scenario."""

    started: events.ScenarioStarted
    finished: events.ScenarioFinished
    substitute: Substitute | None
    folder: str
    """From the run's folder."""
    earlier: list["Outcome"] = field(default_factory=list)
    failed_to_start: bool = False
    """A set-up failure ended it before any game had answered."""
    same_cause_as: str | None = None
    """The name of an earlier scenario that ended with the same problems."""

    @property
    def simulated(self) -> bool:
        return self.substitute is not None

    @property
    def stand_in(self) -> bool:
        return self.substitute is STAND_IN

    @property
    def ran(self) -> bool:
        return self.finished.status != "skipped" and not self.failed_to_start

    @property
    def passed_with_caveats(self) -> bool:
        return self.finished.status == "passed" and bool(self.finished.caveats)

    @property
    def is_order_dependent(self) -> bool:
        in_a_reused_game = [each.started.reused_after is not None for each in self.earlier]
        return self.finished.status == "flaky" and in_a_reused_game == [True]

    @property
    def headline(self) -> str:
        problems = self.finished.problems
        return self.finished.reason or (problems[0].message if problems else "")


class Outcomes:
    """Folds a run's events. An attempt that is followed by another no longer counts."""

    def __init__(self) -> None:
        self.scenarios: list[Outcome] = []
        self.started: events.RunStarted
        self.finished: events.RunFinished
        self._scenario: events.ScenarioStarted
        self._substitute: Substitute | None = None
        self._game_answered = False
        self._causes = SharedCauses()

    def add(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self.started = event
            case events.ScenarioStarted():
                self._scenario, self._substitute = event, substitute_in(event)
                self._game_answered = False
            case events.GameAnswered():
                self._substitute = self._substitute or substitute_in(event)
                self._game_answered = True
            case events.ScenarioFinished():
                self._finish(event)
            case events.RunFinished():
                self.finished = event

    def _finish(self, finished: events.ScenarioFinished) -> None:
        started = self._scenario
        outcome = Outcome(started, finished, self._substitute, started.folder)
        outcome.failed_to_start = finished.exit_code == ExitCode.SETUP_FAILED and not (
            self._game_answered or finished.checks
        )
        outcome.same_cause_as = self._causes.earlier_with_same(
            started, finished, game_answered=self._game_answered
        )
        is_retry = outcome.started.attempt > 1
        if is_retry and self.scenarios and self.scenarios[-1].folder == outcome.folder:
            before = self.scenarios.pop()
            before.folder += f"/{ATTEMPTS}/{before.started.attempt}"
            outcome.earlier, before.earlier = [*before.earlier, before], []
        self.scenarios.append(outcome)

    @property
    def counts(self) -> dict[events.Status, int]:
        counts = Counter(outcome.finished.status for outcome in self.scenarios)
        return {status: counts[status] for status in WORST_FIRST if counts[status]}

    @property
    def substitutes(self) -> list[Substitute]:
        return list(dict.fromkeys(each.substitute for each in self.scenarios if each.substitute))

    @property
    def ran(self) -> int:
        return sum(outcome.ran for outcome in self.scenarios)

    @property
    def total(self) -> int:
        return len(self.scenarios) + self.finished.not_run

    @property
    def caveats(self) -> dict[str, list[str]]:
        """Each caveat, with the names of the scenarios that have it."""
        names = defaultdict(list)
        for outcome in self.scenarios:
            for caveat in outcome.finished.caveats:
                names[caveat].append(outcome.started.name)
        return dict(names)

    @property
    def look(self) -> Literal["failed", "caveat", "passed"]:
        """A run looks green only if every scenario ran, and none was flaky or has a caveat."""
        if self.finished.exit_code:
            return "failed"
        if self.ran < self.total or self.caveats or "flaky" in self.counts:
            return "caveat"
        return "passed"

    @property
    def tally(self) -> str:
        unstarted = [outcome for outcome in self.scenarios if outcome.failed_to_start]
        counts = Counter(self.counts) - Counter(each.finished.status for each in unstarted)
        parts = [f"{count} {status}{self._remark_on(status)}" for status, count in counts.items()]
        if unstarted:
            causes = len({each.same_cause_as or each.started.name for each in unstarted})
            parts.insert(0, f"{len(unstarted)} not started ({counted(causes, 'set-up error')})")
        if self.finished.not_run:
            parts.append(f"{self.finished.not_run} not run")
        return f"{how_many_ran(self.ran, self.total)}: {', '.join(parts) or 'no scenarios'}"

    def _remark_on(self, status: events.Status) -> str:
        dependent = sum(outcome.is_order_dependent for outcome in self.scenarios)
        if status == "flaky" and dependent:
            return f" ({dependent} order-dependent)"
        weakened = sum(outcome.passed_with_caveats for outcome in self.scenarios)
        if status == "passed" and weakened:
            return f" ({weakened} with caveats)"
        return ""

    @property
    def why_not_passed(self) -> str:
        """Why the run is not a pass, if no scenario's status says so."""
        code, statuses = self.finished.exit_code, self.counts.keys()
        if code == ExitCode.INTERRUPTED:
            return "interrupted"
        if not code or statuses & set(BAD):
            return ""
        if statuses <= {"skipped"}:
            return NOTHING_RAN
        if self.ran < self.finished.required:
            return too_few_ran(self.finished.required)
        if code == ExitCode.FAILED and "flaky" in statuses:
            return "flaky scenarios fail this run"
        return "the run is incomplete, which is not a pass"


def at_the_end(write: Callable[[Outcomes], None]) -> events.Listener:
    """A report that is written once, when the run is over."""
    outcomes = Outcomes()

    def listen(event: events.Event) -> None:
        outcomes.add(event)
        if isinstance(event, events.RunFinished):
            write(outcomes)

    return listen
