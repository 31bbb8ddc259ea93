"""The runner's side of a worker process."""

import pickle
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress

from tmlrun.events import (
    Event,
    Listener,
    ScenarioFinished,
    ScenarioStarted,
    StepFinished,
    StepStarted,
)
from tmlrun.exit_codes import ExitCode
from tmlrun.problems import Problem
from tmlrun.processes import keeper
from tmlrun.processes.child import describe_exit
from tmlrun.runner.worker import Task
from tmlrun.saves.before_run import worker_environment

_LEAVING_SECONDS = 10
_LAST_LINES = 12


class Worker:
    """Starts its process when it is needed, and another if that one dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._sending = threading.RLock()
        self._interrupts = 0

    def attempt(self, task: Task, start: ScenarioStarted, emit: Listener) -> ScenarioFinished:
        """Always tells a whole scenario. `start` is for a worker that dies before its own."""
        began, has_started, open_steps = time.monotonic(), False, []
        try:
            process = self._process or self._start()
            self._send(task)
            while isinstance(event := _receive(process), Event):
                match event:
                    case ScenarioStarted():
                        began, has_started = time.monotonic(), True
                    case StepStarted():
                        open_steps.append(event)
                    case StepFinished():
                        open_steps.pop()
                emit(event)
                if isinstance(event, ScenarioFinished):
                    return event
            problem = event or self._bury(process)
        except OSError as error:
            problem = Problem(f"a worker can't be started: {error.strerror}", "try a lower -j")
        if not has_started:
            emit(start)
        elapsed_ms = round((time.monotonic() - began) * 1000, 1)
        for step in reversed(open_steps):
            duration_ms = round(max(0, elapsed_ms - step.at_ms), 1)
            emit(StepFinished(step.step, "error", duration_ms, "its worker ended"))
        lost = ScenarioFinished("error", ExitCode.SETUP_FAILED, elapsed_ms, 0, problems=(problem,))
        emit(lost)
        return lost

    def interrupt(self, count: int) -> None:
        """Passes on the interrupts that it hasn't heard of. Any thread may call it."""
        with self._sending:
            while self._interrupts < count:
                self._interrupts += 1
                self._send(self._interrupts)

    def close(self) -> None:
        if process := self._process:
            self._send(None)
            self._reap(process)
            self._output.close()

    def _start(self) -> subprocess.Popen[bytes]:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        with self._sending:
            # Detached, so that one Ctrl-C reaches it once, through the runner.
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "tmlrun.runner.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output,
                env=worker_environment(),
                **keeper.DETACHED,
            )
            keeper.tell("keep", process.pid)
            for count in range(1, self._interrupts + 1):
                self._send(count)
        return process

    def _send(self, order: Task | int | None) -> None:
        # That it has died shows when its answer is read.
        with self._sending, suppress(OSError):
            if self._process and self._process.stdin:
                self._process.stdin.write(pickle.dumps(order))
                self._process.stdin.flush()

    def _reap(self, process: subprocess.Popen[bytes]) -> int:
        with self._sending:
            self._process = None
        with suppress(subprocess.TimeoutExpired):
            process.wait(_LEAVING_SECONDS)
        process.kill()
        code = process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                pipe.close()
        keeper.tell("forget", process.pid)
        return code

    def _bury(self, process: subprocess.Popen[bytes]) -> Problem:
        code = self._reap(process)
        with self._output:
            self._output.seek(0)
            lines = self._output.read().decode(errors="replace").splitlines()
        return Problem(
            f"the worker that ran this scenario died, with {describe_exit(code)}",
            "if the machine ran out of memory, use a lower -j",
            details=tuple(lines[-_LAST_LINES:]),
        )


def _receive(process: subprocess.Popen[bytes]) -> Event | Problem | None:
    assert process.stdout is not None
    try:
        event: Event | Problem = pickle.load(process.stdout)
    except (EOFError, pickle.UnpicklingError):
        return None
    return event
