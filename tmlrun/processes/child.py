"""A process that tmlrun started."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmlrun.problems import SetupError
from tmlrun.processes import keeper
from tmlrun.processes.windows import WindowsTools


@dataclass(frozen=True)
class Program:
    command: Sequence[str]
    folder: Path
    environment: Mapping[str, str]


class Child:
    """It has a process group of its own and is only ever killed hard: a server saves on SIGTERM."""

    def __init__(self, program: Program, arguments: Sequence[str], output: Path) -> None:
        keeper.start()
        with output.open("wb") as file:
            try:
                self._process = subprocess.Popen(
                    [*program.command, *arguments],
                    cwd=program.folder,
                    env=program.environment,
                    stdin=subprocess.DEVNULL,
                    stdout=file,
                    stderr=subprocess.STDOUT,
                    **keeper.DETACHED,
                )
            except OSError as error:
                message = f"{program.command[0]} can't be started: {error.strerror}"
                raise SetupError(message, "check that it exists and may be run") from error
        keeper.tell("keep", self._process.pid)

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    def wait(self, deadline: float) -> int | None:
        while self.exit_code is None and time.monotonic() < deadline:
            time.sleep(0.002)
        return self.exit_code

    def kill(self) -> None:
        # Until it has been waited for, its id can't have gone to another process.
        if self.exit_code is None:
            if sys.platform != "win32":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
        self._process.wait()
        keeper.tell("forget", self._process.pid)


class WindowsChild(Child):
    """Started from WSL, whose own process relays the exit code but may be killed without it."""

    def __init__(
        self,
        program: Program,
        arguments: Sequence[str],
        output: Path,
        windows: WindowsTools,
        marker: str,
    ) -> None:
        """The arguments hold `-tmlrunid marker`."""
        self._windows, self._marker, self._ended = windows, marker, False
        self._kept = (marker, *map(str, (windows.tasklist, windows.taskkill, windows.powershell)))
        # A game that couldn't be ended again must not be started.
        windows.require_working()
        keeper.tell("keep", self._kept)
        super().__init__(program, arguments, output)

    def kill(self) -> None:
        if self._ended:
            return
        self._ended = True
        try:
            gone = self.exit_code == 0 or self._windows.end(self._marker)
        finally:
            super().kill()
        # It may only just have been starting.
        if not gone:
            self._windows.end(self._marker)
        keeper.tell("forget", self._kept)


def describe_exit(code: int) -> str:
    if code < 0 and -code in signal.valid_signals():
        return f"signal {-code} ({signal.strsignal(-code)})"
    return f"exit code {code}"
