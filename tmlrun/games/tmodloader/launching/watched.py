"""A game process as it is watched: whether it lives, how far it has come, and what it logs."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from tmlrun.games.tmodloader.faults.crashes import crash, stack_overflow
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.sightings import GAMES_LOGGERS
from tmlrun.games.tmodloader.host.logs import LogFollower, Record
from tmlrun.problems import Problem

MAKING_THE_WORLD = "while the world was being made"
MAKING_THE_CHARACTER = "while the character was being made"
MODS_LOADED = "Mod Load Completed"
SERVER_STARTED = "Server started"
# The game's first line after it has named its log and archived the old ones.
LOG_IS_SET_UP = "Saves Are Located At"
_FIRST_CODE_OF_MODS = ("Sandboxing:", "Adding Content:")
_PORT_TAKEN = "Tried to run two servers on the same PC"
_WORLD_FAILED = "The world failed to load"
"""The responder logs this, since a client only shows a page."""
_LAST_OUTPUT_BYTES = 4000
_STACK_OVERFLOW_BYTES = 16 << 20


class Watched:
    def __init__(
        self,
        name: str,
        log: LogFollower | None,
        ended: Callable[[], str | None],
        output: Path | None = None,
    ) -> None:
        """`ended` says how the process ended, or None while it runs."""
        self.name = name
        self.log = log
        self.output = output
        self.when = ""
        """A phrase for the messages of its faults, such as MAKING_THE_WORLD."""
        self.crash: Problem | None = None
        self.log_is_set_up = False
        self.runs_mods = False
        self.mod_failed_to_load = False
        self.world_failed_to_load = False
        self.port_was_taken = False
        self.server_started = False
        self.progressed_at = time.monotonic()
        """When the game itself last told of progress."""
        self.may_end = False
        self._ended = ended
        self._retired = False

    def report_to(self, judge: Judge) -> None:
        if self._retired:
            return
        # Asked before the log is read, so that the log then has the process's last records.
        how = None if self.may_end or self.crash else self._ended()
        for record in self.log.new_records() if self.log else ():
            self._note_progress(record)
            if sighting := judge.read(self.name, record, self.when):
                self.mod_failed_to_load |= sighting.is_load_failure
                # After a fatal error the game may sit in a message box for good.
                if sighting.is_fatal:
                    self.crash = self.crash or crash(self.name, "has crashed")
        if how:
            self.report_crash(judge, f"has ended: {how}")

    def report_crash(self, judge: Judge, what: str, advice: str = "") -> None:
        overflow = stack_overflow(self.name, self.last_output(_STACK_OVERFLOW_BYTES), judge.mods)
        # A fault that has just been logged says more than the end of its own stack would.
        details = () if judge.has_faults else self.last_lines()
        self.crash = overflow or crash(self.name, what, advice, details)
        judge.crashed(self.crash)

    def last_output(self, size: int = _LAST_OUTPUT_BYTES) -> str:
        if self.output:
            with suppress(OSError), self.output.open("rb") as file:
                file.seek(max(0, file.seek(0, 2) - size))
                return file.read().decode(errors="replace")
        return ""

    def last_lines(self) -> tuple[str, ...]:
        logged = tuple(self.log.tail) if self.log else ()
        # A server prints some of its last lines without logging them.
        printed = self.last_output().splitlines()[-12:]
        only_printed = [line for line in printed if not any(line in each for each in logged)]
        return (*logged, *(only_printed[-3:] if logged else only_printed))

    def retire(self, judge: Judge) -> None:
        """Reads the rest of its log, once it has been stopped or is left to itself."""
        self.may_end = True
        self.report_to(judge)
        self.crash, self._retired = None, True
        if self.log:
            self.log.close()

    def _note_progress(self, record: Record) -> None:
        message = record.message
        self.world_failed_to_load |= message == _WORLD_FAILED
        if record.logger not in GAMES_LOGGERS or record.level not in ("DEBUG", "INFO"):
            return
        self.progressed_at = time.monotonic()
        self.log_is_set_up |= message.startswith(LOG_IS_SET_UP)
        self.runs_mods |= message.startswith(_FIRST_CODE_OF_MODS)
        self.port_was_taken |= message == _PORT_TAKEN
        # A server says that it has started even if it couldn't listen, and then ends.
        self.server_started |= message == SERVER_STARTED and not self.port_was_taken
