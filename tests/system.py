"""What differs between systems in a test: signals, links, and a venv's launcher on Windows."""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import psutil
import pytest

from tmlrun.processes import groups

ON_WINDOWS = sys.platform == "win32"
IN_WINE = ON_WINDOWS and hasattr(ctypes.windll.ntdll, "wine_get_version")
KILL = 9
"""This is SIGKILL, which Windows has no name for."""
KILLED = KILL if ON_WINDOWS else -KILL
"""This is the exit code after `os.kill(pid, KILL)`."""
_HAS_LAUNCHER = ON_WINDOWS and sys.prefix != sys.base_prefix
"""On Windows a venv's python.exe only starts the real one, with the same arguments."""


def skip_without_ctrl_break():
    if IN_WINE:
        pytest.skip("Wine doesn't deliver Ctrl-Break")


class _InConsole(subprocess.Popen):
    """This has a console of its own, where SIGINT is typed as Ctrl-C and SIGTERM as Ctrl-Break."""

    def __init__(self, command, **options):
        super().__init__(command, creationflags=subprocess.CREATE_NO_WINDOW, **options)

    def send_signal(self, number):
        if number == KILL:
            return self.kill()
        if number == signal.SIGTERM:
            skip_without_ctrl_break()
        key = {signal.SIGINT: signal.CTRL_C_EVENT, signal.SIGTERM: signal.CTRL_BREAK_EVENT}[number]
        return groups.press_key(self.pid, key)

    def terminate(self):
        self.send_signal(signal.SIGTERM)


Process = _InConsole if ON_WINDOWS else subprocess.Popen
"""This is a Popen that can be interrupted."""


def signal_named(name):
    """The signal's number. The test is skipped if this system has nothing like it."""
    if name != "SIGKILL" and not hasattr(signal, name):
        pytest.skip(f"this system has no {name}")
    return getattr(signal, name, KILL)


def python_of(process):
    """The psutil.Process that runs the code of a started Python, which must be under way."""
    process = psutil.Process(process.pid)
    if not _HAS_LAUNCHER:
        return process
    [python] = (each for each in process.children() if each.name() == process.name())
    return python


def without_launchers(processes):
    if not _HAS_LAUNCHER:
        return processes

    def is_launcher(process):
        try:
            return Path(process.exe()) == Path(sys.executable)
        except (psutil.Error, OSError):
            return True

    return [each for each in processes if not is_launcher(each)]


@cache
def can_link():
    """Windows asks for a privilege, and Wine 8 says that it has made a link and makes none."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.symlink(__file__, link := Path(folder, "link"))  # noqa: PTH211 (it is replaced)
        except OSError:
            return False
        return link.is_symlink()
