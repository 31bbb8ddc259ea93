"""Runs a scenario again after a failure, and keeps what each attempt left."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from tmlrun.events import Event, Listener, ScenarioFinished, ScenarioStarted
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem
from tmlrun.runner.interrupts import Interrupts

ATTEMPTS = "attempts"

Attempt = Callable[[Listener], ScenarioFinished]
"""Runs the scenario once, telling everything from its start to its finish."""


@dataclass(frozen=True)
class Retries:
    count: int = 0
    fail_on_flaky: bool = False


class Attempts:
    """One scenario's attempts. It stands between them and the reports, and has the last word."""

    def __init__(
        self, name: str, folder: Path, retries: Retries, emit: Listener, interrupts: Interrupts
    ) -> None:
        self._name = name
        self._folder = folder
        self._retries = retries
        self._emit = emit
        self._interrupts = interrupts
        self._number = 1
        self._verdict: ScenarioFinished | None = None
        self._started: ScenarioStarted
        self._reused_after: str | None = None
        """Of the first attempt. Any later one has a fresh game."""

    def run(self, attempt: Attempt) -> ScenarioFinished:
        attempt(self._relay)
        assert self._verdict is not None
        while self._verdict.will_retry:
            try:
                _set_aside(self._folder, self._number)
            except OSError as error:
                return self._give_up(self._verdict, error)
            self._number += 1
            attempt(self._relay)
        return self._verdict

    def _relay(self, event: Event) -> None:
        if isinstance(event, ScenarioStarted):
            event = self._started = replace(event, name=self._name, attempt=self._number)
            self._reused_after = self._reused_after or event.reused_after
        elif isinstance(event, ScenarioFinished):
            event = self._judged(event)
            event = self._verdict = replace(event, will_retry=self._deserves_another(event))
        self._emit(event)

    def _judged(self, event: ScenarioFinished) -> ScenarioFinished:
        earlier = self._verdict
        if earlier is None or event.exit_code:
            return event
        if event.status == "skipped" and not earlier.exit_code:
            return event
        if event.status == "skipped":
            # A skip shows nothing, so the failure stands.
            return replace(earlier, duration_ms=event.duration_ms)
        code = ExitCode.FAILED if self._retries.fail_on_flaky else ExitCode.PASSED
        if self._reused_after is not None and self._number == 2:
            how = "failed" if earlier.exit_code else "was skipped"
            where = f'in the game that "{self._reused_after}" had used'
            event = replace(
                event, reason=f"order-dependent: it {how} {where}, but not in a new one"
            )
        return replace(event, status="flaky", exit_code=code)

    def _deserves_another(self, event: ScenarioFinished) -> bool:
        if self._interrupts.count or event.exit_code == ExitCode.INTERRUPTED:
            return False
        # A later pass can't make up for an exception, a logged error or a crash.
        if any(problem.fault for problem in event.problems):
            return False
        was_reused = self._reused_after is not None
        if was_reused and self._number == 1:
            return event.status != "passed" and not event.would_recur
        may_differ = event.status == "failed" or event.exit_code == ExitCode.SETUP_FAILED
        return may_differ and self._number <= self._retries.count + was_reused

    def _give_up(self, last: ScenarioFinished, error: OSError) -> ScenarioFinished:
        message = f"it can't be run again: its results can't be set aside: {error.strerror}"
        problems = (*last.problems, Problem(message, "check the disk and its permissions"))
        verdict = ScenarioFinished("error", ExitCode.SETUP_FAILED, 0, 0, problems=problems)
        self._emit(replace(self._started, attempt=self._number + 1, reused_after=None))
        self._emit(verdict)
        return verdict


def _set_aside(folder: Path, number: int) -> None:
    kept = folder / ATTEMPTS / str(number)
    kept.mkdir(parents=True)
    for entry in list(folder.iterdir()):
        if entry.name != ATTEMPTS:
            entry.rename(kept / entry.name)
