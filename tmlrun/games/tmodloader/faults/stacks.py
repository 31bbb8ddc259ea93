"""Parses .NET's text of an exception and its stack."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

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
    method: str
    """With its namespace and class, as in `Demo.Wisp.AI`."""
    file: str | None = None
    line: int | None = None
    passes_through: bool = False
    """Whether it is a detour that was only waiting for the method that it wraps."""

    @property
    def namespace(self) -> str:
        """The first part of it, or the class if that has none."""
        return self.method.partition(".")[0]


@dataclass(frozen=True, slots=True)
class Thrown:
    type: str
    message: str
    frames: tuple[Frame, ...]
    """The innermost comes first."""

    @property
    def headline(self) -> str:
        first_line = self.message.partition("\n")[0].strip()
        return f"{self.type}: {first_line}" if first_line else self.type


def is_frame(line: str) -> bool:
    return _FRAME.match(line[:_LONGEST_LINE]) is not None


def parse_exception(lines: Sequence[str], *, starts_with_it: bool = False) -> Thrown | None:
    """Returns the innermost exception of a text, or None unless it holds one with a stack.

    A mod's exception may have any name, so it helps to know that the text `starts_with_it`.
    """
    first_frame = next((index for index, line in enumerate(lines) if is_frame(line)), 0)
    head = lines[:first_frame]
    inner = [index for index, line in enumerate(head) if _INNER_EXCEPTION.match(line)]
    for index in inner[-1:] or range(len(head)):
        line = _INNER_EXCEPTION.sub("", head[index][:_LONGEST_LINE])
        match = _HEADLINE.fullmatch(line.rstrip())
        if match and _looks_like_a_type(match["type"]):
            message = "\n".join([match["message"] or "", *head[index + 1 :]])
            return Thrown(match["type"], message, parse_frames(lines[first_frame:]))
        if starts_with_it and index == 0:
            name, _, message = "\n".join(head).partition(": ")
            return Thrown(name[:_LONGEST_LINE], message, parse_frames(lines[first_frame:]))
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
            frames.append(replace(_frame_of(call), passes_through=is_detour and called_original))
        # The JIT often inlines a detour into the Hook that calls it, and otherwise both appear.
        elif kind == "DMD" or (kind == "Hook" and not inner_is_detour):
            method = re.sub(r"::?|/", ".", generated["name"].removesuffix(">"))
            frames.append(Frame(method, passes_through=kind == "Hook" and called_original))
        inner_kind, inner_is_detour = kind, is_detour
    return tuple(frames)


def _frame_of(call: str) -> Frame:
    method = call.partition("(")[0]
    if source := _SOURCE.fullmatch(call):
        return Frame(method, source["file"].replace("\\", "/"), int(source["line"]) or None)
    return Frame(method)


def _looks_like_a_type(name: str) -> bool:
    return name.endswith("Exception") or "." in name.rstrip(".")
