"""This module holds the life cycle of a scenario, which every way of running one goes through."""

import hashlib
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tmlrun.events import Event, Listener, ScenarioFinished, ScenarioStarted
from tmlrun.interrupts import Interrupts
from tmlrun.problems import BugShown, ExitCode, Span, TmlrunError
from tmlrun.processes import keeper
from tmlrun.recipe.preview import planned_calls
from tmlrun.recipe.scenario import Instruction, Scenario, Variables
from tmlrun.runner.driver import Debugger, Driver, PauseOptions
from tmlrun.runner.executor import SETTLE_SECONDS, Executor, Frame
from tmlrun.runner.game import Budget, Session, Target
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.repro import steps_up_to_failure, write_repro
from tmlrun.runner.seeds import Seed
from tmlrun.runner.verdict import Verdict, has_crash
from tmlrun.scrubbing.scrubber import learn_event, scrub_event, scrub_logs, scrubber_for_recipe
from tmlrun.user_files import display_path
from tmlrun.values import typed_spellings

_EVIDENCE_SECONDS = 5


class ScenarioRun:
    """A `ScenarioRun` is one attempt at a scenario: start, open, steps, confirm, close, finish.

    Making one emits the start. A recipe then calls `run_recipe`, while a live game opens its own
    session and types steps into it. Both end with `close_session` and `finish`.
    """

    def __init__(
        self,
        scenario: Scenario,
        target: Target | None,
        folder: Path,
        emit: Listener,
        interrupts: Interrupts,
        seed: Seed,
        reused_after: str | None = None,
    ) -> None:
        """A scenario that says `skip` has no target."""
        self.scenario = scenario
        self.verdict = Verdict()
        if not target:
            self.verdict = Verdict("skipped", reason=scenario.header.skip or "")
        self.checks = 0
        self._unrun_checks: list[str] = []
        self.refused: set[Span] = set()
        """The places of the optional steps that the game didn't carry out."""
        self.repro: tuple[list[Instruction], set[Span]] | None = None
        """Fewer steps that fail alike, and those of them that are refused, if such are known."""
        self._emit = emit
        self._session: Session | None = None
        # Logs are scrubbed at the finish, since the game writes to them and checks read them.
        # If this process is killed before that, the keeper scrubs them.
        keeper.scrub_if_killed(folder)
        tell_keeper = partial(keeper.scrub_if_killed, folder)
        scrubber = scrubber_for_recipe(scenario.files, on_secret=tell_keeper)
        scrubber.learn(scenario.variables)
        self.recorder = Recorder(self._emit_without_secrets, folder, scrubber, interrupts, seed)
        started = replace(
            bare_start_event(scenario, target, folder),
            description=scenario.header.description,
            vars=scenario.variables,
            spellings=typed_spellings(scenario.variables),
            sources=_hash_sources(scenario),
            reused_after=reused_after,
        )
        self.recorder.emit(started)

    def run_recipe(self, target: Target, session: Session, pausing: PauseOptions | None) -> None:
        """Opens the session, runs the steps and `finally`, and confirms that a pass is one."""
        scenario, verdict, interrupts = self.scenario, self.verdict, self.recorder.interrupts
        self._session = session
        executor = Executor(scenario, session, self.recorder, Variables(dict(scenario.variables)))
        self.refused, debugger = executor.refused, None
        if pausing:
            driver = Driver(scenario, target, self.recorder, lambda _: session)
            # Only the game can tell which of the recipe's steps have run by the time of a pause.
            driver.remember(planned_calls(scenario), have_run=False)
            debugger = Debugger(pausing.prompt, pausing.each_step, driver, verdict)
            executor.before_step = debugger.pause_before_step
        with verdict.catching_errors(), interrupts.interruptible():
            session.open()
        if not verdict.is_pass():
            return
        with verdict.catching_errors(), interrupts.interruptible():
            frame = Frame(self._start_timeout())
            for instruction in scenario.steps:
                executor.run(instruction, frame)
            executor.checks.require_any_ran(scenario.steps)
        if verdict.status not in ("passed", "skipped") and not interrupts.count:
            # This comes before `finally` changes the scene.
            with (
                verdict.catching_errors(),
                interrupts.interruptible(),
                suppress(TmlrunError, OSError),
            ):
                session.gather_evidence(time.monotonic() + _EVIDENCE_SECONDS)
        if debugger:
            debugger.pause_if_failed(executor)
        frame = Frame(self._start_timeout(), in_finally=True)
        for instruction in scenario.finally_steps:
            # A second Ctrl-C skips `finally`.
            if interrupts.count < 2:
                with verdict.catching_errors(), interrupts.interruptible():
                    executor.run(instruction, frame)
        if verdict.exit_code == ExitCode.PASSED:
            with verdict.catching_errors(), interrupts.interruptible():
                self._confirm_pass(executor)
        if debugger:
            debugger.pause_if_failed(executor)
        if executor.failures:
            verdict.add("failed", ExitCode.FAILED, executor.failures)
        self.checks, self._unrun_checks = executor.checks.ran, executor.checks.caveats()

    def settle(self, session: Session) -> None:
        """Waits for the effects of the last step, such as an error, unless the game has crashed."""
        if not has_crash(self.verdict.problems):
            session.settle(time.monotonic() + SETTLE_SECONDS)

    def leaves_game_usable(self) -> bool:
        """Tells whether the game may be rewound for another scenario, after how this one ended."""
        verdict = self.verdict
        if self.recorder.interrupts.count:
            return False
        # Anything but a pass may have left the game in any state. A sweep takes that risk, since
        # one fault may end thousands of subjects, and confirms each new finding in a fresh game.
        if self.scenario.sweep_kind:
            return not has_crash(verdict.problems)
        return verdict.is_pass()

    def close_session(self, session: Session) -> None:
        """Stops the game and restores the saves, uninterrupted. Its last errors fail the run."""
        with self.recorder.interrupts.postponed(), self.verdict.catching_errors():
            if trouble := session.close():
                raise BugShown.of(trouble)

    def finish(self) -> None:
        """Scrubs the scenario's logs, and emits its verdict."""
        verdict, recorder = self.verdict, self.recorder
        if verdict.exit_code == ExitCode.PASSED:
            for caveat in self._unrun_checks:
                recorder.caveat(caveat)
        finished = ScenarioFinished(
            status=verdict.status,
            exit_code=verdict.exit_code,
            duration_ms=recorder.elapsed_ms(),
            checks=self.checks,
            reason=verdict.reason,
            problems=tuple(verdict.problems),
            caveats=tuple(recorder.caveats),
            would_recur=verdict.would_recur,
            seed=recorder.seed.number if recorder.is_seeded else None,
        )
        if self._session and self.scenario.sweep_kind:
            finished = self._session.amend_verdict(finished)
            if finished.status == "failed":
                ran = steps_up_to_failure(self.scenario.steps, verdict.problems)
                steps, refused = self.repro or (ran, self.refused)
                text = write_repro(self.scenario, steps, refused, recorder)
                finished = replace(finished, repro=text)
        recorder.emit(finished)

    def _confirm_pass(self, executor: Executor) -> None:
        """Raises if the last step has a late effect, or if the scenario has tested nothing."""
        if self.verdict.is_pass():
            executor.checks.require_any_ran(self.scenario.finally_steps)
        self.settle(executor.session)
        if self.verdict.status != "skipped" and not executor.failures:
            executor.session.confirm_tested()

    def _start_timeout(self) -> Budget:
        """Returns the scenario's `timeout`, counted from now."""
        timeout = self.scenario.header.timeout
        deadline = time.monotonic() + timeout.seconds
        return Budget(self.recorder, deadline, f"the scenario's timeout of {timeout}")

    def _emit_without_secrets(self, event: Event) -> None:
        """Passes an event on without secrets, and scrubs the logs before the last event."""
        scrubber, folder = self.recorder.scrubber, self.recorder.folder
        learn_event(event, scrubber)
        if isinstance(event, ScenarioFinished):
            scrub_logs(folder, scrubber)
            keeper.cancel_scrubbing(folder)
        self._emit(scrub_event(event, scrubber))


def utc_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def bare_start_event(scenario: Scenario, target: Target | None, folder: Path) -> ScenarioStarted:
    """Returns a scenario's start event without the fields, such as vars, that may hold secrets."""
    return ScenarioStarted(
        name=scenario.name,
        file=display_path(scenario.file),
        folder=folder.name,
        game=scenario.language.game,
        simulated=bool(target and (target.simulated or target.stand_in)),
        stand_in=bool(target and target.stand_in),
        bot=bool(target and target.uses_bot(scenario)),
        started=utc_timestamp(),
        tags=scenario.header.tags,
    )


def _hash_sources(scenario: Scenario) -> dict[str, str]:
    """Returns the SHA-256 of the recipe and of each fragment that it includes, by path."""
    sources = {}
    for file in scenario.files:
        # A recipe from a pipe can't be read again.
        if file.is_file():
            with suppress(OSError):
                sources[display_path(file)] = hashlib.sha256(file.read_bytes()).hexdigest()
    return dict(sorted(sources.items()))
