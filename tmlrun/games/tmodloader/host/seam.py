"""All that differs when the game is not a process of this system: paths, starting and ending."""

import os
import secrets
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

from tmlrun.games.tmodloader.host.windows import Windows, find_windows
from tmlrun.problems import SetupError, UsageError
from tmlrun.processes.child import Child, Program, WindowsChild
from tmlrun.processes.scratch import scratch_folder


class Host:
    """The game runs on the system that tmlrun does."""

    system: str = sys.platform

    def spell(self, path: Path) -> str:
        """As the game must be told it."""
        return str(path)

    def local(self, spelled: str) -> Path:
        """A path that the game has told."""
        return Path(spelled)

    def scratch(self) -> AbstractContextManager[Path]:
        """A throw-away folder that the game can use."""
        return scratch_folder()

    def start(
        self, program: Program, arguments: Sequence[str | Path], output: Path, marker: str
    ) -> Child:
        """The marker goes on its command line, and tells it and its log from all others."""
        words = [*self._words(arguments, marker), "-tmlrunpid", str(os.getpid())]
        return Child(program, words, output)

    def _words(self, arguments: Sequence[str | Path], marker: str) -> list[str]:
        words = [self.spell(each) if isinstance(each, Path) else each for each in arguments]
        return [*words, "-tmlrunid", marker]


class WslHost(Host):
    """tmlrun runs in WSL, and the game on Windows, where our process id is a stranger's."""

    system = "win32"

    def __init__(self, windows: Windows) -> None:
        self._windows = windows

    def spell(self, path: Path) -> str:
        if not (spelled := self._windows.drives.to_windows(path.resolve())):
            raise UsageError(
                f"the game runs on Windows, and {path} is not on one of its drives",
                f"use a folder under {self._windows.drives.root / 'c'}",
            )
        return spelled

    def local(self, spelled: str) -> Path:
        return self._windows.local(spelled) or Path(spelled)

    def scratch(self) -> AbstractContextManager[Path]:
        temp = self._windows.folder("temp")
        if not (temp and temp.is_dir()):
            raise SetupError(
                "Windows' folder for temporary files can't be reached from WSL",
                "set TEMP on Windows to a folder on a drive that WSL has mounted",
            )
        return scratch_folder(temp)

    def start(
        self, program: Program, arguments: Sequence[str | Path], output: Path, marker: str
    ) -> Child:
        return WindowsChild(program, self._words(arguments, marker), output, self._windows, marker)


def host_of(install: Path) -> Host:
    """Under WSL, an install on a Windows drive is Windows' own, and any other is Linux's."""
    windows = find_windows()
    return WslHost(windows) if windows and windows.holds(install) else Host()


def new_marker() -> str:
    return secrets.token_hex(8)
