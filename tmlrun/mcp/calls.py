"""This module declares tools, tracks a call of one, and formats what it returns."""

import re
import threading
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from tmlrun.events import Event, Progress, StepStarted
from tmlrun.problems import Problem, TmlrunError
from tmlrun.reports.formatting import format_plain_problem

Result = dict[str, Any]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
SecondsOrZero = Annotated[float, Field(ge=0, le=86_400)]
Effect = Literal["reads", "writes", "destroys"]
Method = TypeVar("Method", bound=Callable[..., Any])

TOOLS: dict[Callable[..., Any], tuple[str, Effect]] = {}
"""The title and the effect of each method that is a tool."""

_PROBLEMS_SHOWN = 10
# Advice is written for the command line, whose flags are arguments here.
_FLAG = re.compile(r"--(sim|attach)(?![\w-])")


def tool(title: str, effect: Effect) -> Callable[[Method], Method]:
    """Returns a decorator that declares a method of a `Toolset` as an MCP tool."""

    def register(method: Method) -> Method:
        TOOLS[method] = (title, effect)
        return method

    return register


@dataclass(eq=False)
class Call:
    """A `Call` is one call of a tool. It runs on a thread of its own, as `this_call`."""

    tool: str
    progress: str = ""
    picture: Path | None = None
    """The picture that is sent with the result."""
    has_interrupted_game: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)

    def set_progress(self, text: str) -> None:
        self.progress = text

    def update_progress(self, event: Event) -> None:
        """Takes the call's progress text from an event, if that is a step's start or progress."""
        if isinstance(event, StepStarted):
            self.progress = event.label
        elif isinstance(event, Progress):
            self.progress = event.text

    def raise_if_cancelled(self, *, wait: float = 0) -> None:
        """Raises if the call is cancelled by now, or within the next `wait` seconds."""
        if self.cancelled.wait(max(0, wait)):
            raise TmlrunError("the call was cancelled", "`status` tells how things stand")


this_call: ContextVar[Call] = ContextVar("this_call")


def without_empty_values(fields: Result) -> Result:
    """Returns the fields whose value is neither None nor an empty text or collection."""
    return {key: value for key, value in fields.items() if value not in (None, "", [], (), {})}


def problems_as_text(problems: Iterable[Problem]) -> str:
    """Returns the first ten problems as plain text."""
    return "\n".join(map(format_plain_problem, _select_problems(problems)))


def problems_as_json(problems: Iterable[Problem]) -> list[Result]:
    """Returns the first ten problems as the objects in a result's `failures`."""
    failures = []
    for problem in _select_problems(problems):
        span = problem.span
        failure = {
            "message": problem.message,
            "file": span.file if span and not span.file.startswith("<") else None,
            "line": span and span.line,
            "source": span and span.text.strip()[:200],
            "values": [line[:300] for line in problem.details[:20]],
            "next": problem.advice,
        }
        failures.append(without_empty_values(failure))
    return failures


def _select_problems(problems: Iterable[Problem]) -> list[Problem]:
    """Returns the first ten distinct problems, reworded for an agent, and a count of the rest."""
    distinct = [
        replace(problem, advice=_FLAG.sub(r"`\1`", problem.advice))
        for problem in dict.fromkeys(problems)
    ]
    if len(distinct) > _PROBLEMS_SHOWN:
        distinct[_PROBLEMS_SHOWN:] = [Problem(f"and {len(distinct) - _PROBLEMS_SHOWN} more")]
    return distinct
