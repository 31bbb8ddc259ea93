"""Reads one YAML file into nodes, refusing what YAML would silently misread."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from tmlrun.problems import Problem, Span
from tmlrun.recipe import limits, slips
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, typed, weight_of


@dataclass(frozen=True)
class Document:
    root: Node
    values: int
    """How many values it holds once its aliases are expanded."""
    slips: list[Problem]


def read_document(path: Path, shown_as: str) -> Document:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{shown_as} can't be read: {error.strerror}") from error
    return decode_document(data, shown_as)


def decode_document(data: bytes, shown_as: str) -> Document:
    if len(data) > limits.FILE_BYTES:
        raise Invalid(
            f"{shown_as} is over the limit of {limits.FILE_BYTES // 1024} KB for a recipe file",
            "split it with `include`, or shorten it with `repeat` and `for_each`",
        )
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Invalid(
            f"{shown_as}:{line}: this is not {error.encoding.upper()} text",
            "save the file with the encoding UTF-8",
        ) from error
    return parse_document(text, shown_as)


def parse_document(text: str, shown_as: str) -> Document:
    # ruamel.yaml stumbles over a tab at the end of a line, which nobody can see.
    lines = [line.rstrip(" \t") for line in re.split(r"\r\n?|\n", text)]
    return _Composer("\n".join(lines), shown_as).compose()


@dataclass(frozen=True)
class _Anchored:
    node: Node
    values: int
    height: int


class _Composer:
    """Builds nodes from the parser's events, so limits apply before anything is expanded."""

    def __init__(self, text: str, file: str) -> None:
        self.text = text
        self.file = file
        self.lines = text.split("\n")
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(text)
        self.anchors: dict[str, _Anchored] = {}
        self.slips: list[Problem] = []
        self.values = 0
        self.deepest = 0
        self.closed_at: Any = None

    def compose(self) -> Document:
        try:
            return Document(self._root(), self.values, self.slips)
        except MarkedYAMLError as error:
            problem = self._syntax_problem(error)
        except ReaderError as error:
            line = self.text.count("\n", 0, error.position)
            column = error.position - self.text.rfind("\n", 0, error.position) - 1
            problem = Problem(
                f"a recipe can't hold the control character U+{error.character:04X}",
                "delete it",
                self._span_at(line, column, 1),
            )
        except (AssertionError, ValueError, OverflowError) as error:
            if isinstance(error, Invalid):
                raise Invalid.of([*self.slips, *error.problems]) from error
            # ruamel.yaml raises these bare for a bad `%YAML` line or `\U` escape.
            problem = Problem(f"{self.file} is not valid YAML", "check its escapes and % lines")
        # What was read after the place where the syntax went wrong was misread.
        line = problem.span.line if problem.span else 0
        raise Invalid.of([*(s for s in self.slips if s.span and s.span.line < line), problem])

    def _root(self) -> Node:
        next(self.events)
        if isinstance(next(self.events), events.StreamEndEvent):
            return Scalar(self._span_at(0, 0, 1), "", None)
        root = self._node(next(self.events), 0)
        next(self.events)
        after = next(self.events)
        if not isinstance(after, events.StreamEndEvent):
            raise Invalid(
                "a second YAML document starts here",
                "keep one recipe in each file",
                self._span(after),
            )
        return root

    def _syntax_problem(self, error: MarkedYAMLError) -> Problem:
        marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
        places = [self._span_at(mark.line, mark.column, 1) for mark in marks]
        return slips.explain_syntax_error(error.problem or "", places, self.lines)

    def _node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            return self._alias(event, depth)
        values_before, deepest_before = self.values, self.deepest
        self.deepest = depth
        self._count(1, depth, event)
        if event.tag is not None:
            self.slips.append(slips.tag(self._span(event)))
        node: Node
        if isinstance(event, events.ScalarEvent):
            node = self._scalar(event)
            self._count(weight_of(node) - 1, depth, event)
        elif isinstance(event, events.SequenceStartEvent):
            items = [self._node(child, depth + 1) for child in self._children()]
            node = Seq(self._rest_of_line(event), items)
        else:
            node = self._map(event, depth)
        if getattr(event, "flow_style", False) and self.closed_at.line == event.start_mark.line:
            node.span = replace(node.span, length=self.closed_at.column - event.start_mark.column)
        if event.anchor:
            size = self.values - values_before
            self.anchors[event.anchor] = _Anchored(node, size, self.deepest - depth)
        self.deepest = max(self.deepest, deepest_before)
        return node

    def _children(self) -> Iterator[Any]:
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            yield event
        self.closed_at = event.end_mark

    def _alias(self, event: Any, depth: int) -> Node:
        anchored = self.anchors.get(event.anchor)
        if anchored is None:
            raise Invalid(
                f"*{event.anchor} refers to no finished &{event.anchor} above it",
                "text that starts with * needs quotes",
                self._span(event),
            )
        self._count(anchored.values, depth + anchored.height, event)
        return anchored.node

    def _count(self, values: int, depth: int, event: Any) -> None:
        self.values += values
        self.deepest = max(self.deepest, depth)
        if self.values > limits.VALUES:
            raise too_many_values(self._span(event))
        if len(self.slips) > limits.PROBLEMS:
            raise Invalid.of([])
        if depth > limits.NESTING:
            raise Invalid(
                f"this is nested deeper than the limit of {limits.NESTING}",
                "flatten it, or move inner steps to a file of their own and `include` it",
                self._span(event),
            )

    def _scalar(self, event: Any) -> Scalar:
        span, text = self._span(event), event.value
        first, last = event.start_mark.line, min(event.end_mark.line, len(self.lines) - 1)
        after = self.lines[last][event.end_mark.column : event.end_mark.column + 500].strip()
        comment = after[1:].strip() if text and after.startswith("#") else ""
        if event.style:
            if any("\ud800" <= character <= "\udfff" for character in text):
                raise Invalid("this escape is half a character", "write it as \\U0001F600", span)
            return Scalar(span, text, text, "" if event.style in "|>" else comment)
        folded = []
        for line in range(first + 1, last + 1) if text else ():
            whole_line = self._span_at(line, 0, len(self.text))
            if whole_line.text.lstrip().startswith("- "):
                self.slips.append(slips.over_indented(whole_line))
                text = text.partition(" - ")[0]
                break
            folded.append(whole_line)
        if comment and after[1].isdigit():
            self.slips.append(slips.numbered_comment(self._span_at(last, 0, len(self.text))))
        return Scalar(span, text, typed(text), comment, tuple(folded))

    def _map(self, start: Any, depth: int) -> Map:
        node = Map(self._rest_of_line(start))
        merged: list[Node] = []
        for event in self._children():
            if isinstance(event, events.CollectionStartEvent):
                raise Invalid.of([slips.key_is_not_text(node.span)])
            key = self._node(event, depth + 1)
            if not isinstance(key, Scalar):
                raise Invalid.of([slips.key_is_not_text(node.span)])
            value = self._node(next(self.events), depth + 1)
            if isinstance(value, Scalar) and value.value is None and not value.text:
                # The parser places a missing value at whatever comes next.
                value = Scalar(key.span, "", None)
                if start.flow_style and (slip := slips.key_without_value(key)):
                    self.slips.append(slip)
                    continue
            if key.text == "<<":
                merged += value.items if isinstance(value, Seq) else [value]
            elif key.text in node.entries:
                self.slips.append(slips.duplicate_key(key, node.key_spans[key.text]))
            else:
                node.entries[key.text], node.key_spans[key.text] = value, key.span
        for source in merged:
            _merge(source, into=node)
        return node

    def _span(self, event: Any) -> Span:
        start, end = event.start_mark, event.end_mark
        if end.line != start.line:
            return self._rest_of_line(event)
        return self._span_at(start.line, start.column, end.column - start.column)

    def _rest_of_line(self, event: Any) -> Span:
        return self._span_at(event.start_mark.line, event.start_mark.column, len(self.text))

    def _span_at(self, line: int, column: int, length: int) -> Span:
        line = min(line, len(self.lines) - 1)
        text = self.lines[line]
        return Span(self.file, line + 1, column + 1, max(1, min(length, len(text) - column)), text)


def _merge(source: Node, into: Map) -> None:
    if not isinstance(source, Map):
        raise Invalid("<< merges only mappings", "write `<<: *name`", source.span)
    for key, value in source.entries.items():
        if key not in into.entries:
            into.entries[key], into.key_spans[key] = value, source.key_span(key)


def too_many_values(span: Span) -> Invalid:
    return Invalid(
        f"with aliases and includes expanded, this is over the limit of {limits.VALUES:,} values",
        "use `repeat` or `for_each` in place of copies",
        span,
    )
