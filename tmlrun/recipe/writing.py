"""Writes nodes as YAML that reads back the same, in the layout of the manual's recipes."""

import sys
from collections.abc import Iterator
from io import StringIO
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.tag import Tag

from tmlrun.problems import Span
from tmlrun.recipe.nodes import Map, Node, Scalar, Seq, typed
from tmlrun.values import as_text

NOWHERE = Span("", 1, 1, 1, "")


def node_of(value: Any) -> Node:
    if isinstance(value, Node):
        return value
    if isinstance(value, dict):
        return Map(NOWHERE, {key: node_of(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return Seq(NOWHERE, list(map(node_of, value)))
    return Scalar(NOWHERE, as_text(value), value)


def as_yaml(node: Node) -> str:
    """A recipe's keys, or a list of steps."""
    yaml, written = YAML(typ="safe", pure=True), StringIO()
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    start = (events.StreamStartEvent(), events.DocumentStartEvent())
    end = (events.DocumentEndEvent(), events.StreamEndEvent())
    yaml.emit([*start, *_events(node, in_block=True, in_flow=False), *end], written)
    return written.getvalue()


def _events(node: Node, *, in_block: bool, in_flow: bool) -> Iterator[Any]:
    if isinstance(node, Scalar):
        yield _scalar(node.text, node.value, in_flow=in_flow)
    elif isinstance(node, Seq):
        yield events.SequenceStartEvent(None, None, True, flow_style=not in_block)
        for item in node.items:
            yield from _events(item, in_block=in_block, in_flow=not in_block)
        yield events.SequenceEndEvent()
    else:
        assert isinstance(node, Map)
        yield events.MappingStartEvent(None, None, True, flow_style=not in_block)
        for key, item in node.entries.items():
            yield _scalar(key, typed(key), in_flow=not in_block)
            yield from _events(item, in_block=in_block and key == "steps", in_flow=not in_block)
        yield events.MappingEndEvent()


def _scalar(text: str, value: Any, *, in_flow: bool) -> Any:
    if value is None and not text and in_flow:
        text = "null"
    may_be_bare = isinstance(value, str) == isinstance(typed(text), str)
    # Left to itself, the emitter would take single quotes, and double those of an expression.
    marks = (": ", " #", *(",[]{}:" if in_flow else ""))
    needs_quotes = text[:1] in tuple("{['\"") or any(mark in text for mark in marks)
    style = None if may_be_bare and text.isprintable() and not needs_quotes else '"'
    return events.ScalarEvent(None, Tag(), (may_be_bare, True, False), text, style=style)
