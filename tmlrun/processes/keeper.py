"""A small process that cleans up after a runner that was killed, even by `kill -9`.

The runner tells it, over a pipe, which processes and throw-away folders it has. The pipe closes
when the runner ends, however it ends, and whatever is still listed then is removed.
"""

import atexit
import json
import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from functools import cache
from typing import Any, Literal

DETACHED: dict[str, Any] = {"start_new_session": True}
"""Popen's arguments for a process that the terminal's Ctrl-C doesn't reach."""
if sys.platform == "win32":
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}


def tell(action: Literal["keep", "forget"], what: int | str) -> None:
    """`what` is the id of a process, or the path of a folder."""
    pipe = _keeper().stdin
    assert pipe is not None
    # Without a keeper the runner still cleans up by itself, unless it is killed too.
    with suppress(OSError):
        pipe.write(json.dumps([action, what]).encode() + b"\n")


def start() -> None:
    """Call it before there is anything to keep, so that no moment is left uncovered."""
    _keeper()


@cache
def _keeper() -> subprocess.Popen[bytes]:
    keeper = subprocess.Popen(
        [sys.executable, "-P", __file__],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        **DETACHED,
    )
    atexit.register(keeper.communicate)
    return keeper


def _keep() -> None:
    import psutil

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    kept: dict[int | str, psutil.Process | None] = {}
    for line in sys.stdin:
        action, what = json.loads(line)
        kept.pop(what, None)
        if action == "keep":
            # psutil notes the start time, so it won't kill a later process with the same id.
            with suppress(psutil.Error):
                kept[what] = psutil.Process(what) if isinstance(what, int) else None
    processes = [process for process in kept.values() if process]
    for process in processes:
        with suppress(psutil.Error, OSError):
            if sys.platform != "win32" and process.is_running():
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
    psutil.wait_procs(processes, timeout=1)
    for folder in kept:
        if isinstance(folder, str):
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _keep()
