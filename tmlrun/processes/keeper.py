"""A small process that cleans up after a runner that was killed, even by `kill -9`.

The runner tells it, over a pipe, which processes and throw-away folders it has. The pipe closes
when the runner ends, however it ends, and whatever is still listed then is removed. The logs of
an unfinished scenario stay, so the keeper takes the secrets out of them.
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
from pathlib import Path
from typing import Any, Literal

Kept = int | str | tuple[str, ...]
"""A process's id, a folder's path, or a Windows process's marker and the programs that end it."""

DETACHED: dict[str, Any] = {"start_new_session": True}
"""Popen's arguments for a process that the terminal's Ctrl-C doesn't reach."""
if sys.platform == "win32":
    # The game hides, renames and re-encodes the console that it has, so it gets an unseen one of
    # its own. With none at all (DETACHED_PROCESS), a server crashes as it sets the title.
    DETACHED = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}


def tell(action: Literal["keep", "forget"], what: Kept) -> None:
    _send(action, what)


def scrub_if_killed(results: Path, *secrets: str) -> None:
    """Lists a scenario's folder, and adds to the secrets that its logs may hold."""
    _send("scrub", (str(results.absolute()), *secrets))


def cancel_scrubbing(results: Path) -> None:
    _send("scrubbed", str(results.absolute()))


def _send(action: str, what: Kept) -> None:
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
    kept: dict[Kept, psutil.Process | None] = {}
    unscrubbed: dict[str, list[str]] = {}
    for line in sys.stdin:
        action, what = json.loads(line)
        if action == "scrub":
            unscrubbed.setdefault(what[0], []).extend(what[1:])
            continue
        if action == "scrubbed":
            unscrubbed.pop(what, None)
            continue
        what = tuple(what) if isinstance(what, list) else what
        kept.pop(what, None)
        if action == "keep":
            # psutil notes the start time, so it won't kill a later process with the same id.
            with suppress(psutil.Error):
                kept[what] = psutil.Process(what) if isinstance(what, int) else None
    _end_processes(kept)
    for results, secrets in unscrubbed.items():
        _scrub(Path(results), secrets)
    for folder in kept:
        if isinstance(folder, str):
            shutil.rmtree(folder, ignore_errors=True)


def _end_processes(kept: dict[Kept, Any]) -> None:
    import psutil

    # The youngest first: a client that loses its server saves its character.
    on_windows = [each for each in reversed(kept) if isinstance(each, tuple)]
    missed = [each for each in on_windows if not _end_on_windows(*each)]
    processes = [process for process in reversed(kept.values()) if process]
    for process in processes:
        with suppress(psutil.Error, OSError):
            if sys.platform != "win32" and process.is_running():
                os.killpg(process.pid, signal.SIGKILL)
            process.kill()
    psutil.wait_procs(processes, timeout=1)
    for each in missed:  # it may only just have been starting
        _end_on_windows(*each)


def _scrub(results: Path, secrets: list[str]) -> None:
    from tmlrun.scrubbing.results import scrub_logs
    from tmlrun.scrubbing.scrubber import Scrubber

    scrubber = Scrubber()
    scrubber.learn(secrets, "password")
    scrub_logs(results, scrubber)


def _end_on_windows(marker: str, *programs: str) -> bool:
    from tmlrun.problems import SetupError
    from tmlrun.processes.windows import WindowsTools

    try:
        return WindowsTools(*map(Path, programs)).end(marker)
    except SetupError:
        return False


if __name__ == "__main__":
    _keep()
