"""This module holds the command that spawns one of the game's processes, and its lock."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from tmlrun.folders import cache_folder
from tmlrun.games.tmodloader.host.cache import cache_lock
from tmlrun.games.tmodloader.host.logs import log_that_mentions
from tmlrun.games.tmodloader.host.systems import Arguments, Host
from tmlrun.processes.child import Child, Program
from tmlrun.runner.recorder import Recorder

OPENS_ITS_LOG_SECONDS = 30


@dataclass(frozen=True)
class Command:
    """A `Command` is all that it takes to spawn one of the game's processes, and find its log."""

    program: Program
    arguments: Arguments
    kind: str
    marker: str
    output: Path

    def spawn(self, host: Host) -> Child:
        return host.start(self.program, self.arguments, self.output, self.marker)

    def find_log(self) -> Path | None:
        return log_that_mentions(self.program.folder / "tModLoader-Logs", self.kind, self.marker)

    def starts_same_game(self, other: "Command") -> bool:
        """Tells whether the other has the same program and arguments, apart from the seed."""
        mine, theirs = (
            [word for flag, word in pairwise(["", *each.arguments]) if flag != "-tmlrunseed"]
            for each in (self, other)
        )
        return (self.program, mine) == (other.program, theirs)


def starting_lock(recorder: Recorder, deadline: float = math.inf) -> AbstractContextManager[bool]:
    """Returns the lock to hold from spawning a real game until that has opened its log."""
    # Games that start at once can pick one name for their logs, and overwrite each other.
    return cache_lock(cache_folder() / "starting.lock", recorder, "starts other games", deadline)
