"""This module is the keeper: a small process that cleans up after the runner, even after `kill -9`.

The runner tells it, over a pipe, which processes and throw-away folders it has. The pipe closes
when the runner ends, however it ends, and whatever is still listed then is removed. The logs of
an unfinished scenario stay, so the keeper takes the secrets out of them.
"""

import atexit
import json
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from tmlrun.processes.groups import DETACHED, Group

Resource = int | str | tuple[str, ...]
"""A process's id, a folder's path, or a Windows process's marker and the programs that end it."""


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Yields a temporary folder that is removed afterwards, even if the runner is killed."""
    start()
    with tempfile.TemporaryDirectory(
        prefix="tmlrun-", dir=parent, ignore_cleanup_errors=True
    ) as name:
        register(name)
        yield Path(name).resolve()
    # Windows keeps a file that another program has open, so the keeper tries again at the end.
    if not Path(name).exists():
        unregister(name)


def register(what: Resource) -> None:
    """Has the keeper end a process or remove a folder, if the runner ends without doing so."""
    _send("keep", what)


def unregister(what: Resource) -> None:
    """Tells the keeper that a process has ended, or that a folder is gone."""
    _send("forget", what)


def scrub_if_killed(results: Path, *secrets: str) -> None:
    """Has the keeper take these secrets out of a scenario's logs, if the runner is killed."""
    _send("scrub", (str(results.absolute()), *secrets))


def cancel_scrubbing(results: Path) -> None:
    """Tells the keeper that the runner has scrubbed a scenario's logs itself."""
    _send("scrubbed", str(results.absolute()))


def _send(action: str, what: Resource) -> None:
    """Writes one message to the keeper's pipe."""
    pipe = start().stdin
    assert pipe is not None
    # Without a keeper the runner still cleans up by itself, unless it is killed too.
    with suppress(OSError):
        pipe.write(json.dumps([action, what]).encode() + b"\n")


@cache
def start() -> subprocess.Popen[bytes]:
    """Starts the keeper, once. Call it before making what it must clean up, to leave no gap."""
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


def _main() -> None:
    """Reads the runner's messages until the pipe closes, then cleans up what is still listed."""
    import psutil

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    kept: dict[Resource, tuple[psutil.Process, Group] | None] = {}
    unscrubbed: dict[str, list[str]] = {}
    for line in sys.stdin:
        action, what = json.loads(line)
        if action == "scrub":
            unscrubbed.setdefault(what[0], []).extend(what[1:])
        elif action == "scrubbed":
            unscrubbed.pop(what, None)
        else:
            what = tuple(what) if isinstance(what, list) else what
            if forgotten := kept.pop(what, None):
                forgotten[1].close()
            if action == "forget":
                continue
            # psutil notes the start time, so it won't kill a later process with the same id.
            with suppress(psutil.Error, OSError):
                kept[what] = (psutil.Process(what), Group(what)) if isinstance(what, int) else None
    _end_processes(kept)
    for results, secrets in unscrubbed.items():
        from tmlrun.scrubbing.scrubber import Scrubber, scrub_logs

        scrubber = Scrubber()
        scrubber.learn(secrets, "password")
        scrub_logs(Path(results), scrubber)
    for folder in kept:
        if isinstance(folder, str):
            shutil.rmtree(folder, ignore_errors=True)


def _end_processes(kept: dict[Resource, Any]) -> None:
    """Kills the registered processes, with their process groups."""
    import psutil

    # The youngest first: a client that loses its server saves its character.
    on_windows = [each for each in reversed(kept) if isinstance(each, tuple)]
    missed = [each for each in on_windows if not _end_on_windows(*each)]
    leaders = list(filter(None, reversed(kept.values())))
    for process, group in leaders:
        with suppress(psutil.Error, OSError):
            if process.is_running():
                group.kill()
            process.kill()
    psutil.wait_procs([process for process, _ in leaders], timeout=1)
    for each in missed:  # it may only just have been starting
        _end_on_windows(*each)


def _end_on_windows(marker: str, *programs: str) -> bool:
    """Kills, from WSL, the Windows process with this marker. Returns whether that worked."""
    from tmlrun.problems import SetupError
    from tmlrun.processes.windows import WindowsTools

    try:
        return WindowsTools(*map(Path, programs)).kill_marked(marker)
    except SetupError:
        return False


if __name__ == "__main__":
    _main()
