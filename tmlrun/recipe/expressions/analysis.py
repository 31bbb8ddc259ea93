"""This module finds an expression's mistakes, and what it will read, without a game."""

from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from jinja2 import nodes as j

from tmlrun.problems import Problem, suggest
from tmlrun.recipe.expressions import evaluate, syntax
from tmlrun.recipe.expressions.evaluate import Evaluation, ReadCall, Scope, Unknown
from tmlrun.recipe.expressions.functions import FILTERS, FUNCTIONS, require_enough_trials
from tmlrun.recipe.expressions.syntax import CallNode, Expression
from tmlrun.recipe.nodes import Invalid, NotYetKnown, narrow_span, with_default_span
from tmlrun.recipe.shapes import NameSet, OpenMapping, Shape, fields_of
from tmlrun.recipe.step import Language, Read

_MOST_PROBLEMS_PER_EXPRESSION = 10

PlannedRead = tuple[type[Read], Read | None, str | None]
"""This is a read's class, the read itself if its arguments are known, and the side it names."""

_GIVE_THE_SAME_ROWS = ("sort", "unique", "list")
_GIVE_ONE_ROW = ("one", "first", "last", "min", "max")


def _presence_subjects(expression: Expression) -> list[j.Node]:
    """Returns each `x` of which the expression asks `x is defined` or `x is undefined`."""
    if "defined" not in expression.source:
        return []
    return list(filter(None, map(syntax.presence_subject, syntax.walk(expression.tree))))


def vars_tested_for_presence(expression: Expression) -> set[str]:
    return {each.name for each in _presence_subjects(expression) if isinstance(each, j.Name)}


def fields_tested_for_presence(expression: Expression) -> Iterator[str]:
    for subject in _presence_subjects(expression):
        for part in syntax.walk(subject):
            if isinstance(part, j.Getattr):
                yield part.attr
            elif isinstance(part, j.Const) and isinstance(part.value, str):
                yield part.value


def analyze_expression(
    expression: Expression, scope: Scope, *, use_values: bool
) -> tuple[list[Problem], list[PlannedRead]]:
    """Returns the expression's wrong names and arguments, and the reads that it will make.

    Without `use_values`, only the names of the vars are relied on, and not what they hold now.
    """
    problems: list[Problem] = []
    reads = []
    evaluation = Evaluation(expression, scope)
    pending: list[j.Node] = [expression.tree]
    while pending and len(problems) < _MOST_PROBLEMS_PER_EXPRESSION:
        node = pending.pop()
        try:
            if call := evaluate.match_read(node, scope.language, scope.variables):
                pending += call.argument_nodes()
                reads.append(_plan_read(call, evaluation, use_values))
            else:
                parts = syntax.children(node)
                pending += reversed(parts[1:] if isinstance(node, j.Call) else parts)
                _refuse_unknown_name_or_bad_call(node, scope)
                for condition in syntax.row_conditions(node):
                    evaluate.refuse_var_named_row(condition, scope)
                if use_values:
                    _refuse_rate_is_with_too_few_trials(node, evaluation)
        except Invalid as error:
            culprit = syntax.unparse(node.node if isinstance(node, j.Call) else node)
            problems += with_default_span(error.problems, narrow_span(expression.span, culprit))
            if isinstance(node, j.Name) and _is_in_row_condition(node, expression):
                advice = f"for the row's own field, write row.{node.name}"
                problems[-1] = replace(problems[-1], advice=advice)
    return problems, reads


def _is_in_row_condition(node: j.Node, expression: Expression) -> bool:
    conditions = (c for each in syntax.walk(expression.tree) for c in syntax.row_conditions(each))
    return any(part is node for condition in conditions for part in syntax.walk(condition))


def _plan_read(call: ReadCall, evaluation: Evaluation, use_values: bool) -> PlannedRead:
    """Evaluates a read's side and arguments as far as they are known before the run."""
    read = side = None
    names = {name for node in call.argument_nodes() for name in syntax.names_in(node)}
    reserved = evaluate.reserved_names(evaluation.scope.language)
    names -= {name for name in reserved if name not in evaluation.scope.variables}
    # An unknown name among the arguments is reported once, when that node is visited.
    if all(use_values and name in evaluation.scope.variables for name in names):
        with suppress(NotYetKnown):
            side = evaluation.evaluate_side(call)
        with suppress(NotYetKnown):
            read = evaluation.build_read(call)
    return call.kind, read, side


