"""This module parses a responder's reply, and has the errors for a bad or a missing one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from tmlrun.polling import split_lines
from tmlrun.problems import RecipeError, Refused, StepFailed
from tmlrun.runner.game import AlwaysRefused

UPDATE_THE_RESPONDER = "check that the mod's responder is unchanged and up to date"
# The responder's refusals of a name, or of the kind of game or side. The protocol has no code for
# them, and one that is missed here only costs a second attempt.
_REFUSED_IN_ANY_STATE = re.compile(
    r"unknown |only a (singleplayer game|server) |several mods have a command "
    r"|\S+ is an? [\w, ]+ command, |\S+ has no field "
)


class Timeout(StepFailed):
    """No whole answer came in time. If `taken`, the game may have carried the request out."""

    def __init__(
        self, stage: str, advice: str = "", *, taken: bool, details: Iterable[str] = ()
    ) -> None:
        fate = "taken, outcome unknown" if taken else "withdrawn, not carried out"
        message = f"timed out waiting for {stage}; the request was {fate}"
        super().__init__(message, advice, details=details)
        self.taken = taken


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    """The text lacks the request's id and the final newline."""
    token: str | None = None
    """This is the token of the side that answered."""
    artifact: Path | None = None

    @property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def status(self) -> str | None:
        """Returns the protocol's word that the reply starts with. A mod's own verb needs none."""
        match = re.match(r"(?:OK|DIAG|SHOT|PNG)(?=:)|(?:REFUSED|ERROR|IGNORED)\b", self.text)
        return match[0] if match else None

    @property
    def detail(self) -> str:
        """Returns the text after the status."""
        return self.text.removeprefix(self.status or "").removeprefix(":").lstrip(" ")

    @property
    def named_file(self) -> str | None:
        """Returns the name of the file that holds the answer, as the game spells it."""
        return self.detail.partition("\n")[0] if self.status in ("DIAG", "SHOT", "PNG") else None

    def raise_unless_done(self) -> None:
        """Raises the matching error if the request was refused, ignored or failed."""
        if self.status == "REFUSED":
            kind = AlwaysRefused if _REFUSED_IN_ANY_STATE.match(self.detail) else Refused
            raise kind(self.detail)
        if self.status == "IGNORED":
            raise StepFailed(
                "the game ignored the request, which came before its world was ready",
                "it was not carried out; has the world been left or loaded again?",
            )
        if self.status == "ERROR":
            first, *others = self.detail.split("\n")
            if first.startswith("needs the real game"):
                raise RecipeError(f"this {first}", "run the recipe against tModLoader itself")
            raise StepFailed(f"the game answered with an error: {first}", details=others)

    def shape_error(self, verb: str) -> StepFailed:
        """Returns the error for a reply that isn't what the protocol gives for this verb."""
        message = f'the reply to "{verb}" doesn\'t have the shape that the protocol gives it'
        first_lines = [line[:200] for line in self.lines[:10]]
        return StepFailed(message, UPDATE_THE_RESPONDER, details=first_lines)


def parse_reply(text: str, tag: str | None, token: str | None) -> Reply | None:
    """Parses a reply file, or returns None if it answers another request or is cut short."""
    if not text.endswith("\n"):
        return None
    lines = split_lines(text)
    if tag is None and re.fullmatch("#r-[0-9a-f]{4,32}", lines[0]):
        return None
    if tag is not None and lines.pop(0) != tag:
        return None
    return Reply("\n".join(lines), token) if lines else None
