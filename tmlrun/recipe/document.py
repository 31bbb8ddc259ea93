"""This module reads YAML into nodes, explains the mistakes made in it, and writes it back."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError
from ruamel.yaml.tag import Tag

from tmlrun.problems import Problem, Span
from tmlrun.recipe import limits, nodes
from tmlrun.recipe.nodes import Invalid, Map, Node, Scalar, Seq, narrow_span
from tmlrun.user_files import decode_text, display_path, split_lines
from tmlrun.values import as_text

NOWHERE = Span("", 1, 1, 1, "")

_UNQUOTED_TEMPLATE = "an unquoted {{ }} is read as a YAML mapping"
QUOTE_IT = 'put the whole value in double quotes: "…"'

_LOOK_ALIKE = re.compile(
    "[\xa0\xad\u2000-\u2015\u2018-\u201f\u202f\u2060\u2212\u3000\ufeff\uff01-\uff5e]"
)

# These are tried in order on a line that YAML could not parse. The group is what to point at.
_LINE_MISTAKES = [
    (r"^[ -]*(\t)", "a tab can't indent YAML", "use spaces"),
    (r"^(```)", "this is a Markdown fence, not YAML", "delete it, and the one that closes it"),
    (
        r"^[ -]*(?:\w+:)?([\xa0\u3000])",
        "this is not an ordinary space",
        "type a plain space in its place",
    ),
    (r"^ *([*•‐-―−])\s", "this is not the dash of a list item", "type an ordinary - in its place"),
    (r"\{[^}\"']*(，)", "this comma is the full-width ，", "type an ordinary , and a space"),
    (r"^[ -]*\w+(：)", "this colon is the full-width ：", "type an ordinary : and a space"),
    (r"[:,\[-] +(\{\{)", _UNQUOTED_TEMPLATE, QUOTE_IT),
    (
        r"""^[ -]*(?:\w+: +)?("[^"]*"|'[^']*') *[^\s#:,\]}]""",
        "a value that starts with a quote ends at the closing quote",
        "put the whole value in the other kind of quotes: \"'hello' in chat\"",
    ),
    (r"^[ -]*\w+: +[^\s{\[\"'#][^#]*?(: )", 'YAML reads ": " as the start of a mapping', QUOTE_IT),
    (r"^[ -]*\w+: +([@`%>|])\S", "a value can't start with this character", QUOTE_IT),
    (
        r"^[ -]*\w+: +(\[[^\]]*\]) *[^\s#:,\]}]",
        "a value that starts with [ ends at the closing ]",
        QUOTE_IT,
    ),
    (r"^ *(-)[^\s-]", "the dash of a list item needs a space after it", "write `- step`"),
    (r"^ *\w+(:)[^\s]", "the colon after a key needs a space after it", "write `key: value`"),
    (r"(\t)", "YAML doesn't take a tab here", "use a space"),
]


@dataclass(frozen=True)
class Document:
    root: Node
    value_count: int
    """How many values it holds once its aliases are expanded."""
    mistakes: list[Problem]
    """What YAML accepted, but not as the author will have meant it."""


def read_document(path: Path) -> Document:
    try:
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{display_path(path)} can't be read: {error.strerror}") from error
    return parse_document(data, display_path(path))


