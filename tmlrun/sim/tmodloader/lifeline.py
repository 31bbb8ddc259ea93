"""Ends the process, without saving, once its runner is gone."""

import os
import sys
import threading
import time
from contextlib import suppress

from .log import Log

if sys.platform == "win32":
    import _winapi

    def _wait_until_gone(pid: int) -> None:
        with suppress(OSError):
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
            _winapi.WaitForSingleObject(process, _winapi.INFINITE)
else:

    def _wait_until_gone(pid: int) -> None:
        # A killed runner has its pid until it is reaped, but loses its children at once.
        is_parent = os.getppid() == pid
        with suppress(ProcessLookupError):
            while not is_parent or os.getppid() == pid:
                with suppress(PermissionError):
                    os.kill(pid, 0)
                time.sleep(0.1)


def end_with(pid: int, log: Log) -> None:
    """Watch from a thread, so that a hung game ends too."""

    def watch() -> None:
        _wait_until_gone(pid)
        log.write(f"Process {pid} is gone; ending without saving")
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
