"""Programs that a scenario starts, with their output kept in its results."""

import os
import re
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from tmlrun.problems import SetupError
from tmlrun.processes.child import Child, Program, describe_exit
from tmlrun.runner.recorder import Recorder


class Logged(Child):
    def __init__(self, name: str, command: Sequence[str], folder: Path, recorder: Recorder) -> None:
        self._log = recorder.new_file("log", name, ".log")
        super().__init__(Program(command, folder, os.environ), (), self._log)
        recorder.keep("log", self._log)

    def last_lines(self) -> tuple[str, ...]:
        with self._log.open("rb") as file:
            file.seek(max(0, self._log.stat().st_size - 20_000))
            return tuple(file.read().decode(errors="replace").splitlines()[-20:])


class Simulator(Logged):
    def __init__(self, game: str, arguments: Sequence[str], recorder: Recorder) -> None:
        command = [sys.executable, "-P", "-m", f"tmlrun.sim.{game}", *arguments]
        super().__init__("simulator", command, Path.cwd(), recorder)

    def await_port(self, deadline: float) -> int:
        """It takes a free port and prints which, so that no other program can get in between."""
        while time.monotonic() < deadline:
            code, lines = self.exit_code, self.last_lines()
            if found := re.search(r"listening on port (\d+)\.", "\n".join(lines)):
                return int(found[1])
            if code is not None:
                raise SetupError(f"the simulator ended with {describe_exit(code)}", details=lines)
            time.sleep(0.005)
        raise SetupError("the simulator didn't start in time", "raise `timeout`")
