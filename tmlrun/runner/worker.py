"""This module is the worker process of `-j`, which runs scenarios for the runner one at a time.

Both directions carry pickles. The runner first sends the run's var overrides and game options, and
then a task, the number of interrupts so far, or None for the end. The worker sends the task's
events, or the problem that kept it from starting.
"""

import os
import pickle
import queue
import threading
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from tmlrun.events import Event
from tmlrun.interrupts import Interrupts
from tmlrun.problems import Problem, SetupError, TmlrunError
from tmlrun.runner.loading import load_recipes
from tmlrun.runner.selection import Case
from tmlrun.runner.suite import Job, LocalRunner, Planner
from tmlrun.user_files import display_path

_PLAIN_TYPES: tuple[type[Any], ...] = (str, int, float, list, dict)


class Task(NamedTuple):
    """A `Task` tells a worker where to load a job's scenario from, since one can't be pickled."""

    file: Path
    number: int
    name: str
    folder: Path
    chain: int | None
    ends_chain: bool


class _PlainPickler(pickle.Pickler):
    """This pickles a subclass of str, list and the like as its base, as some refer to the game."""

    def reducer_override(self, value: Any) -> Any:
        for plain in _PLAIN_TYPES:
            if isinstance(value, plain) and type(value) not in (plain, bool):
                return plain, (plain(value),)
        return NotImplemented


def _main() -> None:
    """Runs the tasks that arrive on stdin and writes their events to stdout, until told to end."""
    # Private copies, so that nothing that reads or prints can get into the pipes.
    messages, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    overrides, options = pickle.load(messages)
    load_scenarios = lru_cache(8)(lambda file: load_recipes([file], overrides).scenarios)
    tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
    interrupts = Interrupts(in_worker=True)

    def send_to_runner(answer: Event | Problem) -> None:
        _PlainPickler(answers).dump(answer)
        answers.flush()

    def run_task(task: Task) -> None:
        """Loads the task's scenario again, checks that it is unchanged, and runs it once."""
        found = load_scenarios(task.file)[task.number : task.number + 1]
        if [(each.name, each.header.skip) for each in found] != [(task.name, None)]:
            raise SetupError(f"{display_path(task.file)} changed during the run", "run it again")
        case = Case(found[0], task.number, task.folder.name)
        job = Job(case, Planner(options).target_for(case.scenario), task.chain, task.ends_chain)
        task.folder.mkdir(exist_ok=True)
        runner.run_once(job, task.folder, send_to_runner)

    with answers, interrupts.handling_signals(), closing(LocalRunner(interrupts)) as runner:
        threading.Thread(target=_receive, args=(messages, tasks, interrupts), daemon=True).start()
        while task := tasks.get():
            try:
                run_task(task)
            except TmlrunError as error:
                send_to_runner(error.problems[0])


def _receive(
    messages: BinaryIO, tasks: "queue.SimpleQueue[Task | None]", interrupts: Interrupts
) -> None:
    """Reads the runner's messages: queues each task, and forwards each interrupt."""
    try:
        while (message := pickle.load(messages)) is not None:
            if isinstance(message, int):
                interrupts.forward(message)
            else:
                tasks.put(message)
    except Exception:
        # The runner was killed. This process's keeper ends its game.
        os._exit(1)
    messages.close()
    tasks.put(None)


if __name__ == "__main__":
    _main()
