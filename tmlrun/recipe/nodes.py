"""YAML values that keep their place in the file."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from tmlrun.problems import Problem, Span
from tmlrun.recipe import limits
from tmlrun.values import CutList, SpelledFloat, SpelledInt, as_text

_WORDS: dict[str, bool | None] = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]{1,100}|[0-9]{1,100}(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")


class Invalid(ValueError):
    """A value that a recipe can't have. A ValueError, so that pydantic gathers them."""

    def __init__(self, message: str, advice: str = "", span: Span | None = None) -> None:
        super().__init__(message)
        self.problems = [Problem(message, advice, span)]

    @classmethod
    def of(cls, problems: list[Problem]) -> "Invalid":
        error = cls(problems[0].message if problems else "")
        error.problems = problems
        return error


class Unexpected(Invalid):
    """The game's state at that moment doesn't fit the expression, as a missing row doesn't."""


@contextmanager
def located(span: Span) -> Iterator[None]:
    """Gives a place to the problems that have none."""
    try:
        yield
    except Invalid as error:
        problems = [replace(p, span=p.span or span) for p in error.problems]
        raise type(error).of(problems) from None


class NotYetKnown(ValueError):
    """A value that only running the recipe can tell."""


@dataclass(slots=True)
class Node:
    span: Span


@dataclass(slots=True)
class Scalar(Node):
    text: str
    value: Any
    comment: str = ""
    """What follows a `#` after it, which may have been meant as part of it."""
    folded: tuple[Span, ...] = ()
    """The further lines that YAML joined to it, if it has no quotes."""

    def part(self, start: int, end: int | None = None) -> "Scalar":
        """A piece of the text, trimmed and typed as if it stood alone."""
        piece = self.text[start:end].strip()
        return Scalar(narrow(self.span, piece, start), piece, typed(piece))

    def split(self) -> list["Scalar"]:
        parts, start = [], 0
        # No step takes so many, and a computed text could hold half a million.
        for piece in self.text.split(",", 64):
            parts.append(self.part(start, start + len(piece)))
            start += len(piece) + 1
        return parts


@dataclass(slots=True)
class Seq(Node):
    items: list[Node]


@dataclass(slots=True)
class Map(Node):
    entries: dict[str, Node] = field(default_factory=dict)
    key_spans: dict[str, Span] = field(default_factory=dict)

    def key_span(self, key: str) -> Span:
        return self.key_spans.get(key, self.span)

    def only(self, *keys: str) -> "Map":
        kept = {key: node for key, node in self.entries.items() if key in keys}
        return Map(self.span, kept, self.key_spans)

    def without(self, *keys: str) -> "Map":
        unwanted = set(keys)
        kept = {key: node for key, node in self.entries.items() if key not in unwanted}
        return Map(self.span, kept, self.key_spans)


@dataclass(slots=True)
class Computed(Node):
    """A value that is no longer YAML: a parsed condition, or the result of an expression."""

    value: Any


def typed(text: str) -> Any:
    """What unquoted text means: YAML 1.2's nulls, booleans and decimal numbers, or itself."""
    if text in _WORDS:
        return _WORDS[text]
    if _INTEGER.fullmatch(text):
        number: SpelledInt | SpelledFloat = SpelledInt(text)
    elif _FLOAT.fullmatch(text):
        number = SpelledFloat(text)
    else:
        return text
    number.spelling = text
    return number


def weight_of(node: Node) -> int:
    """How many values it counts as."""
    match node:
        case Scalar():
            return 1 + len(node.text) // limits.CHARACTERS_PER_VALUE
        case Seq():
            return 1 + sum(map(weight_of, node.items))
        case Map():
            return 1 + sum(map(weight_of, node.entries.values()))
    return 1


def is_empty(node: Node) -> bool:
    return isinstance(node, Scalar) and node.value is None


def narrow(span: Span, piece: str, start: int = 0) -> Span:
    """The span of `piece` within `span`, or all of `span` if it isn't written there."""
    first = span.column - 1
    found = span.text.find(piece, first + start, first + span.length) if piece else -1
    return span if found < 0 else replace(span, column=found + 1, length=len(piece))


def opened(node: Node) -> Node:
    """The node as YAML, one level deep, so that computed values are read like typed ones."""
    if isinstance(node, Scalar | Seq | Map):
        return node
    if not isinstance(node, Computed):
        raise NotYetKnown
    value, span = node.value, node.span
    if isinstance(value, CutList):
        raise Invalid(f"this list may be incomplete: {value.why}", span=span)
    if isinstance(value, list | tuple):
        return Seq(span, [Computed(span, item) for item in value])
    if isinstance(value, Mapping):
        return Map(span, {key: Computed(span, item) for key, item in value.items()})
    return Scalar(span, "" if value is None else as_text(value), value)


def value_of(node: Node) -> Any:
    match node:
        case Scalar() | Computed():
            return node.value
        case Seq():
            return [value_of(item) for item in node.items]
        case Map():
            return {key: value_of(item) for key, item in node.entries.items()}
    raise NotYetKnown
