"""Describes a game that has ended or hangs."""

import re
from collections.abc import Collection, Sequence

from tmlrun.games.tmodloader.faults.attribution import is_mods_code, mod_of
from tmlrun.games.tmodloader.faults.stacks import parse_frames
from tmlrun.games.tmodloader.faults.wording import stack_lines, the_side
from tmlrun.problems import Problem

_STACK_OVERFLOW = re.compile(r"^(Process is terminat\w+ due to )?Stack ?overflow", re.I | re.M)
_FRAMES_READ = 200


def crash(side: str, what: str, advice: str = "", details: Sequence[str] = ()) -> Problem:
    """`what` continues a sentence that begins with the side, as in "has ended: exit code 1"."""
    # It has no signature, since two crashes that end alike may have nothing else in common.
    return Problem(f"{the_side(side)} {what}", advice, details=tuple(details), fault="crash")


def stack_overflow(side: str, output: str, mods: Collection[str]) -> Problem | None:
    """No handler sees a stack overflow, so only the process's output tells of one."""
    if not (start := _STACK_OVERFLOW.search(output)):
        return None
    frames = parse_frames(output[start.end() :].split("\n", _FRAMES_READ)[:_FRAMES_READ])
    distinct = list(dict.fromkeys(frames))
    # Which method of a cycle is the innermost differs from run to run.
    recurring = [frame for frame in distinct if frames.count(frame) > 1] or distinct[:1]
    own = [frame for frame in recurring if is_mods_code(frame, mods)]
    own = sorted(own, key=lambda frame: frame.method) or [
        frame for frame in distinct if is_mods_code(frame, mods)
    ]
    who = (mod_of(own[0], mods) or "a mod") if own else "the game"
    where = f" in {own[0].method}" if own else ""
    return Problem(
        f"{who} overflowed the stack{where}, which ended {the_side(side)}",
        details=tuple(stack_lines(distinct, mods)),
        fault="crash",
        signature=f"stack overflow{where}",
    )
