"""One scenario from set-up to verdict: its steps, its `finally`, and the clean-up."""

import hashlib
import time
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from tmlrun.events import Listener, ScenarioFinished, ScenarioStarted
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import BugShown, Problem, StepFailed, TmlrunError
from tmlrun.recipe.files import shown
from tmlrun.recipe.instructions import Instruction, all_of
from tmlrun.recipe.scenario import Scenario
from tmlrun.runner.cancelling import checkpoint
from tmlrun.runner.context import Budget
from tmlrun.runner.executor import SETTLE_SECONDS, Executor, Frame, has_crash
from tmlrun.runner.game import Target
from tmlrun.runner.interrupts import Interrupts
from tmlrun.runner.pausing import Pauses, Pausing
from tmlrun.runner.recorder import Recorder
from tmlrun.runner.reuse import Turn
from tmlrun.runner.secret_filter import SecretFilter
from tmlrun.runner.unrun_checks import is_check
from tmlrun.runner.verdict import Verdict
from tmlrun.values import spellings

_EVIDENCE_SECONDS = 5


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def run_scenario(
    scenario: Scenario,
    target: Target | None,
    folder: Path,
    emit: Listener,
    interrupts: Interrupts,
    pausing: Pausing | None = None,
    turn: Turn | None = None,
) -> ScenarioFinished:
    """A scenario that says `skip` needs no target."""
    emit = SecretFilter(emit, folder, scenario)
    emit(replace(started(scenario, target, folder), reused_after=turn.after if turn else None))
    recorder, verdict, checks = Recorder(emit, folder, emit.scrubber), Verdict(), 0
    if target is None:
        verdict.status, verdict.reason = "skipped", scenario.header.skip or ""
    else:
        scenario = replace(scenario, open_ended=bool(pausing))
        recorder.checkpoint = partial(checkpoint, interrupts)
        session_for = partial(turn.session, target) if turn else target.session
        executor = Executor(scenario, session_for(scenario, recorder), recorder)
        try:
            pauses = Pauses(pausing, executor, target, verdict, interrupts) if pausing else None
            _run_open(executor, verdict, interrupts, pauses)
            if turn and verdict.status == "passed" and not (executor.failures or interrupts.count):
                with verdict.judging():
                    turn.pass_on(executor.session, scenario)
        finally:
            if executor.failures:
                verdict.add("failed", ExitCode.FAILED, executor.failures)
            with verdict.judging():
                if trouble := executor.session.close():
                    raise BugShown.of(trouble)
        checks = executor.checks.ran
        if verdict.exit_code == ExitCode.PASSED:
            for caveat in executor.checks.caveats():
                recorder.caveat(caveat)
    finished = ScenarioFinished(
        *(verdict.status, verdict.exit_code, recorder.elapsed_ms(), checks, verdict.reason),
        problems=tuple(verdict.problems),
        caveats=tuple(recorder.caveats),
        would_recur=verdict.would_recur,
    )
    emit(finished)
    return finished


def started(scenario: Scenario, target: Target | None, folder: Path) -> ScenarioStarted:
    return ScenarioStarted(
        name=scenario.name,
        file=shown(scenario.file),
        folder=folder.name,
        game=scenario.language.game,
        simulated=bool(target and (target.simulated or target.stand_in)),
        stand_in=bool(target and target.stand_in),
        started=now(),
        description=scenario.header.description,
        tags=scenario.header.tags,
        vars=scenario.variables,
        spellings=spellings(scenario.variables),
        sources=_sources(scenario),
    )


def _run_open(
    executor: Executor, verdict: Verdict, interrupts: Interrupts, pauses: Pauses | None
) -> None:
    scenario, session = executor.scenario, executor.session
    with verdict.judging(), interrupts.allowed():
        session.open()
    if verdict.status != "passed":
        return
    with verdict.judging(), interrupts.allowed():
        frame = Frame(_whole_budget(scenario))
        for instruction in scenario.steps:
            executor.run(instruction, frame)
        if not executor.checks.ran:
            _fail_for_unrun_checks(scenario.steps)
    if verdict.status not in ("passed", "skipped") and not interrupts.count:
        # Before `finally` changes the scene.
        with verdict.judging(), interrupts.allowed(), suppress(TmlrunError, OSError):
            session.gather_evidence(time.monotonic() + _EVIDENCE_SECONDS)
    if pauses:
        pauses.after_failure()
    frame = Frame(_whole_budget(scenario), in_finally=True)
    for instruction in scenario.finally_steps:
        if interrupts.count < 2:
            with verdict.judging(), interrupts.allowed():
                executor.run(instruction, frame)
    _confirm_pass(executor, verdict, interrupts)
    if pauses:
        pauses.after_failure()


def _confirm_pass(executor: Executor, verdict: Verdict, interrupts: Interrupts) -> None:
    if verdict.exit_code != ExitCode.PASSED:
        return
    with verdict.judging(), interrupts.allowed():
        if verdict.status == "passed" and not executor.checks.ran:
            _fail_for_unrun_checks(executor.scenario.finally_steps)
        # What the last step caused may not have happened yet, unless it ended the game.
        if not has_crash(verdict.problems):
            executor.session.settle(time.monotonic() + SETTLE_SECONDS)
        if verdict.status != "skipped" and not executor.failures:
            executor.session.confirm_tested()


def _sources(scenario: Scenario) -> dict[str, str]:
    sources = {}
    for file in scenario.files:
        # A recipe from a pipe can't be read again.
        if file.is_file():
            with suppress(OSError):
                sources[shown(file)] = hashlib.sha256(file.read_bytes()).hexdigest()
    return dict(sorted(sources.items()))


def _whole_budget(scenario: Scenario) -> Budget:
    timeout = scenario.header.timeout
    return Budget(time.monotonic() + timeout.seconds, f"the scenario's timeout of {timeout}")


def _fail_for_unrun_checks(instructions: list[Instruction]) -> None:
    for instruction in all_of(instructions):
        if is_check(instruction):
            problem = Problem(
                "none of this scenario's checks ran",
                "an `if` or an empty loop left them all out; to skip on purpose, use `assume`",
            )
            raise StepFailed.of([instruction.placed(problem)])
