"""An interrupt that comes while no stage of a scenario is running ends the next stage."""

import signal

import pytest

from tmlrun.interrupts import Interrupts
from tmlrun.problems import ExitCode
from tmlrun.runner.game import GameOptions
from tmlrun.runner.loading import check_text
from tmlrun.runner.selection import make_cases
from tmlrun.runner.suite import LocalRunner, Planner


def test_an_interrupt_before_the_set_up_ends_the_scenario(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases = make_cases(check_text("- note: never shown").scenarios)
    [job] = Planner(GameOptions(sim=True)).plan(cases)
    interrupts, events = Interrupts(), []
    interrupts.add()
    LocalRunner(interrupts).run_once(job, tmp_path, events.append)
    assert events[-1].exit_code == ExitCode.INTERRUPTED


def test_an_interrupt_during_a_finalizer_is_not_lost():
    class Garbage:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    interrupts = Interrupts()
    with interrupts.handling_signals(), interrupts.interruptible():
        Garbage()
        with pytest.raises(KeyboardInterrupt):
            interrupts.checkpoint()