def parse_document(source: bytes | str, file_name: str) -> Document:
    data = source.encode(errors="replace") if isinstance(source, str) else source
    if len(data) > limits.FILE_BYTES:
        raise Invalid(
            f"{file_name} is over the limit of {limits.FILE_BYTES // 1024} KB for a recipe file",
            "split it with `include`, or shorten it with `repeat` and `for_each`",
        )
    try:
        text = decode_text(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        message = f"{file_name}:{line}: this is not {error.encoding.upper()} text"
        raise Invalid(message, "save the file with the encoding UTF-8") from error
    return _DocumentBuilder(text, file_name).build()


def to_recipe_mapping(root: Node) -> Map:
    """Returns a recipe's top-level mapping. A file that is only a list has just `steps`."""
    if isinstance(root, Seq):
        return Map(root.span, {"steps": root})
    if not isinstance(root, Map):
        message = "this file is empty" if nodes.is_null(root) else "this file is not a recipe"
        raise Invalid(message, "write a list of steps, or `steps:` above one", root.span)
    return root


class _DocumentBuilder:
    """This builds nodes from the YAML parser's events, and so applies limits before it expands."""

    def __init__(self, text: str, file_name: str) -> None:
        # ruamel.yaml stumbles over a tab at the end of a line, which nobody can see.
        self.lines = [line.rstrip(" \t") for line in split_lines(text)]
        self.text = "\n".join(self.lines)
        self.file_name = file_name
        self.events: Iterator[Any] = YAML(typ="safe", pure=True).parse(self.text)
        # Each anchor has its node, the number of values in that, and how deep they are nested.
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.mistakes: list[Problem] = []
        self.value_count = self.deepest = 0
        self.last_collection_end: Any = None

    def build(self) -> Document:
        """Returns the document, or raises Invalid with the mistakes up to the syntax error."""
        try:
            return Document(self._read_root(), self.value_count, self.mistakes)
        except Invalid as error:
            raise Invalid.of([*self.mistakes, *error.problems]) from error
        except MarkedYAMLError as error:
            marks = [mark for mark in (error.problem_mark, error.context_mark) if mark]
            places = [self._span_at(mark.line, mark.column, 1) for mark in marks]
            problem = _explain_syntax_error(error.problem or "", places, self.lines)
        except ReaderError as error:
            line = self.text.count("\n", 0, error.position)
            column = error.position - self.text.rfind("\n", 0, error.position) - 1
            message = f"a recipe can't hold the control character U+{error.character:04X}"
            problem = Problem(message, "delete it", self._span_at(line, column, 1))
        except (AssertionError, ValueError, OverflowError):
            # ruamel.yaml raises these bare for a bad `%YAML` line or `\U` escape.
            advice = "check its escapes and % lines"
            problem = Problem(f"{self.file_name} is not valid YAML", advice)
        # What was read after the place where the syntax went wrong was misread.
        line = problem.span.line if problem.span else 0
        earlier = [each for each in self.mistakes if each.span and each.span.line < line]
        raise Invalid.of([*earlier, problem])

    def _read_root(self) -> Node:
        next(self.events)
        if isinstance(next(self.events), events.StreamEndEvent):
            return Scalar(self._span_at(0, 0, 1))
        root = self._read_node(next(self.events), 0)
        next(self.events)
        if not isinstance(after := next(self.events), events.StreamEndEvent):
            advice = "keep one recipe in each file"
            raise Invalid("a second YAML document starts here", advice, self._span_of(after))
        return root

    def _read_node(self, event: Any, depth: int) -> Node:
        if isinstance(event, events.AliasEvent):
            return self._resolve_alias(event, depth)
        count_before, deepest_before = self.value_count, self.deepest
        self.deepest = depth
        self._count_values(1, depth, event)
        if event.tag is not None:
            advice = 'to negate, write `not`; text that starts with ! needs quotes: "!…"'
            span = self._span_of(event)
            self.mistakes.append(Problem("YAML reads ! as a tag and drops it", advice, span))
        node: Node
        if isinstance(event, events.ScalarEvent):
            node = self._read_scalar(event)
            self._count_values(limits.count_values(node) - 1, depth, event)
        elif isinstance(event, events.SequenceStartEvent):
            items = [self._read_node(child, depth + 1) for child in self._child_events()]
            node = Seq(self._span_of(event, to_end_of_line=True), items)
        else:
            node = self._read_mapping(event, depth)
        start, end = event.start_mark, self.last_collection_end
        if getattr(event, "flow_style", False) and end.line == start.line:
            node.span = replace(node.span, length=end.column - start.column)
        if event.anchor:
            self.anchors[event.anchor] = node, self.value_count - count_before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_before)
        return node

    def _child_events(self) -> Iterator[Any]:
        """Yields the event that starts each child of the list or mapping that is being read."""
        while not isinstance(event := next(self.events), events.CollectionEndEvent):
            yield event
        self.last_collection_end = event.end_mark

    def _resolve_alias(self, event: Any, depth: int) -> Node:
        if event.anchor not in self.anchors:
            message = f"*{event.anchor} refers to no finished &{event.anchor} above it"
            raise Invalid(message, "text that starts with * needs quotes", self._span_of(event))
        node, value_count, height = self.anchors[event.anchor]
        self._count_values(value_count, depth + height, event)
        return node

    def _count_values(self, count: int, depth: int, event: Any) -> None:
        """Adds to the number of values read, and raises Invalid once any limit is passed."""
        self.value_count += count
        self.deepest = max(self.deepest, depth)
        if self.value_count > limits.VALUES:
            raise limits.too_many_values_error(self._span_of(event))
        if len(self.mistakes) > limits.PROBLEMS:
            raise Invalid.of([])
        if depth > limits.NESTING:
            message = f"this is nested deeper than the limit of {limits.NESTING}"
            advice = "flatten it, or move inner steps to a file of their own and `include` it"
            raise Invalid(message, advice, self._span_of(event))

    def _read_scalar(self, event: Any) -> Scalar:
        """Reads a scalar with the comment after it, and records the mistakes in unquoted text."""
        span, text = self._span_of(event), event.value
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
                self.mistakes.append(_explain_over_indented_item(whole_line))
                text = text.partition(" - ")[0]
                break
            folded.append(whole_line)
        if comment and after[1].isdigit():
            # `refused: slot #3` would expect only "slot".
            message = "YAML reads from # on as a comment, which cuts this text short"
            sign = narrow_span(self._span_at(last, 0, len(self.text)), "#")
            self.mistakes.append(Problem(message, f"{QUOTE_IT}, or put a space after the #", sign))
        return Scalar(span, text, nodes.parse_unquoted(text), comment, tuple(folded))

    def _read_mapping(self, start: Any, depth: int) -> Map:
        """Reads a mapping, applies its `<<` merges, and records duplicate and valueless keys."""
        node = Map(self._span_of(start, to_end_of_line=True))
        merged: list[Node] = []
        for event in self._child_events():
            is_collection = isinstance(event, events.CollectionStartEvent)
            key = None if is_collection else self._read_node(event, depth + 1)
            if not isinstance(key, Scalar):
                is_template = node.span.text.startswith("{{", node.span.column - 1)
                message = _UNQUOTED_TEMPLATE if is_template else "a key must be a word"
                raise Invalid(message, QUOTE_IT, node.span)
            value = self._read_node(next(self.events), depth + 1)
            if nodes.is_omitted(value):
                # The parser places a missing value at whatever comes next.
                value = Scalar(key.span)
                if start.flow_style and (mistake := _explain_key_without_value(key)):
                    self.mistakes.append(mistake)
                    continue
            if key.text == "<<":
                merged += value.items if isinstance(value, Seq) else [value]
            elif first := node.key_spans.get(key.text):
                message = f'duplicate key "{key.text}": it is also on line {first.line}'
                advice = "keep one; if this is another step, start it with a dash"
                self.mistakes.append(Problem(message, advice, key.span))
            else:
                node.add(key.text, value, key.span)
        for source in merged:
            if not isinstance(source, Map):
                raise Invalid("<< merges only mappings", "write `<<: *name`", source.span)
            for name, value in source.entries.items():
                if name not in node.entries:
                    node.add(name, value, source.key_span(name))
        return node

    def _span_of(self, event: Any, *, to_end_of_line: bool = False) -> Span:
        """Returns the span of a parser event, cut off at the end of its first line."""
        start, end = event.start_mark, event.end_mark
        is_cut = to_end_of_line or end.line != start.line
        length = len(self.text) if is_cut else end.column - start.column
        return self._span_at(start.line, start.column, length)

    def _span_at(self, line: int, column: int, length: int) -> Span:
        """Returns the span at a line and column that count from 0, kept inside that line."""
        line = min(line, len(self.lines) - 1)
        text = self.lines[line]
        length = max(1, min(length, len(text) - column))
        return Span(self.file_name, line + 1, column + 1, length, text)


