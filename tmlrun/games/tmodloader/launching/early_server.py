"""This module runs a server that is started before its scenario, until that takes it over.

Nothing judges its log or sends it a request meanwhile. The scenario's launcher takes the process in
place of spawning one, and then does all that it does for any other, from the log's first line.
"""

import threading
import time
from collections.abc import Callable
from contextlib import nullcontext, suppress
from functools import partial

from tmlrun.games.tmodloader.host.install import Install
from tmlrun.games.tmodloader.host.logs import LogFollower
from tmlrun.games.tmodloader.launching.command import OPENS_ITS_LOG_SECONDS, Command, starting_lock
from tmlrun.games.tmodloader.launching.monitor import (
    KILLED_FROM_OUTSIDE,
    SAVE_DIR_LOGGED,
    SERVER_STARTED,
)
from tmlrun.interrupts import Interrupts
from tmlrun.polling import poll
from tmlrun.problems import TmlrunError
from tmlrun.processes.capacity import has_room_for
from tmlrun.processes.child import Child
from tmlrun.runner.recorder import Recorder

_WATCH_SECONDS = 0.1


class EarlyServer:
    """An `EarlyServer` is spawned and watched by a thread, so that no scenario waits for it."""

    def __init__(self, command: Command, port: int, install: Install) -> None:
        self.command, self.port = command, port
        self.log = LogFollower(command.find_log, command.output.with_suffix(".log"))
        self.child: Child | None = None
        self.has_loaded = False
        self.loading_seconds = 0.0
        """It leaves out the time that the server has waited since it loaded."""
        self._install = install
        self._stops_watching, self._is_cancelled = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="early server", daemon=True)
        self._thread.start()

    @property
    def was_killed(self) -> bool:
        """Tells whether something other than the game has ended it, such as a lack of memory."""
        return self.child is None or self.child.exit_code in KILLED_FROM_OUTSIDE

    def stop_watching(self, checkpoint: Callable[[], None]) -> None:
        """Waits until it has been spawned and has opened its log, and leaves it running."""
        self._stops_watching.set()
        while self._thread.is_alive():
            checkpoint()
            self._thread.join(_WATCH_SECONDS)

    def kill(self) -> None:
        self._is_cancelled.set()
        self.stop_watching(lambda: None)
        if self.child:
            self.child.kill()
        self.log.close()

    def _run(self) -> None:
        interrupts = Interrupts(self._is_cancelled)
        recorder = Recorder(lambda event: None, self.command.output.parent, interrupts=interrupts)
        # What keeps it from being spawned does the same to the plain launch, which reports it.
        with suppress(TmlrunError, OSError, KeyboardInterrupt), interrupts.interruptible():
            with nullcontext() if self._install.simulated else starting_lock(recorder):
                spawned_at = time.monotonic()
                self.child = child = self.command.spawn(self._install.host)
                # The log must be open before another start renames it.
                opened = partial(self._has_opened_log, child)
                poll(opened, spawned_at + OPENS_ITS_LOG_SECONDS, recorder.checkpoint, eager=False)
            self._watch(child, spawned_at)

    def _has_opened_log(self, child: Child) -> bool | None:
        has_ended = child.exit_code is not None
        return self._has_logged(SAVE_DIR_LOGGED) or has_ended or None

    def _has_logged(self, text: str) -> bool:
        """Reads the log's new records, and tells whether one of them begins with the text."""
        messages = [record.message for record in self.log.new_records()]
        self.has_loaded |= SERVER_STARTED in messages
        return any(message.startswith(text) for message in messages)

    def _watch(self, child: Child, spawned_at: float) -> None:
        """Times the loading, and kills the server if the running scenario needs its memory."""
        self.loading_seconds = time.monotonic() - spawned_at
        while child.exit_code is None and not self._stops_watching.is_set():
            if not has_room_for(0):
                self.child = None
                child.kill()
                return
            self._stops_watching.wait(1 if self.has_loaded else _WATCH_SECONDS)
            if not self.has_loaded:
                self._has_logged(SERVER_STARTED)
                self.loading_seconds = time.monotonic() - spawned_at
