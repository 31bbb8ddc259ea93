"""Follows the shape of a result through an expression, to find a wrong field or name before a run.

A shape is a mapping of fields to shapes, a list of one shape for rows, a named tuple, a `Names` for
text from a known set, or an example of any other value. None and an empty mapping say nothing, so
whatever is done with them is accepted.
"""

from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Protocol, runtime_checkable

from jinja2 import nodes as j

from tmlrun.problems import Problem, suggest
from tmlrun.recipe.expressions.evaluate import Evaluation, ReadCall, Scope, Unknown, match_read
from tmlrun.recipe.expressions.functions import PRESENCE_TESTS
from tmlrun.recipe.expressions.syntax import Expression, arguments_of, children, unparse, walk
from tmlrun.recipe.nodes import Invalid, NotYetKnown, narrow
from tmlrun.values import KnownName

_GIVE_THE_SAME_ROWS = ("where", "sort", "unique", "list")
_GIVE_ONE_ROW = ("one", "first", "last", "min", "max")


@runtime_checkable
class Names(Protocol):
    def check(self, name: str, /) -> object:
        """Raises Invalid for text that is not in the set."""


@dataclass(frozen=True, slots=True)
class Among:
    """The shape of text that is one of a few words."""

    called: str
    words: tuple[str, ...]
    or_modded: bool = False
    """Whether any `Mod/Name` is among them too."""

    def check(self, word: str) -> None:
        if word not in self.words and not (self.or_modded and "/" in word):
            raise Invalid(f'"{word[:80]}" is not {self.called}', suggest(word, self.words))

    def apply_to(self, rows: list[dict[str, Any]], field: str) -> None:
        """Makes that field of each row strict. A word that the game itself uses is accepted too."""
        present = [row for row in rows if isinstance(row.get(field), str)]
        known = replace(self, words=(*self.words, *(row[field] for row in present)))
        for row in present:
            row[field] = KnownName(row[field], known.check)


class OpenMapping(dict[str, Any]):
    """The shape of a mapping that may have more fields than these."""


def fields_asked_about(expression: Expression) -> Iterator[str]:
    """Yields the fields under an `is defined`, which the recipe knows may be absent."""
    if "defined" not in expression.source:
        return
    for test in walk(expression.tree):
        if isinstance(test, j.Test) and test.name in PRESENCE_TESTS and test.node:
            for part in walk(test.node):
                if isinstance(part, j.Getattr):
                    yield part.attr
                elif isinstance(part, j.Const) and isinstance(part.value, str):
                    yield part.value


class ShapeCheck:
    """Finds the shape of one expression's value, and the problems on the way to it."""

    def __init__(self, expression: Expression, scope: Scope, optional: Container[str]) -> None:
        self.problems: list[Problem] = []
        self._evaluation = Evaluation(expression, scope)
        self._scope = scope
        self._optional = optional
        self._span = expression.span
        self.shape = self._of(expression.tree)

    def field(self, shape: Any, name: str, label: str) -> Any:
        fields = shape._asdict() if hasattr(shape, "_asdict") else shape
        if not isinstance(fields, Mapping) or not fields:
            return None
        if name not in fields and name not in self._optional and type(fields) is not OpenMapping:
            advice = f"{suggest(name, fields, list_up_to=0)} it has {', '.join(fields)}".strip()
            span = narrow(self._span, name)
            self.problems.append(Problem(f'{label} has no field "{name}"', advice, span))
        return fields.get(name)

    def compare(self, shape: Any, value: Any) -> None:
        if isinstance(shape, Names) and isinstance(value, str):
            try:
                shape.check(value)
            except Invalid as error:
                [problem] = error.problems
                span = narrow(self._span, value)
                self.problems.append(Problem(problem.message, problem.advice, span))

    def _of(self, node: j.Node) -> Any:
        with suppress(Invalid):
            if call := match_read(node, self._scope.language):
                return self._of_read(call)
        match node:
            case j.Name():
                value = self._scope.variables.get(node.name)
                return value.shape if isinstance(value, Unknown) else None
            case j.Getattr():
                return self.field(self._of(node.node), node.attr, unparse(node.node))
            case j.Getitem():
                return self._of_item(node)
            case j.Filter() if node.node is not None:
                return self._of_filter(node, self._of(node.node))
            case j.Compare():
                self._check_comparison(node)
            case _:
                for child in children(node):
                    self._of(child)
        return None

    def _value(self, node: j.Node) -> Any:
        """Returns None for a value that only the run can tell."""
        try:
            return self._evaluation.of(node)
        except (NotYetKnown, Invalid):
            return None

    def _of_read(self, call: ReadCall) -> Any:
        arguments = dict(zip(call.kind.short, call.positional, strict=False)) | call.named
        for argument in arguments.values():
            self._of(argument)
        return call.kind.result_shape({name: self._value(node) for name, node in arguments.items()})

    def _of_item(self, node: j.Getitem) -> Any:
        owner = self._of(node.node)
        self._of(node.arg)
        if isinstance(owner, list):
            return owner if isinstance(node.arg, j.Slice) else owner[0]
        if owner and isinstance(key := self._value(node.arg), str):
            return self.field(owner, key, unparse(node.node))
        return None

    def _of_filter(self, node: j.Filter, rows: Any) -> Any:
        positional, named = arguments_of(node)
        for argument in (*positional, *named.values()):
            self._of(argument)
        if not isinstance(rows, list):
            return None
        if node.name == "where":
            for name, argument in named.items():
                self._compare_with(self.field(rows[0], name, "a row"), argument)
            return rows
        attribute = named.get("attribute")
        if positional and node.name in ("sum", "min", "max"):
            attribute = positional[0]
        column = self._of_column(rows[0], attribute) if attribute else None
        if node.name == "map":
            return [column]
        if node.name in _GIVE_ONE_ROW:
            return rows[0]
        return rows if node.name in _GIVE_THE_SAME_ROWS else None

    def _of_column(self, row: Any, attribute: j.Node) -> Any:
        if not isinstance(path := self._value(attribute), str):
            return None
        for name in path.split("."):
            row = self.field(row, name, "a row")
        return row

    def _check_comparison(self, node: j.Compare) -> None:
        left, left_shape = node.expr, self._of(node.expr)
        for operand in node.ops:
            right, right_shape = operand.expr, self._of(operand.expr)
            if operand.op in ("eq", "ne"):
                self._compare_with(left_shape, right)
                self._compare_with(right_shape, left)
            elif operand.op in ("in", "notin") and isinstance(right_shape, list):
                self._compare_with(right_shape[0], left)
            elif operand.op in ("in", "notin") and isinstance(right, j.List | j.Tuple):
                for item in right.items:
                    self._compare_with(left_shape, item)
            left, left_shape = right, right_shape

    def _compare_with(self, shape: Any, node: j.Node) -> None:
        if isinstance(shape, Names):
            self.compare(shape, self._value(node))
