"""Tells when a start can't succeed any more, and whether a mod or the set-up is the cause."""

import re
import time

from tmlrun.games.tmodloader.faults.judge import Judge
from tmlrun.games.tmodloader.faults.sightings import sighting_in
from tmlrun.games.tmodloader.faults.wording import the_side
from tmlrun.games.tmodloader.host.icu import icu_problem_in
from tmlrun.games.tmodloader.launching.process import Process
from tmlrun.games.tmodloader.launching.watched import MAKING_THE_WORLD, Watched
from tmlrun.problems import BugShown, Problem, SetupError, TmlrunError

# A server only prints these. It then waits for a key or a line that never comes.
_WORLD_FAILED = re.compile(
    r"^(Load failed!(  No backup found\.)?\r?$|The world failed to load\. \(|Choose World: )", re.M
)
_OUTPUT_SEARCHED_BYTES = 64 << 10
_KILLED_FROM_OUTSIDE = (-9, -15)


def start_failure(process: Process, judge: Judge) -> TmlrunError | None:
    """Returns None while the process may still get ready."""
    watched = process.watched
    if watched.mod_failed_to_load:
        kind = BugShown if judge.blames_tested() else SetupError
        return kind.of(judge.take())
    if watched.world_failed_to_load or _prints_world_failure(process):
        return _world_failure(watched, judge)
    if not watched.crash:
        return None
    if problem := icu_problem_in(watched.last_output(_OUTPUT_SEARCHED_BYTES)):
        return SetupError.of([problem])
    if watched.runs_mods and judge.tested and process.child.exit_code not in _KILLED_FROM_OUTSIDE:
        return BugShown.of(judge.take() or [watched.crash])
    return SetupError(
        f"the game didn't start: {watched.crash.message}", details=watched.last_lines()
    )


def failure_after_a_fault(watched: Watched, judge: Judge, seconds: float) -> TmlrunError | None:
    """The scenario fails for a tested mod's fault anyway, so a start that stalls is given up."""
    if time.monotonic() - watched.progressed_at > seconds and judge.blames_tested():
        return BugShown.of(judge.take())
    return None


def _prints_world_failure(process: Process) -> bool:
    if process.side or process.watched.server_started:
        return False
    return _WORLD_FAILED.search(process.watched.last_output(_OUTPUT_SEARCHED_BYTES)) is not None


def _world_failure(watched: Watched, judge: Judge) -> TmlrunError:
    side = the_side(watched.name)
    is_of_tested = judge.blames_tested()
    was_generating = watched.when == MAKING_THE_WORLD
    # The crash that follows is only the game's wait for a key.
    faults = [problem for problem in judge.take() if problem.fault != "crash"]
    if was_generating and not is_of_tested:
        # The game's own generation can trip over what a mod has changed.
        failed = Problem(f"{side} couldn't make the world", details=_first_exception(watched))
        return (BugShown if judge.tested else SetupError).of([*faults, failed])
    if is_of_tested:
        return BugShown.of([*faults, Problem(f"so {side} has no world to run")])
    unreadable = Problem(
        f"{side} couldn't load the world",
        "the world's file is probably damaged; use one that opens in the game, or its .bak",
        details=_first_exception(watched),
    )
    # Another mod's exception may be the cause, but its errors from loading would only mislead.
    return SetupError.of([unreadable, *(each for each in faults if each.fault == "exception")])


def _first_exception(watched: Watched) -> tuple[str, ...]:
    """Returns the first that was thrown in making or loading the world, which is the cause."""
    for record in watched.log.all_records() if watched.log else ():
        sighting = sighting_in(record)
        if sighting and sighting.thrown and "Terraria.IO.WorldFile." in record.text:
            return (sighting.thrown.headline,)
    return ()
