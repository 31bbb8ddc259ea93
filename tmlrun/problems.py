"""What went wrong, where, and what to do about it: the one shape of every error."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one line of a file. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    length: int
    text: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    advice: str = ""
    span: Span | None = None
    details: tuple[str, ...] = ()
    """Lines of evidence: compared values, a stack, the end of a log."""
    included_from: tuple[Span, ...] = ()
    fault: Literal["exception", "logged_error", "crash"] | None = None
    """Set if the game or a mod went wrong by itself. A hang counts as a crash."""
    signature: str = ""
    """Of a fault: a text that is the same whenever that fault recurs, on any machine."""


class TmlrunError(Exception):
    """An error for the user to read. Its class decides the status and the exit code."""

    def __init__(
        self,
        message: str,
        advice: str = "",
        *,
        span: Span | None = None,
        details: Iterable[str] = (),
    ) -> None:
        super().__init__(message)
        self.problems = [Problem(message, advice, span, tuple(details))]

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> "TmlrunError":
        first, *others = problems
        error = cls(first.message)
        error.problems = [first, *others]
        return error


class UsageError(TmlrunError):
    """An invalid recipe, flag or setting (exit 2)."""


class SetupError(TmlrunError):
    """The game didn't start or never answered, or the machine let us down (exit 3)."""


class RecipeError(TmlrunError):
    """A fault of the recipe that shows only when it runs (status `error`, exit 1)."""


class StepFailed(TmlrunError):
    """The game didn't do what the step said (status `failed`, exit 1)."""


class Refused(StepFailed):
    """The game answered that it won't do this. `reason` is its own text."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the game refused: {reason}")
        self.reason = reason


class BugShown(StepFailed):
    """A failed check, a logged error or a crash: the only failures that `xfail` accepts."""


def from_system(error: OSError) -> SetupError:
    place = f": {error.filename}" if error.filename else ""
    advice = "check the path, the disk and its permissions"
    return SetupError(f"{error.strerror or error}{place}", advice)


def unforeseen(error: Exception) -> SetupError:
    """It says nothing about the mod, so neither `xfail` nor `refused` may accept it."""
    import traceback

    frames = traceback.extract_tb(error.__traceback__)
    return SetupError(
        f"tmlrun didn't expect this: {error!r:.300}",
        "if the game's responder or bridge was edited, compare its last reply in trace.jsonl "
        "with the protocol; otherwise this is a fault in tmlrun, so please report it",
        details=(f"in {each.name}, {Path(each.filename).name}:{each.lineno}" for each in frames),
    )


def suggest(word: str, known: Iterable[str], *, list_up_to: int = 24) -> str:
    """Advice for an unknown word: the nearest known ones, else all of them if they are few."""
    by_folded = {name.casefold(): name for name in known}
    nearest = difflib.get_close_matches(word.casefold()[:100], by_folded, n=3, cutoff=0.7)
    if nearest:
        return f"did you mean {either(by_folded[name] for name in nearest)}?"
    return f"use {either(by_folded.values())}" if 0 < len(by_folded) <= list_up_to else ""


def either(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} or {last}" if others else last
