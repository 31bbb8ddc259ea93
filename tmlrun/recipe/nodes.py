"""This module defines YAML values that keep their place in the file, and the errors about them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

from tmlrun.problems import Problem, ProblemError, Span
from tmlrun.values import CutList, SpelledFloat, SpelledInt, Unread, as_text

_INTEGER = re.compile(r"[-+]?[0-9]{1,100}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]{1,100}|[0-9]{1,100}(\.[0-9]*)?)([eE][-+]?[0-9]{1,2})?")


# This and `NotYetKnown` are ValueErrors so that pydantic collects them from all of the fields.
class Invalid(ProblemError, ValueError):
    """This error holds the problems of a value that a recipe can't have."""


class StateMismatch(Invalid):
    """This error means that the game's state doesn't fit an expression, as when a row is absent."""


class NotYetKnown(ValueError):
    """This error means that a value can be computed only when the recipe runs."""


def with_default_span(problems: list[Problem], span: Span) -> list[Problem]:
    return [replace(problem, span=problem.span or span) for problem in problems]


@contextmanager
def default_error_span(span: Span) -> Iterator[None]:
    """Sets `span` on the problems that are raised inside the block without one."""
    try:
        yield
    except Invalid as error:
        raise type(error).of(with_default_span(error.problems, span)) from None


@contextmanager
def reporting_errors(report: Callable[[list[Problem]], None]) -> Iterator[None]:
    """Catches `Invalid` in the block and passes its problems to `report`. Ignores `NotYetKnown`."""
    try:
        yield
    except Invalid as error:
        report(error.problems)
    except NotYetKnown:
        pass


@dataclass(slots=True)
class Node:
    """A `Node` is a value in a recipe, with its place in the file."""

    span: Span


@dataclass(slots=True)
class Scalar(Node):
    """A `Scalar` is a single YAML value, both as it was typed and as what it means."""

    text: str = ""
    value: Any = None
    comment: str = ""
    """The comment after it, which may have been meant as part of it."""
    folded: tuple[Span, ...] = ()
    """The further lines that YAML joined to it, if it has no quotes."""

    def part(self, start: int, end: int | None = None) -> "Scalar":
        """Returns a trimmed slice of the text as a scalar of its own."""
        piece = self.text[start:end].strip()
        return Scalar(narrow_span(self.span, piece, start), piece, parse_unquoted(piece))

    def split(self) -> list["Scalar"]:
        """Splits the text at its commas into scalars."""
        parts, start = [], 0
        # No step takes more than 64, and a computed text could hold half a million.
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
        """Returns where the key is written, or else the span of the whole mapping."""
        return self.key_spans.get(key, self.span)

    def add(self, key: str, value: Node, key_span: Span) -> None:
        self.entries[key], self.key_spans[key] = value, key_span

    def only(self, *keys: str) -> "Map":
        return self.without(*self.entries.keys() - keys)

    def without(self, *keys: str) -> "Map":
        unwanted = set(keys)
        kept = {key: node for key, node in self.entries.items() if key not in unwanted}
        return Map(self.span, kept, self.key_spans)


@dataclass(slots=True)
class Computed(Node):
    """A `Computed` holds what is no longer YAML: a parsed condition or an expression's result."""

    value: Any


def parse_unquoted(text: str) -> Any:
    """Returns what unquoted YAML 1.2 text means: None, a boolean, a decimal number or the text."""
    if text in ("", "~", "null", "Null", "NULL"):
        return None
    if text in ("true", "True", "TRUE", "false", "False", "FALSE"):
        return text.lower() == "true"
    if not _FLOAT.fullmatch(text):
        return text
    number = SpelledInt(text) if _INTEGER.fullmatch(text) else SpelledFloat(text)
    number.spelling = text
    return number


def children_of(node: Node) -> Iterable[Node]:
    """Returns the items of a list or the values of a mapping. Other nodes have none."""
    if isinstance(node, Map):
        return node.entries.values()
    return node.items if isinstance(node, Seq) else ()


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.value is None


def is_omitted(node: Node) -> bool:
    """Returns whether nothing at all is written for the value, not even `null`."""
    return isinstance(node, Scalar) and node.value is None and not node.text


def narrow_span(span: Span, piece: str, start: int = 0) -> Span:
    """Returns the span of `piece` within `span`, or all of `span` if it isn't written there."""
    first = span.column - 1
    found = span.text.find(piece, first + start, first + span.length) if piece else -1
    return span if found < 0 else replace(span, column=found + 1, length=len(piece))


def expand_computed(node: Node) -> Node:
    """Converts a computed value to a `Scalar`, `Seq` or `Map`, and returns those unchanged.

    Raises NotYetKnown for a template that has not been filled in.
    """
    if isinstance(node, Scalar | Seq | Map):
        return node
    if not isinstance(node, Computed):
        raise NotYetKnown
    value, span = node.value, node.span
    if isinstance(value, CutList):
        raise Invalid(f"this list may be incomplete: {value.why}", span=span)
    if isinstance(value, Unread):
        raise Invalid(f"this value wasn't read: {value.why}", value.advice, span)
    if isinstance(value, list | tuple):
        return Seq(span, [Computed(span, item) for item in value])
    if isinstance(value, Mapping):
        return Map(span, {key: Computed(span, item) for key, item in value.items()})
    return Scalar(span, "" if value is None else as_text(value), value)


def value_of(node: Node) -> Any:
    """Returns the node as a plain Python value. Raises NotYetKnown if it holds a template."""
    match node:
        case Scalar() | Computed():
            return node.value
        case Seq():
            return [value_of(item) for item in node.items]
        case Map():
            return {key: value_of(item) for key, item in node.entries.items()}
    raise NotYetKnown