def _refuse_unknown_name_or_bad_call(node: j.Node, scope: Scope) -> None:
    if isinstance(node, j.Name) and node.name not in scope.variables:
        raise evaluate.unknown_name_error(node.name, scope)
    if isinstance(node, j.Call) and isinstance(node.node, j.Name):
        name, callable_names = node.node.name, [*scope.language.reads, *FUNCTIONS]
        # `resolve_function` has better advice for a filter that is called like a function.
        if name not in (*FUNCTIONS, *FILTERS, "len"):
            raise Invalid(f'there is no read or function "{name}"', suggest(name, callable_names))
    if isinstance(node, CallNode):
        evaluate.resolve_function(node)


def _refuse_rate_is_with_too_few_trials(node: j.Node, evaluation: Evaluation) -> None:
    match node:
        case j.Call(node=j.Name(name="rate_is"), args=[_, trials, chance]):
            try:
                known = evaluation.evaluate_node(trials), evaluation.evaluate_node(chance)
            except (NotYetKnown, Invalid):
                return
            require_enough_trials(*known)


def is_constant(node: j.Node) -> bool:
    """Returns whether the tree uses no var and no read."""
    return syntax.names_in(node) <= FUNCTIONS.keys()


def find_useless_operands(condition: Expression, language: Language) -> Iterator[Problem]:
    """Yields a problem for each part of a condition that is constant, or is never true or false."""
    operands = {syntax.unparse(node): node for node in _logical_operands(condition.tree)}
    for text, node in operands.items():
        span = narrow_span(condition.span, text)
        if is_constant(node) or _has_fixed_outcome(node, language):
            advice = _advice_for_constant(node)
            yield Problem(f"{text} is constant, so it checks nothing", advice, span)
        elif _is_never_boolean(node, language):
            yield Problem(f"{text} is not true or false", evaluate.ADVICE_TO_COMPARE, span)


def _advice_for_constant(node: j.Node) -> str:
    if syntax.presence_subject(node):
        return "only a var, a field or an item can be undefined; for rows, ask `… | length > 0`"
    if isinstance(node, j.Const) and isinstance(node.value, str):
        return "text is not a condition; compare something with it, or drop the inner quotes"
    return "compare a read or a var with something; to leave a step out, comment it out"


def _logical_operands(node: j.Node) -> Iterator[j.Node]:
    """Yields the parts of a condition that `and`, `or`, `not` and `if` combine."""
    if isinstance(node, j.CondExpr):
        yield from _logical_operands(node.expr1 if node.expr1 == node.expr2 else node.test)
    elif isinstance(node, j.And | j.Or | j.Not):
        for child in syntax.children(node):
            yield from _logical_operands(child)
    else:
        yield node


def _match_certain_read(node: j.Node, language: Language) -> ReadCall | None:
    """Returns the read that the node calls whichever vars there are, since none is known yet."""
    return evaluate.match_read(node, language, variables=language.reads)


def _has_fixed_outcome(node: j.Node, language: Language) -> bool:
    """Returns whether the node compares a value with itself, or asks if a read is defined."""
    if subject := syntax.presence_subject(node):
        # A read that finds nothing is still defined, and so is what a filter gives.
        with suppress(Invalid):
            can_be_missing = isinstance(subject, j.Name | j.Getattr | j.Getitem)
            return not can_be_missing or bool(_match_certain_read(subject, language))
    return isinstance(node, j.Compare) and all(each.expr == node.expr for each in node.ops)


def _is_never_boolean(node: j.Node, language: Language) -> bool:
    with suppress(Invalid):
        if call := _match_certain_read(node, language):
            return not call.kind.is_condition
    if isinstance(node, j.Filter):
        return node.name not in ("one", "first", "last")
    return isinstance(node, j.BinExpr | j.UnaryExpr | j.Concat | j.List | j.Tuple | j.Dict)


