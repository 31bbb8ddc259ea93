"""Interrupts that end one step and not the whole run, and those from another thread."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from tmlrun.events import Event, Listener
from tmlrun.runner.interrupts import Interrupts


class StepInterrupts(Interrupts):
    """Ctrl-C cancels what is running. The other signals also mean that all must end."""

    def __init__(self) -> None:
        super().__init__()
        self.must_end = False

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """A stretch of work that no earlier Ctrl-C cuts."""
        if not self.must_end:
            self._raised = self.count
        with self.caught():
            yield

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self.must_end |= number != signal.SIGINT
        super()._handle(number, frame)


class CancelledBy(Interrupts):
    """Setting the event acts as one Ctrl-C, from the next checkpoint on."""

    def __init__(self, cancel: threading.Event) -> None:
        super().__init__()
        self._cancel = cancel

    @contextmanager
    def held(self) -> Iterator[None]:
        with super().held():
            yield
            self.count = self.count or int(self._cancel.is_set())


def checkpoint(interrupts: Interrupts) -> None:
    """Raises for an interrupt that was counted elsewhere, if work may be cut short here."""
    with interrupts.held():
        pass


def uncut(emit: Listener, interrupts: Interrupts) -> Listener:
    """So that no report gets half an event."""

    def tell(event: Event) -> None:
        with interrupts.held():
            emit(event)

    return tell
