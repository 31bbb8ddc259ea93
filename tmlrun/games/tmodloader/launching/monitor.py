"""This module watches game processes: whether they run, how far they have come, what they log."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tmlrun.games.tmodloader.faults.errors import GAME_LOGGERS
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.messages import describe_crash, describe_stack_overflow
from tmlrun.games.tmodloader.host.logs import LogFollower, Record
from tmlrun.problems import BugShown, Problem
from tmlrun.runner.recorder import Recorder

MODS_LOADED = "Mod Load Completed"
SERVER_STARTED = "Server started"
# This is the game's first line after it has named its log and archived the old ones.
SAVE_DIR_LOGGED = "Saves Are Located At"
_FIRST_CODE_OF_MODS = ("Sandboxing:", "Adding Content:")
_PORT_TAKEN = "Tried to run two servers on the same PC"
# The responder logs this, since a client only shows a page.
_WORLD_FAILED = "The world failed to load"
_LAST_OUTPUT_BYTES = 4000
_STACK_OVERFLOW_BYTES = 16 << 20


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
                    self.crash = self.crash or describe_crash(self.name, "has crashed")
        if ending:
            self.report_crash(judge, f"has ended: {ending}")

    def report_crash(self, judge: Judge, what: str, advice: str = "") -> None:
        """Tells the judge of a crash: a stack overflow if the output shows one, or else `what`."""
        output = self.last_output(_STACK_OVERFLOW_BYTES)
        overflow = describe_stack_overflow(self.name, output, judge.mods)
        # A fault that has just been logged says more than the end of its own stack would.
        details = () if judge.has_faults else self.last_lines()
        self.crash = overflow or describe_crash(self.name, what, advice, details)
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
        if record.logger not in GAME_LOGGERS or record.level not in ("DEBUG", "INFO"):
            return
        self.progressed_at = time.monotonic()
        self.log_is_set_up |= message.startswith(SAVE_DIR_LOGGED)
        self.runs_mods |= message.startswith(_FIRST_CODE_OF_MODS)
        self.port_was_taken |= message == _PORT_TAKEN
        # A server says that it has started even if it couldn't listen, and then ends.
        self.server_started |= message == SERVER_STARTED and not self.port_was_taken


class Monitor:
    """A `Monitor` watches every process that one scenario has had, and feeds its judge."""

    def __init__(self, recorder: Recorder, judge: Judge) -> None:
        self.recorder = recorder
        self.judge = judge
        self.processes: list[WatchedProcess] = []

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
