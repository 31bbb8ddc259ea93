"""A process that runs scenarios for the runner, one at a time.

Both directions carry pickles. The runner sends a task, the number of interrupts so far, or None
for the end; the worker sends the task's events, or the problem that kept it from starting.
"""

import _thread
import os
import pickle
import queue
import signal
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any, BinaryIO

from tmlrun.events import Event, Listener
from tmlrun.problems import Problem, TmlrunError
from tmlrun.runner.interrupts import Interrupts

Task = Callable[[Listener, Interrupts], object]
"""Runs one attempt at a scenario. It must be picklable."""

_PLAIN: tuple[type[Any], ...] = (str, int, float, list, dict)


class _PlainPickler(pickle.Pickler):
    """Some of a recipe's values hold on to the game. Reports need only their plain selves."""

    def reducer_override(self, value: Any) -> Any:
        for plain in _PLAIN:
            if isinstance(value, plain) and type(value) not in (plain, bool):
                return plain, (plain(value),)
        return NotImplemented


class _Relayed(Interrupts):
    """A signal that was sent to every process also comes from the runner, and counts once."""

    def __init__(self) -> None:
        super().__init__()
        self._relayed = self._direct = 0

    def relay(self, count: int) -> None:
        self._relayed = count
        _thread.interrupt_main()

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self._direct += number != signal.SIGINT
        if (count := max(self._relayed, self._direct)) > self.count:
            self.count = count - 1
            super()._handle(number, frame)


def _serve() -> None:
    # Private copies, so that nothing that reads or prints can get into the pipes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    tasks: queue.SimpleQueue[Task | None] = queue.SimpleQueue()
    interrupts = _Relayed()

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
    orders: BinaryIO, tasks: "queue.SimpleQueue[Task | None]", interrupts: _Relayed
) -> None:
    try:
        while (order := pickle.load(orders)) is not None:
            if isinstance(order, int):
                interrupts.relay(order)
            else:
                tasks.put(order)
    except Exception:
        # The runner was killed. This process's keeper ends its game.
        os._exit(1)
    orders.close()
    tasks.put(None)


if __name__ == "__main__":
    _serve()
