"""A tool, and one call of it. Each call has a thread of its own."""

import threading
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from tmlrun.events import Event, Progress, StepStarted
from tmlrun.problems import TmlrunError

Result = dict[str, Any]
Seconds = Annotated[float, Field(gt=0, le=86_400)]
Patience = Annotated[float, Field(ge=0, le=86_400)]
Effect = Literal["reads", "writes", "destroys"]

Method = TypeVar("Method", bound=Callable[..., Any])

TOOLS: dict[str, tuple[str, Effect]] = {}
"""The title and effect of each tool, by the name of its method."""


def tool(title: str, effect: Effect) -> Callable[[Method], Method]:
    def declare(method: Method) -> Method:
        TOOLS[method.__name__] = (title, effect)
        return method

    return declare


class Cancelled(TmlrunError):
    def __init__(self) -> None:
        super().__init__("the call was cancelled", "`status` tells how things stand")


@dataclass(eq=False)
class Call:
    tool: str
    progress: str = ""
    picture: Path | None = None
    """To be shown with the result."""
    cancelled: threading.Event = field(default_factory=threading.Event)

    def follow(self, event: Event) -> None:
        if isinstance(event, StepStarted):
            self.progress = event.label
        elif isinstance(event, Progress):
            self.progress = event.text

    def pause(self, seconds: float = 0) -> None:
        if self.cancelled.wait(max(0, seconds)):
            raise Cancelled


this_call: ContextVar[Call] = ContextVar("this_call")
