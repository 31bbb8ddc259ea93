"""This module watches game processes: how far they have come, what they log, and how they end."""

import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults import messages
from tmlrun.games.tmodloader.faults.errors import GAME_LOGGERS, error_in_record
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.host.logs import LogFollower, Record
from tmlrun.games.tmodloader.host.system_libraries import missing_library_in
from tmlrun.problems import BugShown, Problem, SetupError, TmlrunError
from tmlrun.processes.child import Child, describe_exit
from tmlrun.runner.recorder import Recorder

MODS_LOADED = "Mod Load Completed"
SERVER_STARTED = "Server started"
# This is the game's first line after it has named its log and archived the old ones.
SAVE_DIR_LOGGED = "Saves Are Located At"
_FIRST_CODE_OF_MODS = ("Sandboxing:", "Adding Content:")
_PORT_TAKEN = "Tried to run two servers on the same PC"
# The responder logs this, since a client only shows a page.
_WORLD_FAILED = "The world failed to load"
# The responder logs this, before it answers again.
_STILL_IN_MEMORY = "Still in memory after reloading: "
_LAST_OUTPUT_BYTES = 4000
_STACK_OVERFLOW_BYTES = 16 << 20
MAKING_THE_WORLD = "while the world was being made"
# A server only prints these. It then waits for a key or a line that never comes.
_PRINTED_WORLD_FAILURE = re.compile(
    r"^(Load failed!(  No backup found\.)?\r?$|The world failed to load\. \(|Choose World: )", re.M
)
_SEARCHED_BYTES = 64 << 10
# On Windows the killer chooses the code, and Python's is 15. The Task Manager's 1 and PowerShell's
# -1 are also those of the game's own fatal errors, so they count as a crash.
KILLED_FROM_OUTSIDE = (15,) if sys.platform == "win32" else (-9, -15)
_HANGS_ON_QUITTING = (
    "look for a hook that never returns, such as OnWorldUnload, or for a mod's thread that is not "
    "a background thread"
)


@dataclass(eq=False)
class WatchedProcess:
    """A `WatchedProcess` is a game process, with all that its log and output have shown so far."""

    name: str
    log: LogFollower | None
    describe_exit: Callable[[], str | None]
    """It says how the process ended, or None while it runs."""
    output: Path | None = None
    phase: str = ""
    """Its faults' messages include this phrase, such as "while the world was being made"."""
    crash: Problem | None = None
    progressed_at: float = field(default_factory=time.monotonic)
    mods_left_in_memory: set[str] = field(default_factory=set)
    has_loaded_mods = False
    log_is_set_up = False
    runs_mods = False
    mod_failed_to_load = False
    world_failed_to_load = False
    port_was_taken = False
    server_started = False
    may_end = False
    _retired = False

    def read_log(self, judge: Judge) -> None:
        """Passes the log's new records to the judge, and reports an unexpected end as a crash."""
        if self._retired:
            return
        # This is asked first, so that the log then has the process's last records.
        ending = None if self.may_end or self.crash else self.describe_exit()
        for record in self.log.new_records() if self.log else ():
            self._note_progress(record)
            if error := judge.judge_record(self.name, record, self.phase):
                self.mod_failed_to_load |= error.is_load_failure
                # After a fatal error the game may sit in a message box for good.
                if error.is_fatal:
                    self.crash = self.crash or messages.describe_crash(self.name, "has crashed")
        if ending:
            self.report_crash(judge, f"has ended: {ending}")

    def report_crash(self, judge: Judge, what: str, advice: str = "") -> None:
        """Tells the judge of a crash: a stack overflow if the output shows one, or else `what`."""
        output = self.last_output(_STACK_OVERFLOW_BYTES)
        overflow = messages.describe_stack_overflow(self.name, output, judge.mods)
        # A fault that has just been logged says more than the end of its own stack would.
        details = () if judge.has_faults else self.last_lines()
        self.crash = overflow or messages.describe_crash(self.name, what, advice, details)
        judge.add_crash(self.crash)

    def last_output(self, size: int = _LAST_OUTPUT_BYTES) -> str:
        """Returns the last `size` bytes that the process printed."""
        if self.output:
            with suppress(OSError), self.output.open("rb") as file:
                file.seek(max(0, file.seek(0, os.SEEK_END) - size))
                return file.read().decode(errors="replace")
        return ""

    def last_lines(self) -> tuple[str, ...]:
        """Returns the last lines that the process logged or printed, for an error's details."""
        logged = tuple(self.log.tail) if self.log else ()
        # A server prints some of its last lines without logging them.
        printed = self.last_output().splitlines()[-12:]
        only_printed = [line for line in printed if not any(line in each for each in logged)]
        return (*logged, *(only_printed[-3:] if logged else only_printed))

    def retire(self, judge: Judge) -> None:
        """Reads the rest of the log, and stops watching the process."""
        self.may_end = True
        self.read_log(judge)
        self.crash, self._retired = None, True
        if self.log:
            self.log.close()

    def _note_progress(self, record: Record) -> None:
        """Sets the flags for the stage of the game's start that a log record announces."""
        message = record.message
        self.world_failed_to_load |= message == _WORLD_FAILED
        if message.startswith(_STILL_IN_MEMORY):
            self.mods_left_in_memory.add(message.removeprefix(_STILL_IN_MEMORY))
        if record.logger not in GAME_LOGGERS or record.level not in ("DEBUG", "INFO"):
            return
        self.progressed_at = time.monotonic()
        self.log_is_set_up |= message.startswith(SAVE_DIR_LOGGED)
        self.runs_mods |= message.startswith(_FIRST_CODE_OF_MODS)
        self.has_loaded_mods |= message.startswith(MODS_LOADED)
        self.port_was_taken |= message == _PORT_TAKEN
        # A server says that it has started even if it couldn't listen, and then ends.
        self.server_started |= message == SERVER_STARTED and not self.port_was_taken


@dataclass(eq=False)
class Monitor:
    """A `Monitor` watches every process that one scenario has had, and feeds its judge."""

    recorder: Recorder
    judge: Judge
    processes: list[WatchedProcess] = field(default_factory=list)

    @property
    def has_crash(self) -> bool:
        return any(process.crash for process in self.processes)

    def read_logs(self) -> None:
        """Passes every process's new log records, and any crash, to the judge."""
        for process in self.processes:
            process.read_log(self.judge)

    def require_alive(self) -> None:
        """Raises if a process has crashed, or if the run has been cancelled."""
        self.recorder.checkpoint()
        self.read_logs()
        for process in self.processes:
            if process.crash:
                raise BugShown.of(self.judge.take_problems() or [process.crash])


class GameProcess(WatchedProcess):
    """A `GameProcess` is a server or a client that tmlrun has started."""

    log: LogFollower
    output: Path

    def __init__(self, name: str, child: Child, log: LogFollower, output: Path) -> None:
        super().__init__(name, log, self._describe_exit_code, output)
        self.child = child
        self.side: Side | None = None
        """It is None until the process has answered."""
        self.start_error: Exception | None = None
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
        if problem := missing_library_in(self.last_output(_SEARCHED_BYTES)):
            return SetupError.of([replace(problem, details=self.last_lines())])
        if self.runs_mods and judge.tested and self.child.exit_code not in KILLED_FROM_OUTSIDE:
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
        side = messages.describe_side(self.name)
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
