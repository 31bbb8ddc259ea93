"""A game process as it is watched: whether it lives, and what it logs."""

from collections.abc import Callable

from tmlrun.games.tmodloader.host.logs import LogFollower, Record
from tmlrun.games.tmodloader.trouble import Trouble, the_side
from tmlrun.problems import Problem

_FAILED_TO_LOAD = "An error occurred while loading"
# The game's first line after it has named its log and archived the old ones.
_LOG_IS_SET_UP = "Saves Are Located At"


class Watched:
    def __init__(self, name: str, log: LogFollower | None, ended: Callable[[], str | None]) -> None:
        """`ended` says how the process ended, or None while it runs."""
        self.name = name
        self.log = log
        self.crash: Problem | None = None
        self.failed_load: Record | None = None
        self.log_is_set_up = False
        self.server_started = False
        self.may_end = False
        self._ended = ended
        self._retired = False

    def report_to(self, trouble: Trouble) -> None:
        if self._retired:
            return
        # Asked before the log is read, so that the log then has the process's last words.
        how = None if self.may_end or self.crash else self._ended()
        for record in self.log.new_records() if self.log else ():
            trouble.logged(self.name, record)
            self.log_is_set_up |= record.message.startswith(_LOG_IS_SET_UP)
            self.server_started |= record.message == "Server started"
            if record.level == "ERROR" and record.message.startswith(_FAILED_TO_LOAD):
                self.failed_load = record
            # After a fatal error the game may sit in a message box for good.
            if record.level == "FATAL" and not trouble.is_allowed(record.text):
                self.crash = self.crash or Problem(f"{the_side(self.name)} has crashed")
        if how:
            details = self.last_lines() if not self.crash else ()
            self.crash = Problem(f"{the_side(self.name)} has ended: {how}", details=details)
            trouble.add(self.crash)

    def last_lines(self) -> tuple[str, ...]:
        return tuple(self.log.tail) if self.log else ()

    def retire(self, trouble: Trouble) -> None:
        """It has been stopped, or is left to itself."""
        self.may_end = True
        self.report_to(trouble)
        self.crash, self._retired = None, True
        if self.log:
            self.log.close()
