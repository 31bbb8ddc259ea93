"""This module follows shapes through an expression, to find a wrong field or name before a run.

Whatever is done with a value of unknown shape (`None`) or with a mapping of any fields is accepted.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Any

from jinja2 import nodes as j

from tmlrun.problems import Problem, suggest
from tmlrun.recipe.expressions.evaluate import Evaluation, ReadCall, Scope, Unknown, match_read
from tmlrun.recipe.expressions.functions import PRESENCE_TESTS
from tmlrun.recipe.expressions.syntax import Expression, arguments_of, children, unparse, walk
from tmlrun.recipe.nodes import Invalid, NotYetKnown, narrow_span
from tmlrun.recipe.shapes import NameSet, OpenMapping, Shape, fields_of

_GIVE_THE_SAME_ROWS = ("where", "sort", "unique", "list")
_GIVE_ONE_ROW = ("one", "first", "last", "min", "max")


def fields_tested_for_presence(expression: Expression) -> Iterator[str]:
    """Yields the names of the fields that an expression tests with `is defined`."""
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
    """A `ShapeCheck` infers an expression's shape, and collects its wrong fields and names."""

    def __init__(self, expression: Expression, scope: Scope, optional: Container[str]) -> None:
        self.problems: list[Problem] = []
        self._evaluation = Evaluation(expression, scope)
        self._scope = scope
        self._optional = optional
        self._span = expression.span
        self.shape = self._shape_of(expression.tree)

    def check_field(self, shape: Shape, name: str, label: str) -> Any:
        """Returns the shape of one field, and notes a problem if the shape has no such field."""
        if hasattr(shape, "_asdict"):
            shape = shape._asdict()
        if not isinstance(shape, dict) or not shape:
            return None
        fields = fields_of(shape)
        if name not in fields and name not in self._optional and type(shape) is not OpenMapping:
            advice = f"{suggest(name, fields, list_up_to=0)} it has {', '.join(fields)}".strip()
            span = narrow_span(self._span, name)
            self.problems.append(Problem(f'{label} has no field "{name}"', advice, span))
        return fields.get(name)

    def check_name(self, shape: Shape, value: Any) -> None:
        """Notes a problem if the value is a name that text of this shape can never equal."""
        if isinstance(shape, NameSet) and isinstance(value, str):
            try:
                shape.check(value)
            except Invalid as error:
                [problem] = error.problems
                span = narrow_span(self._span, value)
                self.problems.append(Problem(problem.message, problem.advice, span))

    def _shape_of(self, node: j.Node) -> Shape:
        """Returns the shape of a node's value, and checks the fields and names inside the node."""
        with suppress(Invalid):
            if call := match_read(node, self._scope.language):
                return self._shape_of_read(call)
        match node:
            case j.Name():
                value = self._scope.variables.get(node.name)
                return value.shape if isinstance(value, Unknown) else None
            case j.Getattr():
                return self.check_field(self._shape_of(node.node), node.attr, unparse(node.node))
            case j.Getitem():
                return self._shape_of_item(node)
            case j.Filter() if node.node is not None:
                return self._shape_of_filter(node, self._shape_of(node.node))
            case j.Compare():
                self._check_comparison(node)
            case _:
                for child in children(node):
                    self._shape_of(child)
        return None

    def _known_value(self, node: j.Node) -> Any:
        """Returns the node's value if it is known before the run, or else None."""
        try:
            return self._evaluation.evaluate_node(node)
        except (NotYetKnown, Invalid):
            return None

    def _shape_of_read(self, call: ReadCall) -> Shape:
        """Returns the shape of what a read gives for its arguments."""
        arguments = dict(zip(call.kind.short, call.positional, strict=False)) | call.named
        for argument in arguments.values():
            self._shape_of(argument)
        return call.kind.result_shape(
            {name: self._known_value(node) for name, node in arguments.items()}
        )

    def _shape_of_item(self, node: j.Getitem) -> Shape:
        """Returns the shape of `value[index]`, `value[a:b]` or `value['field']`."""
        owner = self._shape_of(node.node)
        self._shape_of(node.arg)
        if isinstance(owner, list):
            return owner if isinstance(node.arg, j.Slice) else owner[0]
        if owner and isinstance(key := self._known_value(node.arg), str):
            return self.check_field(owner, key, unparse(node.node))
        return None

    def _shape_of_filter(self, node: j.Filter, rows: Shape) -> Shape:
        """Returns the shape of a filter's result, given the shape of its input."""
        positional, named = arguments_of(node)
        for argument in (*positional, *named.values()):
            self._shape_of(argument)
        if not isinstance(rows, list):
            return None
        if node.name == "where":
            for name, argument in named.items():
                self._check_name(self.check_field(rows[0], name, "a row"), argument)
            return rows
        attribute = named.get("attribute")
        if positional and node.name in ("sum", "min", "max"):
            attribute = positional[0]
        column = self._shape_of_column(rows[0], attribute) if attribute else None
        if node.name == "map":
            return [column]
        if node.name in _GIVE_ONE_ROW:
            return rows[0]
        return rows if node.name in _GIVE_THE_SAME_ROWS else None

    def _shape_of_column(self, row: Shape, attribute: j.Node) -> Shape:
        """Returns the shape of the field that a filter's dotted `attribute` picks from each row."""
        if not isinstance(path := self._known_value(attribute), str):
            return None
        for name in path.split("."):
            row = self.check_field(row, name, "a row")
        return row

    def _check_comparison(self, node: j.Compare) -> None:
        """Notes a problem for each impossible name in an `==`, `!=`, `in` or `not in`."""
        left, left_shape = node.expr, self._shape_of(node.expr)
        for operand in node.ops:
            right, right_shape = operand.expr, self._shape_of(operand.expr)
            if operand.op in ("eq", "ne"):
                self._check_name(left_shape, right)
                self._check_name(right_shape, left)
            elif operand.op in ("in", "notin") and isinstance(right_shape, list):
                self._check_name(right_shape[0], left)
            elif operand.op in ("in", "notin") and isinstance(right, j.List | j.Tuple):
                for item in right.items:
                    self._check_name(left_shape, item)
            left, left_shape = right, right_shape

    def _check_name(self, shape: Shape, node: j.Node) -> None:
        """Notes a problem if the node is a name that text of this shape can never equal."""
        if isinstance(shape, NameSet):
            self.check_name(shape, self._known_value(node))
