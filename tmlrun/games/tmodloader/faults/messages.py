"""This module turns the game's faults and crashes into problems, with messages and signatures.

Stored bundles match a failure by these messages and signatures, so their form must not change.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Literal

from tmlrun.events import NEEDS_CLIENT
from tmlrun.games.tmodloader.faults import attribution
from tmlrun.games.tmodloader.faults.attribution import RESPONDER, Attribution, is_mods_code, mod_of
from tmlrun.games.tmodloader.faults.errors import GAME_LOGGERS, Frame, GameError, parse_frames
from tmlrun.problems import Problem

_STACK_LINES = 12
_LONGEST_MESSAGE = 500
ALLOW_IT = "if it is expected, put some of its message under `allow_log_errors`"
_LEFT_BY_A_MOD = (
    "no mod's code threw, so look for a value that a mod left for the game, such as a target, a "
    "frame, a position, a packet or saved data"
)
# These are what a missing system, asset or table entry gives.
_SOMETHING_IS_MISSING = (
    "System.NullReferenceException",
    "System.ArgumentNullException",
    "System.Collections.Generic.KeyNotFoundException",
)
_VARIES = re.compile(r"(?<![\w./\\])(?:[A-Za-z]:)?[/\\]\S*[/\\]|-?\d+")
"""It matches a number, or the folders of an absolute path."""
# The frames from here outwards are the same on every stack.
_MAIN_LOOP = re.compile(r"Terraria\.(Main\.(DedServ|Update$)|Program\.)|StandIn\.Launch\.")
_STACK_OVERFLOW = re.compile(r"^(Process is terminat\w+ due to )?Stack ?overflow", re.I | re.M)
_FRAMES_READ = 200


@dataclass
class Fault:
    """A `Fault` is an error that fails a scenario, with all that the game said of it afterwards."""

    side: str
    error: GameError
    when: str = ""
    """This is a phrase such as "while the world was being made"."""
    follow_ups: list[GameError] = field(default_factory=list)
    """These are the errors that were then logged with the same exception."""
    removed: str | None = None
    """This is the entity that the game removed because of it."""
    repeats: int = 0
    """This counts the further errors that differ only in numbers."""

    @property
    def errors(self) -> list[GameError]:
        return [self.error, *self.follow_ups]

    @property
    def load_failure(self) -> GameError | None:
        return next((each for each in self.errors if each.is_load_failure), None)

    @property
    def ends_the_game(self) -> bool:
        return any(each.is_fatal or each.is_load_failure for each in self.errors)

    def attribute(self, mods: Collection[str]) -> Attribution:
        """Decides who caused it. A load failure goes to the mod that the loader names."""
        blame = attribution.attribute_error(self.error, mods)
        if self.load_failure:
            return replace(blame, mod=attribution.attribute_error(self.load_failure, mods).mod)
        return blame

    def describe(self, mods: Collection[str]) -> Problem:
        error, blame = self.error, self.attribute(mods)
        if error.needs_client:
            return self._describe_client_need(blame, mods)
        advice, method = ALLOW_IT, attribution.method_that_may_need_a_client(error, mods)
        if self.load_failure:
            advice = ""
        elif method and error.thrown and error.thrown.type in _SOMETHING_IS_MISSING:
            advice = (
                "if only a client runs this in a real game, it is no fault: then add "
                f'needs_client = ["{method}"] under [tmodloader] in tmlrun.toml'
            )
        elif blame.cause == "game" and error.level is None:
            advice = _LEFT_BY_A_MOD
        kind: Literal["exception", "logged_error", "crash"]
        kind = "exception" if error.thrown else "logged_error"
        if any(each.is_fatal for each in self.errors):
            kind = "crash"
        return Problem(
            self._format_headline(blame)[:_LONGEST_MESSAGE],
            advice,
            details=tuple(self._format_details(blame, mods)),
            fault=kind,
            signature=signature_of(error),
            method=self.method(mods),
            location=(blame.frame and _source_location(blame.frame, mods)) or "",
        )

    def method(self, mods: Collection[str]) -> str:
        """Returns the method that threw: a mod's innermost, or else the game's, if any."""
        games = (each for each in self.error.frames if each.namespace == "Terraria")
        frame = self.attribute(mods).frame or next(games, None)
        return frame.method if frame else ""

    def _describe_client_need(self, blame: Attribution, mods: Collection[str]) -> Problem:
        """Returns the problem for an exception that only a bot has, which is no fault."""
        place = blame.frame and _source_location(blame.frame, mods)
        where = f" at {place}" if place else ""
        return Problem(
            f"{NEEDS_CLIENT}{where}: {self.error.needs_client}"[:_LONGEST_MESSAGE],
            "to test this, run the scenario with a real client",
            details=(self._format_headline(blame), *self._format_details(blame, mods)),
            needs_client=True,
        )

    def _format_headline(self, blame: Attribution) -> str:
        error = self.error
        where = f"on {describe_side(self.side)} {self.when}".rstrip()
        what = error.thrown.headline if error.thrown else error.first_line
        if self.load_failure:
            return f"{blame.mod or 'a mod'} failed to load {where}: {what}"
        if error.level:
            logger = "the game" if error.logger in GAME_LOGGERS else error.logger
            return f"{logger} logged {error.level} {where}: {error.first_line}"
        who = (blame.mod or "a mod") if blame.cause == "mod" else "the game"
        # `round_trip` and `check_content` also report faults that nothing threw.
        if error.thrown and error.thrown.type.startswith(f"{RESPONDER}."):
            return f"{who} has a fault: {error.thrown.message}"
        if self.removed and blame.cause == "game":
            return f"{who} threw {where}, and removed {self.removed}: {what}"
        return f"{who} threw {where}: {what}"

    def _format_details(self, blame: Attribution, mods: Collection[str]) -> Iterator[str]:
        """Yields the lines under a fault's message: its place, its stack, and what followed."""
        error = self.error
        if frame := blame.frame:
            place = _source_location(frame, mods)
            yield f"{place}, in {frame.method}" if place else f"in {frame.method}"
        elif detour := next((each for each in error.frames if is_mods_code(each, mods)), None):
            owner = mod_of(detour, mods) or "a mod"
            yield f"it was only passing through {owner}'s detour {detour.method}"
        if self.removed and blame.cause != "game":
            yield f"the game then removed {self.removed}"
        message = error.thrown.message if error.thrown and not error.level else error.message
        yield from message.splitlines()[1:_STACK_LINES]
        yield from _format_stack(error.frames, mods)
        for follow_up in self.follow_ups:
            if follow_up.is_load_failure:
                end = follow_up.thrown.type if follow_up.thrown else "\0"
                said = follow_up.message.partition(end)[0]
                yield from said.strip().splitlines()[:_STACK_LINES]
            else:
                yield f"then logged as {follow_up.level}: {follow_up.first_line[:_LONGEST_MESSAGE]}"
        if self.repeats:
            yield f"and {self.repeats:,} more like it"


