"""One process of the game: asking it to quit, and keeping what it wrote."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmlrun.games.tmodloader.host.watched import Watched
from tmlrun.games.tmodloader.sides import Side
from tmlrun.games.tmodloader.trouble import the_side
from tmlrun.problems import StepFailed, TmlrunError
from tmlrun.processes.child import Child, describe_exit
from tmlrun.runner.recorder import Recorder

_QUIT_SECONDS = 2


@dataclass(eq=False)
class Process:
    child: Child
    watched: Watched
    output: Path
    side: Side | None = None
    """Set once it has answered."""
    output_kept: int = 0
    """How many bytes of its output earlier scenarios have."""

    def ask_to_quit(self, deadline: float, *, save: bool) -> None:
        """It may not. Raises if a save that was wanted is in doubt."""
        side, watched = self.side, self.watched
        watched.may_end = True
        if not save:
            deadline = min(deadline, time.monotonic() + _QUIT_SECONDS)
        if side and side.responder.ours and not (side.silent or watched.crash):
            side.responder.watch = self._require_running
            with suppress(TmlrunError):
                side.responder.call("quit", {"save": save}, deadline)
                self.child.wait(deadline)
        if save and self.child.exit_code != 0:
            message = f"{the_side(watched.name)} didn't finish saving"
            raise StepFailed(message, details=watched.last_lines())

    def keep_logs(self, recorder: Recorder) -> None:
        assert self.watched.log
        copy = self.watched.log.copy
        output = copy.with_suffix(".out")
        if self.output != output:
            # It outlives scenarios, and each gets its own part.
            with self.output.open("rb") as whole:
                whole.seek(self.output_kept)
                self.output_kept += output.write_bytes(whole.read())
        if output.stat().st_size:
            recorder.keep("log", output)
        else:
            with suppress(PermissionError):
                output.unlink()
        if copy.exists():
            recorder.keep("log", copy)

    def last_lines(self) -> tuple[str, ...]:
        output = self.output.read_bytes()[-4000:].decode(errors="replace").splitlines()
        logged = self.watched.last_lines()
        # A server prints some of its last words without logging them.
        printed = (line for line in output[-12:] if not any(line in each for each in logged))
        return (*logged, *(list(printed)[-3:] if logged else printed))

    def _require_running(self) -> None:
        if how := how_it_ended(self.child):
            raise StepFailed(f"the game has ended: {how}")


def how_it_ended(child: Child) -> str | None:
    return None if child.exit_code is None else describe_exit(child.exit_code)
