"""One process of the game: asking it to quit, and keeping what it wrote."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tmlrun.games.tmodloader.connection.sides import Side
from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.launching.watched import Watched
from tmlrun.problems import StepFailed, TmlrunError
from tmlrun.processes.child import Child, describe_exit
from tmlrun.runner.recorder import Recorder

_HANGS_ON_QUITTING = (
    "look for a hook that never returns, such as OnWorldUnload, or for a mod's thread that is not "
    "a background thread"
)


@dataclass(eq=False)
class Process:
    child: Child
    watched: Watched
    output: Path
    side: Side | None = None
    """Set once it has answered."""
    output_kept: int = 0
    """How many bytes of its output earlier scenarios have."""

    @property
    def can_be_asked(self) -> bool:
        side = self.side
        return bool(side and side.responder.ours and not (side.silent or self.watched.crash))

    def ask_to_quit(self, deadline: float, *, save: bool) -> None:
        """Waits until it has ended, or until the deadline."""
        assert self.side
        self.watched.may_end = True
        self.side.responder.watch = self._require_running
        with suppress(TmlrunError):
            self.side.responder.call("quit", {"save": save}, deadline)
        self.child.wait(deadline)

    def judge_its_end(self, judge: Judge, asked_at: float) -> None:
        """Reports a process that was asked to quit and then crashed or stayed."""
        watched = self.watched
        watched.report_to(judge)
        if self.child.exit_code is None and not watched.crash:
            seconds = time.monotonic() - asked_at
            what = f"was still running {seconds:.0f} s after it was told to quit"
            watched.report_crash(judge, what, _HANGS_ON_QUITTING)
        elif self.child.exit_code and not watched.crash:
            watched.report_crash(judge, f"crashed while quitting: {how_it_ended(self.child)}")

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

    def _require_running(self) -> None:
        if how := how_it_ended(self.child):
            raise StepFailed(f"the game has ended: {how}")


def how_it_ended(child: Child) -> str | None:
    return None if child.exit_code is None else describe_exit(child.exit_code)