class ShapeCheck:
    """A `ShapeCheck` infers an expression's shape, and collects its wrong fields and names.

    It accepts whatever is done with a value of unknown shape (`None`) or a mapping of any fields.
    """

    def __init__(self, expression: Expression, scope: Scope, optional: Container[str]) -> None:
        self.problems: list[Problem] = []
        self._evaluation = Evaluation(expression, scope)
        self._scope = scope
        self._optional = optional
        self._span = expression.span
        self._row_shape: Shape = None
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
                span = narrow_span(self._span, value)
                self.problems += [replace(problem, span=span) for problem in error.problems]

    def _shape_of(self, node: j.Node) -> Shape:
        """Returns the shape of a node's value, and checks the fields and names inside the node."""
        with suppress(Invalid):
            if call := evaluate.match_read(node, self._scope.language, self._scope.variables):
                return self._shape_of_read(call)
        match node:
            case j.Name():
                value = self._scope.variables.get(node.name)
                return value.shape if isinstance(value, Unknown) else None
            case j.ContextReference() | j.DerivedContextReference():
                return self._row_shape
            case j.Getattr():
                owner = self._shape_of(node.node)
                return self.check_field(owner, node.attr, syntax.unparse(node.node))
            case j.Getitem():
                return self._shape_of_subscript(node)
            case j.Filter() if node.node is not None:
                return self._shape_of_filter(node, self._shape_of(node.node))
            case j.Compare():
                self._check_compared_names(node)
            case _:
                for child in syntax.children(node):
                    self._shape_of(child)
        return None

    def _value_if_known(self, node: j.Node) -> Any:
        try:
            return self._evaluation.evaluate_node(node)
        except (NotYetKnown, Invalid):
            return None

    def _shape_of_read(self, call: ReadCall) -> Shape:
        arguments = dict(zip(call.kind.short, call.positional, strict=False)) | call.named
        for argument in arguments.values():
            self._shape_of(argument)
        values = {name: self._value_if_known(node) for name, node in arguments.items()}
        return call.kind.result_shape(values)

    def _shape_of_subscript(self, node: j.Getitem) -> Shape:
        owner = self._shape_of(node.node)
        self._shape_of(node.arg)
        if isinstance(owner, list):
            return owner if isinstance(node.arg, j.Slice) else owner[0]
        if owner and isinstance(key := self._value_if_known(node.arg), str):
            return self.check_field(owner, key, syntax.unparse(node.node))
        return None

    def _shape_of_filter(self, node: j.Filter, rows: Shape) -> Shape:
        positional, named = syntax.arguments_of(node)
        for argument in named.values():
            self._shape_of(argument)
        outer_row = self._row_shape
        if syntax.row_conditions(node):
            self._row_shape = rows[0] if isinstance(rows, list) else None
        for argument in positional:
            self._shape_of(argument)
        self._row_shape = outer_row
        if not isinstance(rows, list):
            return None
        if node.name == "where":
            for name, argument in named.items():
                self._check_name_if_known(self.check_field(rows[0], name, "a row"), argument)
            return rows
        attribute = named.get("attribute")
        if positional and node.name in ("sum", "min", "max"):
            attribute = positional[0]
        column = None
        if attribute and isinstance(path := self._value_if_known(attribute), str):
            column = rows[0]
            for name in path.split("."):
                column = self.check_field(column, name, "a row")
        if node.name == "map":
            return [column]
        if node.name in _GIVE_ONE_ROW:
            return rows[0]
        return rows if node.name in _GIVE_THE_SAME_ROWS else None

    def _check_compared_names(self, node: j.Compare) -> None:
        left, left_shape = node.expr, self._shape_of(node.expr)
        for operand in node.ops:
            right, right_shape = operand.expr, self._shape_of(operand.expr)
            if operand.op in ("eq", "ne"):
                self._check_name_if_known(left_shape, right)
                self._check_name_if_known(right_shape, left)
            elif operand.op in ("in", "notin") and isinstance(right_shape, list):
                self._check_name_if_known(right_shape[0], left)
            elif operand.op in ("in", "notin") and isinstance(right, j.List | j.Tuple):
                for item in right.items:
                    self._check_name_if_known(left_shape, item)
            left, left_shape = right, right_shape

    def _check_name_if_known(self, shape: Shape, node: j.Node) -> None:
        if isinstance(shape, NameSet):
            self.check_name(shape, self._value_if_known(node))
