"""This module runs work that only fills a cache on a second thread, while a scenario prepares."""

import contextvars
import queue
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from tmlrun import events
from tmlrun.interrupts import Interrupts
from tmlrun.runner.recorder import Recorder

_RELAY_SECONDS = 0.05


@contextmanager
def in_background(work: Callable[[Recorder], object], recorder: Recorder) -> Iterator[None]:
    """Runs `work` beside the block, and waits for it afterwards, or cancels it if the block raises.

    Its errors are dropped, so the caller must later ask for the same things itself.
    """
    # Reports are not made for two threads, so the work's events are passed on by this one.
    emitted = queue.SimpleQueue[events.Event]()
    interrupts = Interrupts()

    def run() -> None:
        with suppress(Exception, KeyboardInterrupt), interrupts.interruptible():
            work(recorder.for_other_thread(emitted.put, interrupts))

    def relay() -> None:
        pending = [emitted.get() for _ in range(emitted.qsize())]
        for event in pending:
            if event is pending[-1] or not isinstance(event, events.Progress):
                recorder.emit(event)

    thread = threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True)
    thread.start()
    try:
        yield
        while thread.is_alive():
            recorder.checkpoint()
            relay()
            thread.join(_RELAY_SECONDS)
    finally:
        with recorder.interrupts.postponed():
            interrupts.add()
            thread.join()
            relay()
