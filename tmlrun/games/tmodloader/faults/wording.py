"""Puts a fault of the game or a mod into words."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from tmlrun.games.tmodloader.faults.attribution import (
    Attribution,
    is_mods_code,
    is_responders_code,
    mod_of,
)
from tmlrun.games.tmodloader.faults.sightings import GAMES_LOGGERS, Sighting
from tmlrun.games.tmodloader.faults.stacks import Frame
from tmlrun.problems import Problem

_STACK_LINES = 12
_LONGEST_MESSAGE = 500
_ALLOW_IT = "if it is expected, put some of its message under `allow_log_errors`"
_LEFT_BY_A_MOD = (
    "no mod's code threw, so look for a value that a mod left for the game, such as a target, a "
    "frame, a position, a packet or saved data"
)
_VARIES = re.compile(r"(?<![\w./\\])(?:[A-Za-z]:)?[/\\]\S*[/\\]|-?\d+")
"""It matches a number, or the folders of an absolute path."""
# The frames from here outwards are the same on every stack.
_MAIN_LOOP = re.compile(r"Terraria\.(Main\.(DedServ|Update$)|Program\.)|StandIn\.Launch\.")


@dataclass
class Fault:
    """A sighting with all that the game told of it afterwards."""

    side: str
    sighting: Sighting
    when: str = ""
    """A phrase such as "while the world was being made"."""
    sequels: list[Sighting] = field(default_factory=list)
    """The errors that were then logged with the same exception."""
    removed: str | None = None
    """The entity that the game removed because of it."""
    repeats: int = 0
    """How many more there were that differ only in numbers."""

    @property
    def load_failure(self) -> Sighting | None:
        return next((each for each in (self.sighting, *self.sequels) if each.is_load_failure), None)


def the_side(side: str) -> str:
    return "the server" if side == "server" else f'the client "{side}"'


def signature_of(sighting: Sighting) -> str:
    """Returns a text that is the same for each recurrence, whatever its numbers and folders."""
    thrown = sighting.thrown
    message = f"{thrown.type}: {thrown.message}" if thrown else sighting.message
    plain = " ".join(_VARIES.sub("#", message[:_LONGEST_MESSAGE]).split())
    if not sighting.frames:
        return f"{sighting.logger}: {plain}"
    # Inlining changes which of the game's and .NET's own frames there are, so a mod's is preferred.
    own = [each for each in sighting.frames if is_mods_code(each, ()) and not each.passes_through]
    games = (frame for frame in sighting.frames if not _is_dotnets(frame))
    site = own[0] if own else next(games, sighting.frames[0])
    # Two mods that misuse one library have two faults.
    callers = sorted({frame.namespace for frame in own} - {site.namespace})
    return " from ".join([f"{plain} in {site.method}", *callers])


def describe(fault: Fault, attribution: Attribution, mods: Collection[str]) -> Problem:
    sighting = fault.sighting
    details = list(_evidence(fault, attribution, mods))
    advice = _ALLOW_IT
    if fault.load_failure:
        advice = ""
    elif attribution.cause == "game" and sighting.level is None:
        advice = _LEFT_BY_A_MOD
    is_crash = any(each.is_fatal for each in (sighting, *fault.sequels))
    return Problem(
        _message(fault, attribution)[:_LONGEST_MESSAGE],
        advice,
        details=tuple(details),
        fault="crash" if is_crash else "exception" if sighting.thrown else "logged_error",
        signature=signature_of(sighting),
    )


def stack_lines(frames: Sequence[Frame], mods: Collection[str]) -> Iterator[str]:
    """Leaves out the responder's frames, and .NET's unless the exception began there."""
    thrower = list(takewhile(_is_dotnets, frames))
    shown = thrower + [
        each for each in frames if not (is_responders_code(each) or _is_dotnets(each))
    ]
    for frame in shown[:_STACK_LINES]:
        if _MAIN_LOOP.match(frame.method):
            return
        place = _place(frame, mods)
        yield f"  at {frame.method} ({place})" if place else f"  at {frame.method}"


def _is_dotnets(frame: Frame) -> bool:
    return frame.method.startswith("System.")


def _message(fault: Fault, attribution: Attribution) -> str:
    sighting = fault.sighting
    where = f"on {the_side(fault.side)} {fault.when}".rstrip()
    what = sighting.thrown.headline if sighting.thrown else sighting.first_line
    if fault.load_failure:
        return f"{attribution.mod or 'a mod'} failed to load {where}: {what}"
    if sighting.level:
        logger = "the game" if sighting.logger in GAMES_LOGGERS else sighting.logger
        return f"{logger} logged {sighting.level} {where}: {sighting.first_line}"
    who = (attribution.mod or "a mod") if attribution.cause == "mod" else "the game"
    if fault.removed and attribution.cause == "game":
        return f"{who} threw {where}, and removed {fault.removed}: {what}"
    return f"{who} threw {where}: {what}"


def _evidence(fault: Fault, attribution: Attribution, mods: Collection[str]) -> Iterator[str]:
    sighting = fault.sighting
    if frame := attribution.frame:
        place = _place(frame, mods)
        yield f"{place}, in {frame.method}" if place else f"in {frame.method}"
    elif detour := next((each for each in sighting.frames if is_mods_code(each, mods)), None):
        owner = mod_of(detour, mods) or "a mod"
        yield f"it was only passing through {owner}'s detour {detour.method}"
    if fault.removed and attribution.cause != "game":
        yield f"the game then removed {fault.removed}"
    if sighting.level:
        yield from sighting.message.splitlines()[1:_STACK_LINES]
    elif sighting.thrown:
        yield from sighting.thrown.message.splitlines()[1:_STACK_LINES]
    yield from stack_lines(sighting.frames, mods)
    for sequel in fault.sequels:
        if sequel.is_load_failure:
            said = sequel.message.partition(sequel.thrown.type if sequel.thrown else "\0")[0]
            yield from said.strip().splitlines()[:_STACK_LINES]
        else:
            yield f"then logged as {sequel.level}: {sequel.first_line[:_LONGEST_MESSAGE]}"
    if fault.repeats:
        yield f"and {fault.repeats:,} more like it"


def _place(frame: Frame, mods: Collection[str]) -> str | None:
    """Returns a mod's file and line, with the path from the mod's own folder."""
    if not (frame.file and frame.line and is_mods_code(frame, mods)):
        return None
    mod = mod_of(frame, mods)
    inside = f"/{frame.file}".rpartition(f"/{mod}/")
    path = inside[2] if inside[1] else frame.file.rpartition("/")[2]
    return f"{path}:{frame.line}"
