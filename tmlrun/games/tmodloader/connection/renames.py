"""This module lets a wait for a reply end as soon as the game renames a file into place.

Only Linux's inotify is used. Elsewhere, and on a file system that reports nothing, it sleeps.
"""

import sys
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

# A rename from outside Linux, as under WSL, may go unreported, and is then found after this long.
_LEAST_WAIT_MS = 2


def pause_until_rename(folder: Path) -> Callable[[float], None]:
    """Returns a function that sleeps for about so many seconds, or until a rename there."""
    if sys.platform == "linux":
        from inotify_simple import INotify, flags

        # A user has only so many watches.
        with suppress(OSError):
            renames, has_reported = INotify(), False

            def pause(seconds: float) -> None:
                nonlocal has_reported
                if has_reported:
                    renames.read(max(_LEAST_WAIT_MS, seconds * 1000))
                else:
                    time.sleep(seconds)
                    has_reported = bool(renames.read(0))

            weakref.finalize(pause, renames.close)
            renames.add_watch(folder, flags.MOVED_TO)
            return pause
    return time.sleep