def describe_side(side: str) -> str:
    """Returns "the server", or `the client "Name"`, for a message."""
    return "the server" if side == "server" else f'the client "{side}"'


def signature_of(error: GameError) -> str:
    """Returns a text that identifies an error each time it recurs, whatever its numbers are."""
    thrown = error.thrown
    message = f"{thrown.type}: {thrown.message}" if thrown else error.message
    plain = " ".join(_VARIES.sub("#", message[:_LONGEST_MESSAGE]).split())
    if not error.frames:
        return f"{error.logger}: {plain}"
    # Inlining changes which of the game's and .NET's own frames there are, so a mod's is preferred.
    own = attribution.mod_frames(error, ())
    games = (frame for frame in error.frames if not _is_dotnet_code(frame))
    site = own[0] if own else next(games, error.frames[0])
    # Two mods that misuse one library have two faults.
    callers = sorted({frame.namespace for frame in own} - {site.namespace})
    return " from ".join([f"{plain} in {site.method}", *callers])


def describe_crash(side: str, what: str, advice: str = "", details: Sequence[str] = ()) -> Problem:
    """Returns the problem for a side that crashed. `what` is like "has ended: exit code 1"."""
    # It has no signature, since two crashes that end alike may have nothing else in common.
    return Problem(f"{describe_side(side)} {what}", advice, details=tuple(details), fault="crash")


def describe_stack_overflow(side: str, output: str, mods: Collection[str]) -> Problem | None:
    """Returns the problem for a stack overflow, if the process's output shows one."""
    # No handler sees a stack overflow, so it is not in the log.
    if not (start := _STACK_OVERFLOW.search(output)):
        return None
    frames = parse_frames(output[start.end() :].split("\n", _FRAMES_READ)[:_FRAMES_READ])
    distinct = list(dict.fromkeys(frames))
    # Which method of a cycle is the innermost differs from run to run.
    recurring = [frame for frame in distinct if frames.count(frame) > 1] or distinct[:1]
    own = [frame for frame in recurring if is_mods_code(frame, mods)]
    own.sort(key=lambda frame: frame.method)
    own = own or [frame for frame in distinct if is_mods_code(frame, mods)]
    who = (mod_of(own[0], mods) or "a mod") if own else "the game"
    where = f" in {own[0].method}" if own else ""
    return Problem(
        f"{who} overflowed the stack{where}, which ended {describe_side(side)}",
        details=tuple(_format_stack(distinct, mods)),
        fault="crash",
        signature=f"stack overflow{where}",
        method=own[0].method if own else "",
    )


def _format_stack(frames: Sequence[Frame], mods: Collection[str]) -> Iterator[str]:
    """Yields a stack's lines, without the responder's frames, or .NET's unless it threw."""
    shown = list(takewhile(_is_dotnet_code, frames))
    shown += (each for each in frames if each.namespace != RESPONDER and not _is_dotnet_code(each))
    for frame in shown[:_STACK_LINES]:
        if _MAIN_LOOP.match(frame.method):
            return
        place = _source_location(frame, mods)
        yield f"  at {frame.method} ({place})" if place else f"  at {frame.method}"


def _source_location(frame: Frame, mods: Collection[str]) -> str | None:
    """Returns a mod's file and line, with the path from the mod's own folder."""
    if not (frame.file and frame.line and is_mods_code(frame, mods)):
        return None
    mod = mod_of(frame, mods)
    inside = f"/{frame.file}".rpartition(f"/{mod}/")
    path = inside[2] if inside[1] else frame.file.rpartition("/")[2]
    return f"{path}:{frame.line}"


def _is_dotnet_code(frame: Frame) -> bool:
    return frame.method.startswith("System.")
