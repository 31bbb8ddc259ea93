"""This module parses the errors and .NET exceptions that the game logs. It judges none of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from tmlrun.games.tmodloader.host.logs import Record

LOADER = "tML"
"""This is the name under which tModLoader itself logs."""
GAME_LOGGERS = (LOADER, "Terraria", "StatusText", "Network", "FNA")
# A mod can log at all of log4net's levels above WARN.
_ERROR_LEVELS = ("ERROR", "SEVERE", "CRITICAL", "ALERT", "FATAL", "EMERGENCY")
_LOAD_FAILURE = "An error occurred while loading"
_LONGEST_LINE = 2000
# The words "at", "in" and "line" are in the language of the player's system.
_FRAME = re.compile(r"  +[^\W\d]+ +(?P<call>[^\s(]+\(.*|(?:DMD|Hook|SyncProxy|Trampoline)<.*)")
_SOURCE = re.compile(r"[^)]*\)(?:\+\w+\(\))? \S+ (?P<file>.*):[^\s:]+ (?P<line>\d{1,9})\.?")
# MonoMod's frames: a patched copy of a method, the call of a detour, and the ways in to those.
_GENERATED = re.compile(r"(?P<kind>DMD|Hook|SyncProxy|Trampoline)<(?:[^\s(]+ )?(?P<name>[^(]*)")
_TAKES_ORIGINAL = re.compile(r"[^(]*\(orig_")
_HEADLINE = re.compile(
    r"(?P<type>[^\W\d][\w.+]*(?:`\d+\[\S*\])?)(?: \([^()]*\))?(?:: ?(?P<message>.*))?"
)
_INNER_EXCEPTION = re.compile(r"^ ---> (?:\(Inner Exception #\d+\) )?")


@dataclass(frozen=True, slots=True)
class Frame:
    """A `Frame` is one method on an exception's stack."""

    method: str
    """It includes the namespace and class, as in `Demo.Wisp.AI`."""
    file: str | None = None
    line: int | None = None
    passes_through: bool = False
    """It is true for a detour that was only waiting for the method that it wraps."""

    @property
    def namespace(self) -> str:
        """Returns the first part of the method's namespace, or its class if it has none."""
        return self.method.partition(".")[0]


@dataclass(frozen=True, slots=True)
class ThrownException:
    """A `ThrownException` is a .NET exception, with its stack."""

    type: str
    message: str
    frames: tuple[Frame, ...]
    """The innermost frame comes first."""

    @property
    def headline(self) -> str:
        """Returns the exception's type and the first line of its message."""
        first_line = self.message.partition("\n")[0].strip()
        return f"{self.type}: {first_line}" if first_line else self.type


@dataclass(frozen=True, slots=True)
class GameError:
    """A `GameError` is one logged error or thrown exception, as the game reported it."""

    level: str | None = None
    """It is None for an exception that was only seen as it was thrown."""
    logger: str = LOADER
    message: str = ""
    """This is what was logged, without any stack."""
    thrown: ThrownException | None = None
    needs_client: str | None = None
    """This says why only a bot has this exception, and a real game wouldn't."""
    bot_is_local: bool = False
    """It was thrown while the bot stood in for a client's own player."""

    @property
    def frames(self) -> tuple[Frame, ...]:
        return self.thrown.frames if self.thrown else ()

    @property
    def first_line(self) -> str:
        return self.message.partition("\n")[0].strip()

    @property
    def text(self) -> str:
        """Returns the message and the exception, which `allow_log_errors` is matched against."""
        if self.thrown is None:
            return self.message
        return f"{self.message}\n{self.thrown.type}: {self.thrown.message}"

    @property
    def is_load_failure(self) -> bool:
        """Tells whether this is the loader's report that a mod failed to load."""
        return self.logger == LOADER and self.message.startswith(_LOAD_FAILURE)

    @property
    def is_fatal(self) -> bool:
        """Tells whether this is the loader's own FATAL, after which the game ends or hangs."""
        # A mod can log at FATAL too, and the game then goes on.
        return self.level == "FATAL" and self.logger == LOADER

    def with_sources(self, located: tuple[Frame, ...]) -> "GameError":
        """Returns a copy whose frames have the files and lines that `located` has for them."""
        if self.thrown is None:
            return self
        remaining = list(located)
        frames = []
        for frame in self.frames:
            same = next((each for each in remaining if each.method == frame.method), None)
            if same:
                remaining.remove(same)
            if same and same.file and not frame.line:
                frame = replace(frame, file=same.file, line=same.line)
            frames.append(frame)
        return replace(self, thrown=replace(self.thrown, frames=tuple(frames)))


