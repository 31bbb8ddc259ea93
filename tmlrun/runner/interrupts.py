"""Ctrl-C, and the signals that mean the same."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


class Interrupts:
    """Counts them all, but raises KeyboardInterrupt only where work may be cut short."""

    def __init__(self) -> None:
        self.count = 0
        self._raised = 0
        self._allowed = False

    @contextmanager
    def caught(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        # Under nohup a hang-up is meant to be ignored.
        ignores_hang_up = [
            number
            for number in _SIGNALS
            if number.name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN
        ]
        wanted = [number for number in _SIGNALS if number not in ignores_hang_up]
        before = {number: signal.signal(number, self._handle) for number in wanted}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)

    @contextmanager
    def allowed(self) -> Iterator[None]:
        self._allowed = True
        try:
            if self._raised < self.count:
                self._raise()
            yield
        finally:
            self._allowed = False

    @contextmanager
    def held(self) -> Iterator[None]:
        """A short stretch that isn't cut, even where work may be."""
        was_allowed, self._allowed = self._allowed, False
        try:
            yield
        finally:
            self._allowed = was_allowed
        if was_allowed and self._raised < self.count:
            self._raise()

    def _handle(self, number: int, frame: FrameType | None) -> None:
        self.count += 1
        if self._allowed:
            self._raise()

    def _raise(self) -> None:
        # The unwinding itself, which withdraws a request, must not be cut by the next one.
        self._raised, self._allowed = self.count, False
        raise KeyboardInterrupt