def to_node(value: Any) -> Node:
    """Converts a plain Python value to a node that has no place in a file."""
    if isinstance(value, Node):
        return value
    if isinstance(value, dict):
        return Map(NOWHERE, {key: to_node(item) for key, item in value.items()})
    if isinstance(value, list | tuple):
        return Seq(NOWHERE, [to_node(item) for item in value])
    return Scalar(NOWHERE, as_text(value), value)


def format_yaml(node: Node) -> str:
    """Formats a recipe or a list of steps as YAML that reads back the same, one step to a line."""
    yaml, output = YAML(typ="safe", pure=True), StringIO()
    yaml.width = sys.maxsize
    yaml.indent(mapping=2, sequence=4, offset=2)
    start = (events.StreamStartEvent(), events.DocumentStartEvent())
    end = (events.DocumentEndEvent(), events.StreamEndEvent())
    yaml.emit([*start, *_emitter_events(node, as_block=True, in_flow=False), *end], output)
    return output.getvalue()


def _emitter_events(node: Node, *, as_block: bool, in_flow: bool) -> Iterator[Any]:
    """Yields the YAML emitter's events that write the node. Only steps are in block style."""
    if isinstance(node, Scalar):
        yield _emitter_event_for_scalar(node.text, node.value, in_flow=in_flow)
    elif isinstance(node, Seq):
        yield events.SequenceStartEvent(None, None, True, flow_style=not as_block)
        for item in node.items:
            yield from _emitter_events(item, as_block=as_block, in_flow=not as_block)
        yield events.SequenceEndEvent()
    else:
        assert isinstance(node, Map)
        yield events.MappingStartEvent(None, None, True, flow_style=not as_block)
        for key, item in node.entries.items():
            yield _emitter_event_for_scalar(key, nodes.parse_unquoted(key), in_flow=not as_block)
            holds_steps = as_block and key == "steps"
            yield from _emitter_events(item, as_block=holds_steps, in_flow=not as_block)
        yield events.MappingEndEvent()


