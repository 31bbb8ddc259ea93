"""A game that stays up while steps and expressions are given to it one by one. Prints nothing.

    with LiveGame("tmodloader", GameOptions(sim=True)) as game:
        game.run("launch: server")
        outcome = game.run("- spawn: Bunny,3\\n- assert: count(npc='Bunny') == 3")
        game.evaluate("diag.npcs.active").value
        game.recording.save(Path("bunnies.yaml"))

For a whole recipe given as text, see `tmlrun.api.drafts`.
"""

import json
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from tmlrun import __version__, events
from tmlrun.api.loading import load_recipes
from tmlrun.api.out_folder import keep_out_of_builds
from tmlrun.api.recording import Recording
from tmlrun.api.results import ResultCollector, RunResult
from tmlrun.api.running import Views
from tmlrun.exit_codes import ExitCode, worst
from tmlrun.problems import BugShown, Problem, UsageError
from tmlrun.recipe.header import DEFAULT_GAME
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.loader import Draft
from tmlrun.recipe.scenario import Scenario
from tmlrun.recipe.step import Need
from tmlrun.recipe.typed import is_steps
from tmlrun.reports import results_folder
from tmlrun.reports.fan_out import FanOut
from tmlrun.reports.wiring import run_reports, scenario_reports
from tmlrun.runner.context import Budget
from tmlrun.runner.driver import Driver, Outcome
from tmlrun.runner.executor import SETTLE_SECONDS, Executor, Frame
from tmlrun.runner.game import GameOptions, Session
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.registry import find_game
from tmlrun.runner.scenario_run import now, started
from tmlrun.runner.secret_filter import SecretFilter
from tmlrun.runner.targets import Targets
from tmlrun.runner.verdict import Verdict

_NAME = "live"
_POLL_SECONDS = 0.05


@dataclass(frozen=True)
class LiveStatus:
    doing: str | None
    """The text that is running, or None when nothing is."""
    seconds: float
    """For how long."""
    progress: str
    """The step that it has reached, or what that is waiting for."""
    facts: Mapping[str, Any] | None
    """What the game told at its latest start, even if it has been stopped since."""
    simulated: bool
    closed: bool
    stand_in: bool = False
    """Whether what is simulated is the stand-in, which loads mods, and not the simulator."""


