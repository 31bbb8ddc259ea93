"""Runs a suite on several workers, and tells it as if it had run on one."""

import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from functools import partial

from tmlrun.events import Event, Listener, ScenarioStarted
from tmlrun.processes import keeper
from tmlrun.recipe.files import shown
from tmlrun.runner.scenario_run import now
from tmlrun.runner.suite import Job, Suite
from tmlrun.runner.worker import Task
from tmlrun.runner.workers import Worker

_POLL_SECONDS = 0.05

_Story = queue.SimpleQueue[Event | None]
"""One chain's events, and then None."""


class Pool:
    """A thread drives each worker. The earliest unfinished job is told live; the others wait."""

    def __init__(
        self, suite: Suite, size: int, task_of: Callable[[Job], Task], cancel: threading.Event
    ) -> None:
        self._suite = suite
        self._workers = [Worker() for _ in range(size)]
        self._task_of = task_of
        self._cancel = cancel
        self._dealing = threading.Lock()
        self._stories: queue.SimpleQueue[_Story] = queue.SimpleQueue()

    def run(self, chains: Sequence[Sequence[Job]]) -> None:
        """The jobs of a chain go to one worker, in their order."""
        keeper.start()
        self._waiting = iter(chains)
        with ThreadPoolExecutor(len(self._workers)) as threads:
            drivers = [threads.submit(self._drive, worker) for worker in self._workers]
            while not (all(driver.done() for driver in drivers) and self._stories.empty()):
                self._pass_on_interrupts()
                if self._stories.empty():
                    wait(drivers, _POLL_SECONDS)
                else:
                    self._tell(self._stories.get())
        for driver in drivers:
            driver.result()

    def _tell(self, story: _Story) -> None:
        while True:
            self._pass_on_interrupts()
            with suppress(queue.Empty):
                if (event := story.get(timeout=_POLL_SECONDS)) is None:
                    return
                self._suite.emit(event)

    def _pass_on_interrupts(self) -> None:
        interrupts = self._suite.interrupts
        if self._cancel.is_set() and not interrupts.count:
            interrupts.count = 1
        for worker in self._workers:
            worker.interrupt(interrupts.count)

    def _drive(self, worker: Worker) -> None:
        with closing(worker):
            while True:
                with self._dealing:
                    if self._suite.is_stopped or (chain := next(self._waiting, None)) is None:
                        return
                    story = _Story()
                    self._stories.put(story)
                try:
                    for job in chain:
                        if not self._suite.is_stopped:
                            self._run(job, worker, story.put)
                finally:
                    story.put(None)

    def _run(self, job: Job, worker: Worker, emit: Listener) -> None:
        if job.target is None:
            self._suite.run(job, emit=emit)
            return
        attempt = partial(worker.attempt, self._task_of(job))
        self._suite.run(job, lambda listener: attempt(_started(job), listener), emit)


def _started(job: Job) -> ScenarioStarted:
    scenario, target = job.case.scenario, job.target
    return ScenarioStarted(
        name=scenario.name,
        file=shown(scenario.file),
        folder=job.case.folder,
        game=scenario.language.game,
        simulated=bool(target and (target.simulated or target.stand_in)),
        stand_in=bool(target and target.stand_in),
        started=now(),
        tags=scenario.header.tags,
    )
