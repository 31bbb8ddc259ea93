"""How each scenario of a run ended: what the run's reports are drawn from."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from tmlrun import events
from tmlrun.exit_codes import ExitCode
from tmlrun.reports.results_folder import ATTEMPTS

WORST_FIRST: tuple[events.Status, ...] = (
    "failed",
    "error",
    "flaky",
    "xfailed",
    "skipped",
    "passed",
)
BAD = ("failed", "error")
SIMULATED = "this ran on tmlrun's simulator, not the game"


@dataclass
class Outcome:
    """One attempt at a scenario."""

    started: events.ScenarioStarted
    finished: events.ScenarioFinished
    simulated: bool
    folder: str
    """From the run's folder."""
    earlier: list["Outcome"] = field(default_factory=list)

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
        self._simulated = False

    def add(self, event: events.Event) -> None:
        match event:
            case events.RunStarted():
                self.started = event
            case events.ScenarioStarted():
                self._scenario, self._simulated = event, event.simulated
            case events.GameAnswered():
                self._simulated |= event.simulated
            case events.ScenarioFinished():
                self._finish(Outcome(self._scenario, event, self._simulated, self._scenario.folder))
            case events.RunFinished():
                self.finished = event

    def _finish(self, outcome: Outcome) -> None:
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
    def simulated(self) -> bool:
        return any(outcome.simulated for outcome in self.scenarios)

    @property
    def tally(self) -> str:
        dependent = sum(outcome.is_order_dependent for outcome in self.scenarios)
        of_them = {"flaky": f" ({dependent} order-dependent)"} if dependent else {}
        parts = [f"{count} {each}{of_them.get(each, '')}" for each, count in self.counts.items()]
        parts += [f"{self.finished.not_run} not run"] * bool(self.finished.not_run)
        return ", ".join(parts) or "no scenarios"

    @property
    def caveat(self) -> str:
        """Why the run is not a pass, if no scenario's status says so."""
        code, statuses = self.finished.exit_code, self.counts.keys()
        if code == ExitCode.INTERRUPTED:
            return "interrupted"
        if not code or statuses & set(BAD):
            return ""
        if statuses <= {"skipped"}:
            return "nothing ran, which is not a pass"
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
