"""This module holds one launched process: whether its start has failed, and how it quits."""

import re
import time
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.errors import error_in_record
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.messages import describe_side
from tmlrun.games.tmodloader.host.game_folder import icu_problem_in
from tmlrun.games.tmodloader.host.logs import LogFollower
from tmlrun.games.tmodloader.launching.monitor import WatchedProcess
from tmlrun.problems import BugShown, Problem, SetupError, TmlrunError
from tmlrun.processes.child import Child, describe_exit
from tmlrun.runner.recorder import Recorder

MAKING_THE_WORLD = "while the world was being made"
# A server only prints these. It then waits for a key or a line that never comes.
_PRINTED_WORLD_FAILURE = re.compile(
    r"^(Load failed!(  No backup found\.)?\r?$|The world failed to load\. \(|Choose World: )", re.M
)
_SEARCHED_BYTES = 64 << 10
_KILLED_FROM_OUTSIDE = (-9, -15)
_HANGS_ON_QUITTING = (
    "look for a hook that never returns, such as OnWorldUnload, or for a mod's thread that is not "
    "a background thread"
)


class GameProcess(WatchedProcess):
    """A `GameProcess` is a server or a client that tmlrun has started."""

    log: LogFollower
    output: Path

    def __init__(self, name: str, child: Child, log: LogFollower, output: Path) -> None:
        super().__init__(name, log, self._describe_exit_code, output)
        self.child = child
        self.side: Side | None = None
        """It is None until the process has answered."""
        self._output_bytes_kept = 0
        self._percentage = ""

    def _describe_exit_code(self) -> str | None:
        return None if self.child.exit_code is None else describe_exit(self.child.exit_code)

    def note_printed_progress(self) -> None:
        """Counts a new percentage at the end of the process's output as progress."""
        # The log names each pass of generation, but only the output shows progress within one.
        last_line = self.last_output().rstrip().rpartition("\n")[2]
        if last_line.endswith("%") and last_line != self._percentage:
            self._percentage, self.progressed_at = last_line, time.monotonic()

    def start_failure(self, judge: Judge) -> TmlrunError | None:
        """Returns the error that has ended its start, or None while it may still get ready."""
        if self.mod_failed_to_load:
            kind = BugShown if judge.blames_tested() else SetupError
            return kind.of(judge.take_problems())
        output = "" if self.side or self.server_started else self.last_output(_SEARCHED_BYTES)
        if self.world_failed_to_load or _PRINTED_WORLD_FAILURE.search(output):
            return self._world_failure(judge)
        if not self.crash:
            return None
        if problem := icu_problem_in(self.last_output(_SEARCHED_BYTES)):
            return SetupError.of([problem])
        if self.runs_mods and judge.tested and self.child.exit_code not in _KILLED_FROM_OUTSIDE:
            return BugShown.of(judge.take_problems() or [self.crash])
        return SetupError(f"the game didn't start: {self.crash.message}", details=self.last_lines())

    def ask_to_quit(self, judge: Judge, deadline: float, *, save: bool, hasty: bool) -> None:
        """Sends `quit` if the process can take it, and waits for its end until the deadline.

        A crash on the way is a fault. So is still running at the deadline, unless that is `hasty`.
        """
        side = self.side
        if not (side and side.supports("quit")) or side.silent or self.crash:
            return
        asked_at, self.may_end = time.monotonic(), True
        with suppress(TmlrunError):
            side.connection.call("quit", {"save": save}, deadline)
        if self.child.wait(deadline) is None and hasty:
            return
        self.read_log(judge)
        if self.child.exit_code is None and not self.crash:
            waited = time.monotonic() - asked_at
            what = f"was still running {waited:.0f} s after it was told to quit"
            self.report_crash(judge, what, _HANGS_ON_QUITTING)
        elif self.child.exit_code and not self.crash:
            self.report_crash(judge, f"crashed while quitting: {self.describe_exit()}")

    def keep_logs(self, recorder: Recorder) -> None:
        """Adds the process's log and printed output to the scenario's results."""
        output = self.log.copy.with_suffix(".out")
        if self.output != output:
            # A reused process outlives scenarios, and each gets its own part.
            with self.output.open("rb") as whole:
                whole.seek(self._output_bytes_kept)
                self._output_bytes_kept += output.write_bytes(whole.read())
        if output.stat().st_size:
            recorder.attach_file("log", output)
        else:
            with suppress(PermissionError):
                output.unlink()
        if self.log.copy.exists():
            recorder.attach_file("log", self.log.copy)

    def _world_failure(self, judge: Judge) -> TmlrunError:
        """Returns the error for a world that can't be made or loaded, blaming a mod or the file."""
        side = describe_side(self.name)
        blames_tested = judge.blames_tested()
        # The crash that follows is only the game's wait for a key.
        faults = [problem for problem in judge.take_problems() if problem.fault != "crash"]
        if blames_tested:
            return BugShown.of([*faults, Problem(f"so {side} has no world to run")])
        if self.phase == MAKING_THE_WORLD:
            # The game's own generation can trip over what a mod has changed.
            failed = Problem(f"{side} couldn't make the world", details=self._world_exception())
            return (BugShown if judge.tested else SetupError).of([*faults, failed])
        unreadable = Problem(
            f"{side} couldn't load the world",
            "the world's file is probably damaged; use one that opens in the game, or its .bak",
            details=self._world_exception(),
        )
        # Another mod's exception may be the cause, but its errors from loading would only mislead.
        return SetupError.of([unreadable, *(each for each in faults if each.fault == "exception")])

    def _world_exception(self) -> tuple[str, ...]:
        """Returns the headline of the first exception in making or loading the world, if any."""
        for record in self.log.all_records():
            error = error_in_record(record)
            if error and error.thrown and "Terraria.IO.WorldFile." in record.text:
                return (error.thrown.headline,)
        return ()
