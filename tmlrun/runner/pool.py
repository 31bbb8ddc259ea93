"""This module runs a suite in worker processes, and reports it as if it had run in one."""

import pickle
import queue
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from tmlrun import events
from tmlrun.events import Event, Listener
from tmlrun.interrupts import Interrupts
from tmlrun.problems import ExitCode, Problem
from tmlrun.processes import keeper
from tmlrun.processes.child import describe_exit
from tmlrun.runner.game import GameOptions
from tmlrun.runner.recorder import milliseconds_since
from tmlrun.runner.scenario_run import bare_start_event
from tmlrun.runner.suite import Job, LocalRunner, Suite
from tmlrun.runner.worker import Task
from tmlrun.saves.journal import worker_environment

_POLL_SECONDS = 0.05
_EXIT_SECONDS = 10
_OUTPUT_LINES_SHOWN = 12


class Worker:
    """A `Worker` runs jobs in a process that it starts when needed, and again if that one dies."""

    def __init__(self, overrides: Mapping[str, Any], options: GameOptions) -> None:
        self._settings = (overrides, options)
        self._process: subprocess.Popen[bytes] | None = None
        self._sending = threading.RLock()
        self._interrupts = 0

    def run_once(self, job: Job, folder: Path, emit: Listener) -> None:
        """Makes one attempt at the job, and emits a whole scenario even if the process dies."""
        if job.target is None:
            # A skipped scenario needs no process.
            LocalRunner(Interrupts()).run_once(job, folder, emit)
            return
        case, scenario = job.case, job.case.scenario
        task = Task(scenario.file, case.number, scenario.name, folder, job.chain, job.ends_chain)
        began, has_started, open_steps = time.monotonic(), False, []
        try:
            process = self._process or self._start_process()
            self._send(task)
            while isinstance(event := _read_answer(process), Event):
                emit(event)
                match event:
                    case events.ScenarioStarted():
                        began, has_started = time.monotonic(), True
                    case events.StepStarted():
                        open_steps.append(event)
                    case events.StepFinished():
                        open_steps.pop()
                    case events.ScenarioFinished():
                        return
            problem = event or self._describe_death(process)
        except OSError as error:
            problem = Problem(f"a worker can't be started: {error.strerror}", "try a lower -j")
        if not has_started:
            emit(bare_start_event(scenario, job.target, folder))
        took = milliseconds_since(began)
        for step in reversed(open_steps):
            duration_ms = round(max(0, took - step.at_ms), 1)
            emit(events.StepFinished(step.step, "error", duration_ms, "its worker ended"))
        emit(events.ScenarioFinished("error", ExitCode.SETUP_FAILED, took, 0, problems=(problem,)))

    def interrupt(self, count: int) -> None:
        """Tells the process how many interrupts have come, if that is news to it."""
        with self._sending:
            if self._interrupts < count:
                self._interrupts = count
                self._send(count)

    def close(self) -> None:
        """Tells the process to end, and waits until it has."""
        if process := self._process:
            self._send(None)
            self._wait_or_kill(process)
            self._output.close()

    def _start_process(self) -> subprocess.Popen[bytes]:
        """Starts the worker's process, and sends it the settings and the interrupts so far."""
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
            keeper.register(process.pid)
            self._send(self._settings)
            if self._interrupts:
                self._send(self._interrupts)
        return process

    def _send(self, message: object) -> None:
        """Pickles a message to the process, if there is one."""
        # That it has died shows when its answer is read.
        with self._sending, suppress(OSError):
            if self._process and self._process.stdin:
                self._process.stdin.write(pickle.dumps(message))
                self._process.stdin.flush()

    def _wait_or_kill(self, process: subprocess.Popen[bytes]) -> int:
        """Gives the process some seconds to exit, then kills it. Returns its exit code."""
        with self._sending:
            self._process = None
        with suppress(subprocess.TimeoutExpired):
            process.wait(_EXIT_SECONDS)
        process.kill()
        code = process.wait()
        for pipe in filter(None, (process.stdin, process.stdout)):
            with suppress(OSError):
                pipe.close()
        keeper.unregister(process.pid)
        return code

    def _describe_death(self, process: subprocess.Popen[bytes]) -> Problem:
        """Cleans up after a process that died, and returns its exit code and last output."""
        code = self._wait_or_kill(process)
        with self._output:
            self._output.seek(0)
            lines = self._output.read().decode(errors="replace").splitlines()
        return Problem(
            f"the worker that ran this scenario died, with {describe_exit(code)}",
            "if the machine ran out of memory, use a lower -j",
            details=tuple(lines[-_OUTPUT_LINES_SHOWN:]),
        )


def _read_answer(process: subprocess.Popen[bytes]) -> Any:
    """Returns the next event or problem that a worker process sends, or None if it has died."""
    assert process.stdout is not None
    with suppress(EOFError, pickle.UnpicklingError):
        return pickle.load(process.stdout)


def run_on_workers(suite: Suite, chains: Sequence[Sequence[Job]], workers: list[Worker]) -> None:
    """Runs each chain on one of the workers, and emits the events in the order of the chains."""
    idle = queue.SimpleQueue[Worker]()
    for worker in workers:
        idle.put(worker)

    def run_chain(chain: Sequence[Job], queued: queue.SimpleQueue[Event | None]) -> None:
        """Runs one chain on an idle worker, and queues its events and then None."""
        worker = idle.get()
        try:
            suite.run(chain, worker.run_once, queued.put)
        finally:
            idle.put(worker)
            queued.put(None)

    keeper.start()
    queues = [queue.SimpleQueue[Event | None]() for _ in chains]
    with ThreadPoolExecutor(len(workers)) as threads:
        results = threads.map(run_chain, chains, queues)
        # The earliest unfinished chain is reported live, while the events of the others wait.
        for queued in queues:
            while True:
                for worker in workers:
                    worker.interrupt(suite.interrupts.count)
                with suppress(queue.Empty):
                    if (event := queued.get(timeout=_POLL_SECONDS)) is None:
                        break
                    suite.emit(event)
        # Reading the results waits for them, and raises any exception of their threads.
        list(threads.map(Worker.close, workers))
        list(results)