def error_in_record(record: Record) -> GameError | None:
    lines = [record.message, *record.lines[1:]]
    if record.level in _ERROR_LEVELS:
        message = "\n".join(line for line in lines if not _is_stack_frame(line)).strip()
        return GameError(record.level, record.logger, message, parse_exception(lines))
    # The game logs each exception as it is thrown, at WARN, under a header that it translates.
    if record.level == "WARN" and record.logger == LOADER:
        thrown = parse_exception(lines[1:], starts_with_it=True)
        return GameError(thrown=thrown) if thrown else None
    return None


def error_in_row(row: dict[str, Any]) -> GameError:
    """Returns the exception in a row of the responder's reply to `exceptions`."""
    frames = parse_frames(row["stack"].splitlines())
    return GameError(
        thrown=ThrownException(row["type"], row["message"], frames),
        needs_client=row.get("needs_client"),
        bot_is_local=row.get("bot_is_local", False),
    )


def _is_stack_frame(line: str) -> bool:
    return _FRAME.match(line[:_LONGEST_LINE]) is not None


def parse_exception(
    lines: Sequence[str], *, starts_with_it: bool = False
) -> ThrownException | None:
    """Returns the innermost exception of a text, or None unless it holds one with a stack.

    A mod's exception may have any name, so it helps to know that the text `starts_with_it`.
    """
    first_frame = next((index for index, line in enumerate(lines) if _is_stack_frame(line)), 0)
    head = lines[:first_frame]
    inner = [index for index, line in enumerate(head) if _INNER_EXCEPTION.match(line)]
    for index in inner[-1:] or range(len(head)):
        line = _INNER_EXCEPTION.sub("", head[index][:_LONGEST_LINE])
        match = _HEADLINE.fullmatch(line.rstrip())
        if match and _looks_like_a_type(match["type"]):
            message = "\n".join([match["message"] or "", *head[index + 1 :]])
            return ThrownException(match["type"], message, parse_frames(lines[first_frame:]))
        if starts_with_it and index == 0:
            name, _, message = "\n".join(head).partition(": ")
            return ThrownException(name[:_LONGEST_LINE], message, parse_frames(lines[first_frame:]))
    return None


def parse_frames(lines: Iterable[str]) -> tuple[Frame, ...]:
    """Returns a stack's frames, with MonoMod's generated ones under the names of their methods."""
    frames: list[Frame] = []
    inner_kind = None
    inner_is_detour = False
    for line in lines:
        if not (match := _FRAME.match(line[:_LONGEST_LINE].rstrip())):
            continue
        call = match["call"]
        generated = _GENERATED.match(call)
        kind = generated["kind"] if generated else None
        called_original = inner_kind in ("DMD", "Hook", "Trampoline")
        is_detour = not generated and _TAKES_ORIGINAL.match(call) is not None
        if not generated:
            frame = Frame(call.partition("(")[0], passes_through=is_detour and called_original)
            if source := _SOURCE.fullmatch(call):
                file = source["file"].replace("\\", "/")
                frame = replace(frame, file=file, line=int(source["line"]) or None)
            frames.append(frame)
        # The JIT often inlines a detour into the Hook that calls it, and otherwise both appear.
        elif kind == "DMD" or (kind == "Hook" and not inner_is_detour):
            method = re.sub(r"::?|/", ".", generated["name"].removesuffix(">"))
            frames.append(Frame(method, passes_through=kind == "Hook" and called_original))
        inner_kind, inner_is_detour = kind, is_detour
    return tuple(frames)


def _looks_like_a_type(name: str) -> bool:
    """Tells whether a word could be the name of a .NET exception type."""
    return name.endswith("Exception") or "." in name.rstrip(".")