class LiveGame:
    """One scenario whose steps aren't known in advance, with the usual folder of results.

    Any thread may call it. `run`, `evaluate`, `enter` and `use` block, and do one thing at a
    time: while one is at work, the others raise UsageError at once, as they do after `close`.
    `status`, `cancel` and `close` may be called at any moment.
    """

    def __init__(
        self,
        game: str = DEFAULT_GAME,
        options: GameOptions | None = None,
        out: Path | None = None,
        *,
        keys: Mapping[str, Any] | None = None,
        views: Views = lambda results: {},
        is_last_run: bool = True,
    ) -> None:
        """Starts nothing: `run("launch")` does, and an attached game is found at first use.

        `keys` are a recipe's own, such as `mods`, `vars`, `allow_log_errors` and `fallback`.
        `views` gives further listeners, which hear every event on the thread that is at work.
        Raises UsageError if the game is unknown, missing or half configured.
        """
        options, keys = options or GameOptions(), {"game": game, **(keys or {})}
        self._scenario = scenario = _open_ended(keys)
        self._target = Targets(find_game, options).of(scenario)
        if problems := list(self._target.review(scenario, [])):
            raise UsageError.of(problems)
        keep_out_of_builds(out)
        self._held = ExitStack()
        self.results = results_folder.prepare(out, self._held, is_last_run=is_last_run)
        self.folder = self.results.absolute() / _NAME
        """The paths of captures and logs in events start here."""
        self.recording = Recording(scenario, keys, attached=options.attach)
        self.recording.simulated = self._target.simulated
        self._collected = ResultCollector(self.results)
        results = self.results.absolute()
        reports = scenario_reports(results) | run_reports(results) | dict(views(self.results))
        reports |= {"the result": self._collected, "the status": self._follow}
        self._reports = FanOut(reports)
        self._emit = SecretFilter(self._reports, self.folder, scenario)
        self._recorder = Recorder(self._emit, self.folder, self._emit.scrubber)
        self.driver = Driver(scenario, self._target, self._recorder, self._session_for)
        """Its `scenario` has the language and the vars as they stand."""
        self.verdict = Verdict()
        """The worst that has happened to a step, which the reports give for the whole."""
        self._session: Session | None = None
        self._snapshots: list[Instruction] = []
        self._turn = threading.Lock()
        stand_in = self._target.stand_in
        simulated = self._target.simulated or stand_in
        self._status = LiveStatus(None, 0, "", None, simulated, closed=False, stand_in=stand_in)
        self._since = time.monotonic()
        self._closing = False
        self._result: RunResult | None = None
        self._emit(events.RunStarted(__version__, now(), 1))
        self._emit(started(scenario, self._target, self.folder))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def run(self, text: str) -> Outcome:
        """One step in any spelling, or a YAML list of them, which is checked whole first.

        A mistake, a failure or a cancellation is in the outcome, and the game stays up.
        """
        with self._at_work(text):
            outcome = self.driver.run(text)
            self.recording.ran(outcome)
            self._count(outcome)
            passed = (ran.step.instruction for ran in outcome.steps if ran.status == "passed")
            self._snapshots += [each for each in passed if each.kind.key == "snapshot"]
            return outcome

    def evaluate(self, text: str) -> Outcome:
        """An expression, as in a condition but of any kind. The outcome has its `value`."""
        with self._at_work(text):
            outcome = self.driver.evaluate(text)
            self.recording.evaluated(text, outcome)
            if outcome.status == "failed":
                self._count(outcome)
            return outcome

    def enter(self, text: str) -> Outcome:
        """`run` or `evaluate`, by the look of the text."""
        return (self.run if is_steps(text, self.driver.scenario) else self.evaluate)(text)

    def check(self, texts: Iterable[str]) -> None:
        """Raises UsageError if `enter` would refuse one of them, given one after another."""
        self.driver.review(self.driver.foresee(texts))

    def awaits_launch(self, text: str) -> bool:
        """Whether it is valid and needs a game, when none has started and it launches none."""
        try:
            uses = [] if self._status.facts is not None else self.driver.foresee([text])
        except UsageError:
            return False
        launches = any(use.kind.key == "launch" for use in uses)
        return not launches and any(Need.GAME in use.needs() for use in uses)

    def use(self, doing: str, work: Callable[[Session], Any]) -> Outcome:
        """Calls `work` with the game's own session, in its turn; its result is the `value`.

        It can be cancelled, and the errors of `problems.py` end up in the outcome. It is neither
        reviewed, recorded nor counted in the verdict. Start, stop, snapshot and restore with
        `run` and not here, or later steps are reviewed against a state that no longer holds.
        """

        def keep_value(outcome: Outcome) -> None:
            outcome.value = work(self._session_for([]))

        with self._at_work(doing):
            return self.driver.attempt(keep_value)

    @property
    def session(self) -> Session | None:
        """For a look that asks the game nothing, from any thread. None before the first step."""
        return self._session

    def status(self) -> LiveStatus:
        """Never waits, and asks the game nothing."""
        status = self._status
        return replace(status, seconds=time.monotonic() - self._since if status.doing else 0)

    def cancel(self) -> bool:
        """Ends what is running at its next wait, as Ctrl-C would. False if nothing is.

        It returns at once. A request is withdrawn if it can be, and a restore is never cut.
        """
        if is_at_work := self._status.doing is not None:
            self.driver.interrupts.count += 1
        return is_at_work

    def close(self) -> RunResult:
        """Cancels, stops the game, restores the saves and writes the reports. Safe to repeat."""
        self._closing = True
        with self.driver.interrupts.caught():
            cancelled = self.cancel()
            while not self._turn.acquire(timeout=_POLL_SECONDS):
                # The work may have taken its turn just before, and not have shown yet.
                cancelled = cancelled or self.cancel()
            try:
                self._result = self._result if self._result is not None else self._finish()
            finally:
                self._held.close()
                self._turn.release()
        return self._result

    @contextmanager
    def _at_work(self, doing: str) -> Iterator[None]:
        if not self._turn.acquire(blocking=False):
            busy = " ".join((self._status.doing or "closing").split())[:80]
            raise UsageError(f"the game is busy with `{busy}`", "wait for that, or cancel it")
        try:
            if self._closing:
                raise UsageError("this game has been closed", "open a new one")
            with self.driver.interrupts.afresh():
                self._since = time.monotonic()
                self._status = replace(self._status, doing=doing)
                yield
        finally:
            self._status = replace(self._status, doing=None, progress="")
            self._turn.release()

    def _follow(self, event: events.Event) -> None:
        if isinstance(event, events.StepStarted):
            self._status = replace(self._status, progress=event.label)
        elif isinstance(event, events.Progress):
            self._status = replace(self._status, progress=event.text)
        elif isinstance(event, events.GameAnswered):
            # Only a recording from the simulator gets `fallback: sim`.
            self.recording.simulated |= event.simulated and not event.stand_in
            self.recording.facts = event.facts
            self._status = replace(
                self._status,
                facts=event.facts,
                simulated=self._status.simulated or event.simulated,
                stand_in=self._status.stand_in or event.stand_in,
            )

    def _count(self, outcome: Outcome) -> None:
        if outcome.status != "invalid" and not outcome.ok:
            code = ExitCode.FAILED if outcome.status == "cancelled" else outcome.exit_code
            status: events.Status = "failed" if outcome.status == "failed" else "error"
            self.verdict.add(status, code, outcome.problems)

    def _session_for(self, steps: list[Instruction]) -> Session:
        """A session prepares the saves that its `launch` needs, so the first one gets a new one."""
        launches = any(each.kind.key == "launch" for each in all_of(steps))
        if self._session and not (launches and self._status.facts is None):
            return self._session
        self._close_session()
        scenario = replace(self.driver.scenario, steps=steps)
        self._session = session = self._target.session(scenario, self._recorder)
        try:
            session.open()
            for snapshot in self._snapshots:
                budget = Budget(float("inf"), "no timeout")
                Executor(scenario, session, self._recorder).run(snapshot, Frame(budget))
        except BaseException:
            self._close_session()
            raise
        return session

    def _close_session(self) -> None:
        session, self._session = self._session, None
        with self.driver.interrupts.held(), self.verdict.judging():
            if session and (trouble := session.close()):
                raise BugShown.of(trouble)

    def _finish(self) -> RunResult:
        verdict = self.verdict
        try:
            if self._session and verdict.status == "passed":
                # What the last step caused may not have happened yet.
                with verdict.judging():
                    self._session.settle(time.monotonic() + SETTLE_SECONDS)
        finally:
            self._close_session()
        self._status = replace(self._status, closed=True)
        elapsed = self._recorder.elapsed_ms()
        ending = (verdict.status, verdict.exit_code, elapsed, self.driver.checks)
        problems, caveats = tuple(verdict.problems), tuple(self._recorder.caveats)
        self._emit(events.ScenarioFinished(*ending, problems=problems, caveats=caveats))
        self._emit(events.RunFinished(verdict.exit_code, elapsed, 0))
        unwritten: tuple[Problem, ...] = tuple(self._reports.failures.values())
        code = worst([verdict.exit_code, *(ExitCode.SETUP_FAILED for _ in unwritten)])
        return RunResult(code, tuple(self._collected.scenarios), self.folder.parent, unwritten)


def _open_ended(keys: Mapping[str, Any]) -> Scenario:
    text = json.dumps({"name": _NAME, **keys, "steps": ["note:none"]}, indent=1, ensure_ascii=False)
    loaded = load_recipes([Draft(Path(f"<{_NAME}>"), text)], {})
    if loaded.problems:
        own = f"<{_NAME}>"
        raise UsageError.of(
            replace(each, span=None) if each.span and each.span.file == own else each
            for each in loaded.problems
        )
    return replace(loaded.scenarios[0], steps=[], open_ended=True, is_live=True)
