"""This module handles Ctrl-C, the signals that mean the same, and cancelling from a thread."""

import _thread
import signal
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


class Interrupts:
    """Counts interrupts, and raises KeyboardInterrupt only where work may be cut short.

    A signal raises at once. An interrupt from another thread raises at the next checkpoint.
    """

    def __init__(self, cancel: threading.Event | None = None, *, in_worker: bool = False) -> None:
        """Setting `cancel` acts as a first Ctrl-C. A worker is told of Ctrl-C through `forward`."""
        self.must_end = False
        """True after any signal but Ctrl-C, which at a prompt cancels only one step."""
        self._cancel = cancel
        self._in_worker = in_worker
        self._count = self._raised = self._forwarded = self._ending_signals = 0
        self._allowed = False

    @property
    def count(self) -> int:
        if not self._count and self._cancel and self._cancel.is_set():
            self._count = 1
        return self._count

    def add(self) -> None:
        """Counts one more interrupt. Any thread may call it."""
        self._count = self.count + 1

    def forward(self, count: int) -> None:
        """Tells a worker's main thread how many interrupts the runner has had."""
        self._forwarded = count
        _thread.interrupt_main()

    def checkpoint(self) -> None:
        """Raises KeyboardInterrupt if an interrupt is pending and work may be cut short here."""
        if self._allowed and self._raised < self.count:
            # The unwinding itself, which withdraws a request, must not be cut by the next one.
            self._raised, self._allowed = self.count, False
            raise KeyboardInterrupt

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """Counts the signals that arrive inside the block, if this is the main thread."""
        with ExitStack() as handlers:
            for number in _signals_of_this_thread():
                # Under nohup a hang-up is meant to be ignored.
                if number.name != "SIGHUP" or signal.getsignal(number) is not signal.SIG_IGN:
                    handlers.callback(signal.signal, number, signal.signal(number, self._on_signal))
            yield

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """Lets an interrupt cut the block short, even one that came before it."""
        self._allowed = True
        try:
            self.checkpoint()
            yield
        finally:
            self._allowed = False

    @contextmanager
    def postponed(self) -> Iterator[None]:
        """Raises no interrupt until the block has ended."""
        was_allowed, self._allowed = self._allowed, False
        try:
            yield
        finally:
            self._allowed = was_allowed
        self.checkpoint()

    @contextmanager
    def ignoring_earlier(self) -> Iterator[None]:
        """Counts signals inside the block, which no earlier Ctrl-C cuts short."""
        if not self.must_end:
            self._raised = self.count
        with self.handling_signals():
            yield

    @contextmanager
    def forgotten_afterwards(self) -> Iterator[None]:
        """Keeps the interrupts inside the block, such as at a prompt, from counting outside it."""
        before = self._count, self._raised, self._allowed
        self._allowed = False
        try:
            yield
        finally:
            self._count, self._raised, self._allowed = before

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        """Counts a signal, and raises KeyboardInterrupt if work may be cut short."""
        if number != signal.SIGINT:
            self.must_end = True
            self._ending_signals += 1
        if self._in_worker:
            # A signal that was sent to every process also comes from the runner, and counts once.
            self._count = max(self._forwarded, self._ending_signals)
        else:
            self.add()
        # Python swallows an exception in a finalizer, so there it is left to the next checkpoint.
        if not any(each.f_code.co_name == "__del__" for each, _ in traceback.walk_stack(frame)):
            self.checkpoint()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C, SIGTERM and SIGHUP until the block ends, whatever handles them."""
    # Two stacks, so that every handler is back before the first signal is raised again.
    with ExitStack() as received, ExitStack() as handlers:
        for number in _signals_of_this_thread():
            if (previous := signal.getsignal(number)) is not None:
                handlers.callback(signal.signal, number, previous)
                signal.signal(number, lambda got, _: received.callback(signal.raise_signal, got))
        yield


def _signals_of_this_thread() -> list[signal.Signals]:
    """Returns the interrupting signals, or none off the main thread, where no handler runs."""
    return _SIGNALS if threading.current_thread() is threading.main_thread() else []