def _emitter_event_for_scalar(text: str, value: Any, *, in_flow: bool) -> Any:
    if value is None and not text and in_flow:
        text = "null"
    may_be_bare = isinstance(value, str) == isinstance(nodes.parse_unquoted(text), str)
    # Left to itself, the emitter would take single quotes, and double those of an expression.
    ends_flow_value = in_flow and any(mark in text for mark in ",[]{}:")
    needs_quotes = ends_flow_value or text.startswith(tuple("{['\"")) or re.search(": | #", text)
    style = None if may_be_bare and text.isprintable() and not needs_quotes else '"'
    return events.ScalarEvent(None, Tag(), (may_be_bare, True, False), text, style=style)


def _explain_syntax_error(complaint: str, places: list[Span], lines: list[str]) -> Problem:
    """Returns the likeliest cause of a YAML syntax error, given where the parser reported it."""
    here = places[0]
    above = _content_line_above(here, lines)
    for place in [*places, above]:
        if problem := find_mistake_on_line(place):
            return problem
    if "mapping values" in complaint and _indentation_of(here) > _indentation_of(above):
        if here.text.lstrip().startswith("- "):
            return _explain_over_indented_item(here)
        if re.fullmatch(r" *- [^ ]+ *", above.text):
            message = "a step with options needs a colon and a space after its name"
            advice = "write `- launch:` or `- time: noon`, with the options below it"
            return Problem(message, advice, narrow_span(above, above.text.strip()[2:]))
    if "end of stream" in complaint or "<stream end>" in complaint:
        return Problem("a quote or bracket is never closed", "close it", places[-1])
    if "escape" in complaint:
        return Problem("\\ starts an escape in double quotes", "use single quotes, or \\\\", here)
    if "',' or" in complaint:
        return Problem("this bracket is not closed, or lacks a comma", "", places[-1])
    advice = (
        "line it up with the items or keys it belongs to, and quote text with special characters"
    )
    return Problem("this is not valid YAML", advice, here)


def find_mistake_on_line(place: Span) -> Problem | None:
    """Returns the first well-known YAML mistake that the line of `place` has, if any."""
    for pattern, message, advice in _LINE_MISTAKES:
        if found := re.search(pattern, place.text[:1000]):
            span = replace(place, column=found.start(1) + 1, length=len(found[1]))
            return Problem(message, advice, span)
    return None


def _content_line_above(place: Span, lines: list[str]) -> Span:
    """Returns the nearest line above `place` that is neither blank nor a comment, else `place`."""
    for number in range(place.line - 1, 0, -1):
        text = lines[number - 1]
        if text.strip() and not text.lstrip().startswith("#"):
            return Span(place.file, number, 1, len(text), text)
    return place


def _indentation_of(line: Span) -> int:
    return len(line.text) - len(line.text.lstrip())


def _explain_over_indented_item(line: Span) -> Problem:
    message = "this item is indented too far, so YAML joins it to the line above"
    span = replace(line, column=_indentation_of(line) + 1, length=len(line.text.strip()))
    return Problem(message, "line its dash up with the other items", span)


def _explain_key_without_value(key: Scalar) -> Problem | None:
    """Returns the mistake that left a key in `{…}` with no value, or None for a plain `{key: }`."""
    if key.span.text[key.span.column - 1 + key.span.length :].lstrip().startswith(":"):
        return None
    if colon := re.search("[:：]", key.text):
        fixed = f"{key.text[: colon.start()]}: {key.text[colon.end() :].strip()}"
        cause = "needs a space after it" if colon[0] == ":" else "is the full-width ："
        return Problem(f"this colon {cause}", f"write `{fixed}`", key.span)
    message = f'a comma inside {{ }} starts a new key, so "{key.text}" is a key with no value'
    advice = 'write a list in brackets, [10, 20], or put the value in quotes, "10,20"'
    return Problem(message, advice, key.span)


def add_look_alike_detail(problem: Problem) -> Problem:
    """Adds a detail that names an invisible or look-alike character at the problem's place."""
    span = problem.span
    found = span and _LOOK_ALIKE.search(span.text, span.column - 1, span.column - 1 + span.length)
    if not found:
        return problem
    named = f"it holds U+{ord(found[0]):04X}, {unicodedata.name(found[0]).lower()}"
    return replace(problem, details=(*problem.details, named))


def drop_follow_up_problems(problems: list[Problem], mistakes: list[Problem]) -> list[Problem]:
    """Drops the other problems on each line that has a YAML mistake, as they follow from it."""
    lines = {(mistake.span.file, mistake.span.line) for mistake in mistakes if mistake.span}
    causes = {(mistake.message, mistake.span) for mistake in mistakes}
    return [
        problem
        for problem in problems
        if not problem.span
        or (problem.span.file, problem.span.line) not in lines
        or (problem.message, problem.span) in causes
    ]
