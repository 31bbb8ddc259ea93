"""A process that runs scenarios for the runner, one at a time.

Both directions carry pickles. The runner sends a task, the number of interrupts so far, or None
for the end; the worker sends the task's events, or the problem that kept it from starting.
"""

import _thread
import os
import pickle
import queue
import threading
import time
from collections.abc import Callable
from typing import Any, BinaryIO

from tmlrun.events import Event, Listener
from tmlrun.problems import Problem, TmlrunError
from tmlrun.runner.interrupts import Interrupts

Task = Callable[[Listener, Interrupts], object]
"""Runs one attempt at a scenario. It must be picklable."""

_POLL_SECONDS = 0.05
_PLAIN: tuple[type[Any], ...] = (str, int, float, list, dict)


class _PlainPickler(pickle.Pickler):
    """Some of a recipe's values hold on to the game. Reports need only their plain selves."""

    def reducer_override(self, value: Any) -> Any:
        for plain in _PLAIN:
            if isinstance(value, plain) and type(value) not in (plain, bool):
                return plain, (plain(value),)
        return NotImplemented


def _serve() -> None:
    # Private copies, so that nothing that reads or prints can get into the pipes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
    interrupts = Interrupts()

    def emit(event: Event | Problem) -> None:
        # Half an event would spoil all that follow.
        with interrupts.held():
            _PlainPickler(answers).dump(event)
            answers.flush()

    with answers, interrupts.caught():
        threading.Thread(target=_listen, args=(orders, tasks, interrupts), daemon=True).start()
        while task := tasks.get():
            try:
                task(emit, interrupts)
            except TmlrunError as error:
                emit(error.problems[0])


def _listen(
    orders: BinaryIO, tasks: "queue.SimpleQueue[Task | None]", interrupts: Interrupts
) -> None:
    try:
        while (order := pickle.load(orders)) is not None:
            if not isinstance(order, int):
                tasks.put(order)
            # A signal that was sent to every process has been counted already.
            elif interrupts.count < order:
                _thread.interrupt_main()
                time.sleep(_POLL_SECONDS)
    except Exception:
        # The runner was killed. This process's keeper ends its game.
        os._exit(1)
    orders.close()
    tasks.put(None)


if __name__ == "__main__":
    _serve()
