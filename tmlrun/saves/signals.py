"""Work that Ctrl-C must not cut."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

_DEFERRED = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C, SIGTERM and a closed terminal, then hand them to their own handlers.

    Does nothing off the main thread, where no handler runs.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    # Two stacks, so that every handler is back before the first signal is raised again.
    with ExitStack() as received, ExitStack() as handlers:
        for number in _DEFERRED:
            if (previous := signal.getsignal(number)) is not None:
                handlers.callback(signal.signal, number, previous)
                signal.signal(number, lambda got, _: received.callback(signal.raise_signal, got))
        yield
